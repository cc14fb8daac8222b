// Package migration holds the specs on in-tree cloud volumes that CSI drivers serve.
package migration

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"path"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/driver"
	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/target"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var migrates = ChangedIn117.Needs(capability.Calls, capability.Backend, capability.NodeAccess).InProfile("migration").Follows(Feature(versions.GCEMigration))

const fsType = "xfs"

// cloud is an in-tree plugin, and the name under which the reference driver stands in for its successor.
type cloud struct {
	plugin, driver string
	feature        versions.Feature
	inline         func(disk string, readOnly bool) *corev1.VolumeSource
}

var (
	gce = cloud{"kubernetes.io/gce-pd", driver.NameGCE, versions.GCEMigration, func(disk string, readOnly bool) *corev1.VolumeSource {
		return &corev1.VolumeSource{GCEPersistentDisk: &corev1.GCEPersistentDiskVolumeSource{PDName: disk, FSType: fsType, ReadOnly: readOnly}}
	}}
	aws = cloud{"kubernetes.io/aws-ebs", driver.NameEBS, versions.EBSMigration, func(disk string, readOnly bool) *corev1.VolumeSource {
		return &corev1.VolumeSource{AWSElasticBlockStore: &corev1.AWSElasticBlockStoreVolumeSource{VolumeID: disk, FSType: fsType, ReadOnly: readOnly}}
	}}
)

// awaitMigrated comes before any in-tree volume: on a node without the annotation, the in-tree plugin would look for its cloud.
func (c cloud) awaitMigrated(ctx SpecContext, t *Target) {
	GinkgoHelper()
	By("seeing each CSINode say that " + c.plugin + " is migrated")
	api := inside.API(ctx).StorageV1().CSINodes()
	for _, node := range t.Nodes() {
		Await(ctx, func(ctx context.Context) ([]string, error) {
			csiNode, err := api.Get(ctx, node, metav1.GetOptions{})
			return strings.Split(csiNode.Annotations[corev1.MigratedPluginsAnnotationKey], ","), err
		}).Should(ContainElement(c.plugin))
	}
}

// disk is storage that a claim from a CSI class has made, and that goes with that claim.
type disk struct {
	cloud  cloud
	name   string
	claim  *Claim
	volume *Volume
}

// newDisk is in the zone, or in all if that is empty.
func (c cloud) newDisk(ctx SpecContext, t *Target, zone string) disk {
	GinkgoHelper()
	class := t.Class(ctx, ClassOptions{Change: func(class *storagev1.StorageClass) {
		class.Provisioner = c.driver
		if zone != "" {
			class.Parameters[driver.ParameterZonal] = "true"
			class.AllowedTopologies = []corev1.TopologySelectorTerm{target.Place{gceZoneKey: zone}.Term()}
		}
	}})
	d := disk{cloud: c, claim: t.Claim(ctx, class, resource.MustParse("1Gi"))}
	d.volume = d.claim.Volume(ctx)
	d.name = path.Base(inside.Handle(ctx, d.volume))
	return d
}

func (d disk) inTreeVolume(ctx SpecContext, t *Target, labels map[string]string) *Volume {
	GinkgoHelper()
	source := d.cloud.inline(d.name, false)
	return t.HandMadeVolume(ctx, func(volume *corev1.PersistentVolume) {
		volume.Spec.GCEPersistentDisk, volume.Spec.AWSElasticBlockStore = source.GCEPersistentDisk, source.AWSElasticBlockStore
		maps.Copy(volume.Labels, labels)
	})
}

// expectServes shows that the pod's volume is this disk, published by the cloud's driver.
func (d disk) expectServes(ctx SpecContext, pod *Pod) {
	GinkgoHelper()
	marker := "marker-" + rand.Text()
	pod.WriteText(ctx, "marker", marker)
	Expect(d.volume.Backend().Holds(ctx, marker)).To(BeTrue(), "the disk should hold what pod %s wrote", pod.Name)
	Expect(Now(ctx, inside.Calls(d.volume, "NodePublishVolume"))).To(ContainElement(And(
		HaveField("Driver", d.cloud.driver), HaveField("TargetPath", ContainSubstring(string(pod.UID))))))
}

func (d disk) attachedTo(ctx context.Context) ([]string, error) {
	held, err := d.volume.Backend().Get(ctx)
	if held == nil {
		return nil, errors.Join(err, errors.New("the backend has no disk "+d.name))
	}
	return held.AttachedTo, nil
}

// leave deletes the pods, and sees the disk detached.
func (d disk) leave(ctx SpecContext, pods ...*Pod) {
	GinkgoHelper()
	for _, pod := range pods {
		pod.Delete(ctx)
	}
	Await(ctx, d.attachedTo).Should(BeEmpty())
}
