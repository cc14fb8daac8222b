// Package access holds the specs on the access modes in which nodes share a volume.
package access

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/claimcheck/claimcheck/driver"
	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var size = resource.MustParse("1Gi")

// runBeside runs a second pod on another node that the claim's volume is accessible from.
func runBeside(ctx SpecContext, t *Target, first *Pod, options PodOptions) *Pod {
	GinkgoHelper()
	for _, node := range inside.Cluster(ctx).NodesThatReach(Now(ctx, options.Claim.Volume(ctx).Get).Spec.NodeAffinity) {
		if options.Node = node; node != first.Node {
			return t.RunPodWith(ctx, options)
		}
	}
	t.Unsupported("needs two nodes from which one volume is accessible; add one in the same zone, with the driver on it")
	return nil
}

var _ = Spec("access/many-writers", "Pods on two nodes read each other's writes to a ReadWriteMany claim, and one goes on when the other leaves",
	InTheField.Needs(capability.ReadWriteMany, TwoNodes).
		RestsOn("CSI promises that a driver refuses an access mode that it lacks, and that a MULTI_NODE_MULTI_WRITER volume is one volume on all nodes."),
	func(ctx SpecContext, t *Target) {
		class := t.Class(ctx, ClassOptions{Change: func(class *storagev1.StorageClass) {
			// Its other volumes are devices, which have one writer.
			if t.Offers(capability.ReferenceDriver) {
				class.Parameters[driver.ParameterQuota] = "false"
			}
		}})
		By("using a ReadWriteMany claim on two nodes")
		options := PodOptions{Claim: t.ClaimWith(ctx, class, t.Size(size), ClaimOptions{Mode: corev1.ReadWriteMany})}
		first := t.RunPodWith(ctx, options)
		// Unless the CSIDriver's policy says otherwise, a kubelet applies fsGroup only to ReadWriteOnce volumes.
		if _, denied := first.TryShell(ctx, `mkdir probe; rmdir probe`); denied != nil {
			t.Remark("fsGroup does not let a pod write to a ReadWriteMany volume, so these pods ran as root")
			first.Delete(ctx)
			options.Root = true
			first = t.RunPodWith(ctx, options)
		}
		second := runBeside(ctx, t, first, options)

		By("writing on each node, and reading on the other")
		for _, pair := range [][2]*Pod{{first, second}, {second, first}} {
			writer, reader := pair[0], pair[1]
			data := writer.WriteRandomTo(ctx, writer.Name)
			// A client of a file share may keep a folder's listing for a while.
			Await(ctx, func(ctx context.Context) ([]string, error) { return reader.Files(ctx), nil }).Should(ContainElement(writer.Name), "each pod should see the other's file")
			Expect(reader.ReadFrom(ctx, writer.Name)).To(Equal(data))
		}

		By("removing the first pod")
		first.Delete(ctx)
		data := second.WriteRandom(ctx)
		Expect(second.Read(ctx)).To(Equal(data))
		second.ExpectUndisturbed(ctx)
		t.Observe("pods on two nodes share the volume, and one goes on writing when the other leaves")
	})

var _ = Spec("access/many-readers", "A ReadOnlyMany claim from a snapshot is read on two nodes, and written on neither",
	InTheField.Needs(capability.ReadOnlyMany, VolumeSnapshots, TwoNodes).Slow().
		RestsOn("CSI promises that a driver refuses an access mode that it lacks, and that a MULTI_NODE_READER_ONLY volume can be read on several nodes at once."),
	func(ctx SpecContext, t *Target) {
		By("taking a snapshot of a volume with data")
		class := inside.ClassForPinnedPods(ctx, t)
		source := t.Claim(ctx, class, t.Size(size))
		writer := t.RunPod(ctx, source)
		volume, data := source.Volume(ctx), writer.WriteRandom(ctx)
		// A filesystem that was not unmounted would have to be written to before it could be read.
		inside.Leave(ctx, t, writer, volume)
		claim := t.ClaimWith(ctx, class, volume.Capacity, ClaimOptions{RestoreOf: source.Snapshot(ctx), Mode: corev1.ReadOnlyMany})

		By("reading its restore on two nodes")
		options := PodOptions{Claim: claim, ReadOnly: true}
		first := t.RunPodWith(ctx, options)
		for _, reader := range []*Pod{first, runBeside(ctx, t, first, options)} {
			Expect(reader.Files(ctx)).To(ContainElement(DataFile), "the restored volume should have the snapshot's files")
			Expect(reader.Read(ctx)).To(Equal(data))
			_, refusal := reader.TryShell(ctx, `touch written`)
			Expect(refusal).To(MatchError(ContainSubstring("Read-only file system")))
		}
		t.Observe("pods on two nodes read the volume, and neither can write")
	})
