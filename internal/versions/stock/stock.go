// Package stock names the public images that claimcheck uses, beside the version table's nodes.
package stock

import (
	"fmt"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

// The images that this release of claimcheck was made for.
const (
	Debian             = "docker.io/library/debian:bookworm-20250520-slim@sha256:90522eeb7e5923ee2b871c639059537b30521272f10ca86fdbbbb2b75a8c40cd"
	Provisioner        = "registry.k8s.io/sig-storage/csi-provisioner:v6.4.1"
	Resizer            = "registry.k8s.io/sig-storage/csi-resizer:v2.3.1"
	Registrar          = "registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.18.1"
	Snapshotter        = "registry.k8s.io/sig-storage/csi-snapshotter:v8.7.1"
	SnapshotController = "registry.k8s.io/sig-storage/snapshot-controller:v8.7.1"
	// Workload runs in the specs' pods, in a cluster that claimcheck did not make.
	Workload = "docker.io/library/busybox:1.37.0"
)

// ParseRegistry reads the value of --image-registry, which may be empty.
func ParseRegistry(text string) (string, error) {
	if text = strings.TrimRight(text, "/"); text == "" {
		return "", nil
	}
	host, _, _ := strings.Cut(text, "/")
	tag, err := name.NewTag(From(text, Workload))
	if err != nil || strings.Contains(text, "//") || host != tag.RegistryStr() && host != "docker.io" {
		return "", fmt.Errorf("%q is not a host with an optional port and path, and no scheme, such as registry.example.com:5000/mirror", text)
	}
	return text, nil
}

// From names an image in another registry, under the same path and tag. The digest
// is dropped: it is that of all platforms together, and a copy usually has only one.
func From(registry, image string) string {
	if registry == "" {
		return image
	}
	image = WithoutDigest(image)
	if host, path, _ := strings.Cut(image, "/"); strings.ContainsAny(host, ".:") {
		image = path
	}
	return registry + "/" + image
}

// WithoutDigest leaves an image's name and tag.
func WithoutDigest(image string) string {
	image, _, _ = strings.Cut(image, "@")
	return image
}
