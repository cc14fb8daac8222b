//go:build linux

package service_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	. "github.com/onsi/gomega"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"pgregory.net/rapid"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

// awkward draws strings that a path, a shell or an option parser would make something of. All that
// they could reach is inside the rig.
func (r *rig) awkward() *rapid.Generator[string] {
	piece := rapid.SampledFrom([]string{
		"../../outside/kept", "../outside/kept", r.path("outside", "kept"), "/", ".", ".json", "\n", "\x00", " ", ",", "--", "*", "'", `"`,
		"ref-000000000000000000000000", "snap-000000000000000000000000",
		"$(touch " + r.path("outside", "ran") + ")", "; touch " + r.path("outside", "ran") + ";",
	})
	joined := rapid.Map(rapid.SliceOfN(piece, 1, 3), func(pieces []string) string { return strings.Join(pieces, "") })
	return rapid.OneOf(piece, joined, rapid.StringN(1, 300, -1))
}

func TestNoInputLeavesTheStoreOrReachesAShell(t *testing.T) {
	needLoopDevices(t)
	r := startRig(t)
	r.Expect(os.Mkdir(r.path("outside"), 0o700)).To(Succeed())
	var bait []string
	for _, name := range []string{"kept", "kept.img", "kept.json", "kept.jsonl"} {
		bait = append(bait, r.path("outside", name))
		r.Expect(os.WriteFile(r.path("outside", name), []byte(`{"format":1}`), 0o600)).To(Succeed())
	}

	testkit.Check(t, func(t *rapid.T) {
		g, text := NewWithT(t), r.awkward().Draw(t, "text")
		hasCode := func(code codes.Code) OmegaMatcher { return WithTransform(status.Code, Equal(code)) }

		asID := &volume{r: r, id: text, node: "a", capability: capability("")}
		g.Expect(asID.attach()).To(hasCode(codes.NotFound))
		g.Expect(asID.promise(gib)).To(hasCode(codes.NotFound))
		g.Expect(errorOf(asID.stats(r.dir))).To(hasCode(codes.NotFound))
		g.Expect(errorOf(asID.trySnapshot("s"))).To(hasCode(codes.NotFound))
		for _, source := range []*csi.VolumeContentSource{asID.asSource(), fromSnapshot(text)} {
			g.Expect(errorOf(r.tryKind(plainXFS, "copy", gib, source))).To(hasCode(codes.NotFound))
		}
		g.Expect(errors.Join(asID.detach(), asID.delete(), r.deleteSnapshot(fromSnapshot(text)))).To(Succeed())

		key := rapid.SampledFrom([]string{"encrypted", "zonal", "sizeStep", "?" + text}).Draw(t, "parameter")
		g.Expect(errorOf(r.tryCreate("v", gib, pairs{key: "?" + text}, nil))).To(hasCode(codes.InvalidArgument))
		g.Expect(errorOf(r.tryKind(kind{filesystem: text}, "v", gib, nil))).To(hasCode(codes.InvalidArgument))

		named, err := r.tryKind(kind{parameters: pairs{"csi.storage.k8s.io/pvc/name": text}}, text, 64*mib, nil)
		g.Expect(err).NotTo(HaveOccurred())
		snapshot, err := named.trySnapshot(text)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(named.attach()).To(Succeed())
		// A mount option is the one input that is an argument of a program.
		named.capability = capability("", "no-such-option="+text)
		g.Expect(named.stage(nil)).To(Or(failWith(codes.Internal, "mount failed"), failWith(codes.InvalidArgument, "quotation mark")))
		g.Expect(errors.Join(named.detach(), named.delete(), r.deleteSnapshot(snapshot))).To(Succeed())

		g.Expect(filepath.Glob(r.path("outside", "*"))).To(Equal(bait))
		for _, path := range bait {
			g.Expect(os.ReadFile(path)).To(BeEquivalentTo(`{"format":1}`))
		}
	})
	r.expectNothingLeft()
}
