package driver

import (
	"bytes"
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	"sigs.k8s.io/e2e-framework/klient/decoder"
	"sigs.k8s.io/e2e-framework/klient/k8s"

	"github.com/claimcheck/claimcheck/driver/internal/alias"
	"github.com/claimcheck/claimcheck/driver/internal/fault"
)

//go:embed manifests/*.yaml
var manifests embed.FS

// The class comes last, so that whoever sees it knows that the rest exists.
var creationOrder = []string{"csidriver.yaml", "snapshot-crds.yaml", "group-snapshot-crds.yaml", "rbac.yaml", "inspection-key.yaml", "controller.yaml", "node.yaml", "crypt-helper.yaml", "storageclass.yaml"}

// Install holds what differs between installations of the driver.
type Install struct {
	// Image has /usr/local/bin/claimcheck, xfsprogs, e2fsprogs, util-linux, mount, cryptsetup and
	// qemu-storage-daemon.
	Image string
	// The upstream sidecars.
	ProvisionerImage, ResizerImage, RegistrarImage string
	// LegacyCSIDriver selects storage.k8s.io/v1beta1 for the CSIDriver, which Kubernetes 1.17 needs.
	LegacyCSIDriver bool

	// Capacity has the provisioner publish the driver's capacity for the scheduler, which Kubernetes 1.24 and later can take.
	Capacity bool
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
	// StockTiming leaves the sidecars' retry intervals and rate limits at their defaults.
	StockTiming bool
}

// Objects returns what installs the driver, in the order of creation. Namespace must exist first.
// The last argument of each container named "driver" is "--fault=", followed by the fault if any.
func Objects(install Install) ([]k8s.Object, error) {
	if err := install.check(); err != nil {
		return nil, err
	}
	var objects []k8s.Object
	for _, name := range creationOrder {
		text, err := install.render(name)
		if err != nil {
			return nil, err
		}
		if len(text) == 0 {
			continue
		}
		decoded, err := decoder.DecodeAll(context.Background(), bytes.NewReader(text))
		if err != nil {
			return nil, fmt.Errorf("decoding %s: %w", name, err)
		}
		objects = append(objects, decoded...)
	}
	return objects, nil
}

func (i Install) check() error {
	if i.Image == "" || i.ProvisionerImage == "" || i.ResizerImage == "" || i.RegistrarImage == "" {
		return fmt.Errorf("the reference driver needs all four of its images, and got %+v", i)
	}
	if (i.SnapshotterImage == "") != (i.SnapshotControllerImage == "") {
		return errors.New("snapshots need the images of both the snapshotter and the snapshot controller")
	}
	if i.VolumeLimit < 0 {
		return fmt.Errorf("the volume limit is %d, and cannot be negative", i.VolumeLimit)
	}
	for node, zone := range i.Zones {
		if zone == "" {
			return fmt.Errorf("the node %s has no zone", node)
		}
	}
	return fault.Check(i.Fault)
}

// standIn is a further name of the driver. Short ends the names of its sidecars' containers.
type standIn struct{ Name, Short string }

// render returns nothing for a manifest that the installation does not need.
func (i Install) render(manifest string) ([]byte, error) {
	values := struct {
		Install
		// Flags are those that the controller and the node plugin share.
		Flags         []string
		Aliases       []standIn
		InspectionKey string
	}{Install: i, Flags: i.flags(), InspectionKey: rand.Text()}
	if i.StandIns {
		for _, other := range alias.All() {
			short, _, _ := strings.Cut(other.Name, ".")
			values.Aliases = append(values.Aliases, standIn{other.Name, short})
		}
	}
	parsed, err := template.ParseFS(manifests, "manifests/"+manifest)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = parsed.Execute(&text, values)
	return bytes.TrimSpace(text.Bytes()), err
}

func (i Install) flags() []string {
	var flags []string
	for _, node := range slices.Sorted(maps.Keys(i.Zones)) {
		flags = append(flags, "--zones="+node+"="+i.Zones[node])
	}
	if i.VolumeLimit > 0 {
		flags = append(flags, fmt.Sprint("--volume-limit=", i.VolumeLimit))
	}
	if i.StandIns {
		flags = append(flags, "--stand-ins")
	}
	return append(flags, "--fault="+i.Fault)
}

// SnapshotCRDs are the definitions that Objects includes if there are snapshots, as YAML.
func SnapshotCRDs() []byte {
	install := Install{SnapshotterImage: "any"}
	single, singleErr := install.render("snapshot-crds.yaml")
	groups, groupsErr := install.render("group-snapshot-crds.yaml")
	if err := errors.Join(singleErr, groupsErr); err != nil {
		panic(err)
	}
	return slices.Concat(single, []byte("\n---\n"), groups)
}
