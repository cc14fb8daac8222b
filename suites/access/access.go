// Package access holds the specs on the access modes, by which pods and nodes share a volume or are kept apart.
package access

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var _ = Spec("access/many-writers", "Pods on two nodes read each other's writes to a ReadWriteMany claim; one goes on when the other leaves, and a third can join",
	AnyDriver.Needs(capability.ReadWriteMany, TwoNodes).BestInProfile(inside.OneZone).
		RestsOn("CSI promises that a driver refuses an access mode that it lacks, and that a MULTI_NODE_MULTI_WRITER volume is one volume on all nodes."),
	func(ctx SpecContext, t *Target) {
		By("using a ReadWriteMany claim on two nodes")
		options, first, second := inside.ShareBetweenNodes(ctx, t)

		By("writing on each node, and reading on the other")
		for _, pair := range [][2]*Pod{{first, second}, {second, first}} {
			writer, reader := pair[0], pair[1]
			data := writer.WriteRandomTo(ctx, writer.Name)
			// A client of a file share may keep a folder's listing for a while.
			Await(ctx, func(ctx context.Context) ([]string, error) { return reader.Files(ctx), nil }).Should(ContainElement(writer.Name), "each pod should see the other's file")
			Expect(reader.ReadFrom(ctx, writer.Name)).To(Equal(data))
		}

		By("removing the first pod, writing in the second, and adding a third where the first was")
		first.Delete(ctx)
		tree := second.WriteTree(ctx)
		second.ExpectUndisturbed(ctx)
		options.Node = first.Node
		t.RunPodWith(ctx, options).ExpectTree(ctx, tree, "a third pod should see what the second wrote on the other node")
		t.Observe("pods on two nodes share the volume, and one goes on writing when the other leaves")
	})

var _ = Spec("access/many-readers", "A ReadOnlyMany claim from a snapshot or a clone is read on two nodes, and written on neither",
	AnyDriver.Needs(capability.ReadOnlyMany, TwoNodes).BestInProfile(inside.OneZone).Slow().
		RestsOn("CSI promises that a driver refuses an access mode that it lacks, and that a MULTI_NODE_READER_ONLY volume can be read on several nodes at once."),
	func(ctx SpecContext, t *Target) {
		By("writing to a volume")
		class := inside.ClassForPinnedPods(ctx, t)
		source := inside.Claim(ctx, t, class, ClaimOptions{})
		writer := t.RunPod(ctx, source)
		volume, tree := source.Volume(ctx), writer.WriteTree(ctx)
		// A filesystem that was not unmounted would have to be written to before it could be read.
		inside.Leave(ctx, t, writer, volume)
		readTwice := func(copied ClaimOptions) {
			GinkgoHelper()
			copied.Mode = corev1.ReadOnlyMany
			options := PodOptions{Claim: t.ClaimWith(ctx, class, volume.Capacity, copied), ReadOnly: true}
			first := t.RunPodWith(ctx, options)
			for _, reader := range []*Pod{first, inside.RunBeside(ctx, t, first, options)} {
				reader.ExpectTree(ctx, tree, "the readers should find the source's data")
				inside.ExpectReadOnly(ctx, reader, "written", "a ReadOnlyMany volume should be read-only")
			}
		}

		if t.Offers(VolumeSnapshots) {
			By("reading a restore of its snapshot on two nodes")
			readTwice(ClaimOptions{RestoreOf: source.Snapshot(ctx)})
		}
		By("reading a clone on two nodes")
		lack := t.Try(VolumeClones, func() { readTwice(ClaimOptions{CloneOf: source}) })
		switch {
		case lack != "" && !t.Offers(VolumeSnapshots):
			t.Unsupported("needs snapshots or clones, to have something to read: " + lack)
		case lack != "" || !t.Offers(VolumeSnapshots):
			t.Remark("the driver has only one of snapshots and clones, so the other was not tried")
		}
		t.Observe("pods on two nodes read the volume, and neither can write")
	})
