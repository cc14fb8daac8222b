//go:build linux

package inspection

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/driver/internal/inspection/inspectiontest"
	"github.com/claimcheck/claimcheck/driver/internal/store"
)

func TestClientSeesSnapshotsAndZones(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	s, err := store.Open(ctx, t.TempDir())
	g.Expect(err).NotTo(HaveOccurred())
	client := inspectiontest.Client(t, Handler(s, inspectiontest.Key))
	volume, id := &store.Volume{ID: s.IDFor("v"), Name: "v", Zone: "east", CapacityBytes: 100}, s.SnapshotIDFor("s")
	g.Expect(errors.Join(s.Put(volume), s.SizeImage(volume))).To(Succeed())
	g.Expect(client.Volume(ctx, volume.ID.String())).To(And(HaveField("Name", "v"), HaveField("Zone", "east")))

	g.Expect(client.Snapshot(ctx, id)).To(BeNil())
	g.Expect(client.Snapshot(ctx, "../store")).To(BeNil())
	g.Expect(s.TakeSnapshot("s", volume)).Error().NotTo(HaveOccurred())
	g.Expect(client.Snapshot(ctx, id)).To(And(HaveField("SourceID", volume.ID.String()), HaveField("SizeBytes", int64(100))))

	// Data without state is a leak, and must show.
	g.Expect(os.Remove(filepath.Join(s.StateDir(), "..", "snapshots", id+".json"))).To(Succeed())
	g.Expect(client.Snapshot(ctx, id)).To(HaveField("ID", id))
	g.Expect(s.RemoveSnapshot(id)).To(Succeed())
	g.Expect(client.Snapshot(ctx, id)).To(BeNil())
}
