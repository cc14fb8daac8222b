package driver

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"text/template"

	"sigs.k8s.io/e2e-framework/klient/decoder"
	"sigs.k8s.io/e2e-framework/klient/k8s"

	"github.com/claimcheck/claimcheck/driver/internal/fault"
)

//go:embed manifests/*.yaml
var manifests embed.FS

// The class comes last, so that whoever sees it knows that the rest exists.
var creationOrder = []string{"csidriver.yaml", "rbac.yaml", "controller.yaml", "node.yaml", "crypt-helper.yaml", "storageclass.yaml"}

// Install holds what differs between installations of the driver.
type Install struct {
	// Image has /usr/local/bin/claimcheck, xfsprogs, e2fsprogs, util-linux, mount, cryptsetup and
	// qemu-storage-daemon.
	Image string
	// The upstream sidecars.
	ProvisionerImage, ResizerImage, RegistrarImage string
	// LegacyCSIDriver selects storage.k8s.io/v1beta1 for the CSIDriver, which Kubernetes 1.17 needs.
	LegacyCSIDriver bool

	// With both of these, the snapshot CRDs, sidecar and controller are installed too.
	SnapshotterImage, SnapshotControllerImage string
	// Zones maps each node's name to its zone. Without it the driver has no topology.
	Zones map[string]string
	// VolumeLimit is how many volumes a node can have attached under Name. Zero is no limit.
	VolumeLimit int
	// ControllerNode pins every controller-side pod to a node. The other nodes then need only Image
	// and RegistrarImage.
	ControllerNode string
	// StandIns also runs the driver under NameGCE and NameEBS.
	StandIns bool
	// Fault is the name of one of Faults, or empty.
	Fault string
}

// Objects returns what installs the driver, in the order of creation. Namespace must exist first.
func Objects(install Install) ([]k8s.Object, error) {
	if install.Image == "" || install.ProvisionerImage == "" || install.ResizerImage == "" || install.RegistrarImage == "" {
		return nil, fmt.Errorf("the reference driver needs all four of its images, and got %+v", install)
	}
	if err := fault.Check(install.Fault); err != nil {
		return nil, err
	}
	templates, err := template.ParseFS(manifests, "manifests/*.yaml")
	if err != nil {
		return nil, err
	}
	var objects []k8s.Object
	for _, name := range creationOrder {
		var text bytes.Buffer
		if err := templates.ExecuteTemplate(&text, name, install); err != nil {
			return nil, err
		}
		decoded, err := decoder.DecodeAll(context.Background(), &text)
		if err != nil {
			return nil, fmt.Errorf("decoding %s: %w", name, err)
		}
		objects = append(objects, decoded...)
	}
	return objects, nil
}
