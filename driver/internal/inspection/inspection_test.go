//go:build linux

package inspection

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/driver/inspect"
	"github.com/claimcheck/claimcheck/driver/internal/inspection/inspectiontest"
	"github.com/claimcheck/claimcheck/driver/internal/store"
)

func TestClientSeesTheStore(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	s, err := store.Open(ctx, t.TempDir())
	g.Expect(err).NotTo(HaveOccurred())
	client := inspectiontest.Client(t, Handler(s, inspectiontest.Key))
	volume := &store.Volume{ID: s.IDFor("v"), CapacityBytes: 100, AttachedTo: []string{"worker"}}
	id := volume.ID.String()

	g.Expect(client.Volume(ctx, id)).To(BeNil())
	g.Expect(client.Volume(ctx, "../odd id")).To(BeNil())
	g.Expect(client.Volumes(ctx)).To(BeEmpty())
	g.Expect(client.HoldGrowth(ctx, id, true)).To(MatchError(ContainSubstring("no such volume")))
	g.Expect(client.BackingContains(ctx, id, []byte("x"))).Error().To(HaveOccurred())

	g.Expect(s.Put(volume)).To(Succeed())
	g.Expect(os.WriteFile(s.ImagePath(volume.ID), []byte("a \xff\x00 marker"), 0o600)).To(Succeed())
	g.Expect(client.BackingContains(ctx, id, []byte("\xff\x00 mark"))).To(BeTrue())
	g.Expect(client.BackingContains(ctx, id, []byte("other"))).To(BeFalse())
	g.Expect(client.BackingContains(ctx, id, nil)).Error().To(HaveOccurred())

	g.Expect(client.HoldGrowth(ctx, id, true)).To(Succeed())
	g.Expect(client.Volume(ctx, id)).To(Equal(&inspect.Volume{ID: id, CapacityBytes: 100, BackingBytes: 11, AttachedTo: []string{"worker"}}))
	g.Expect(client.HoldGrowth(ctx, id, false)).To(Succeed())
	g.Expect(client.Volumes(ctx)).To(ConsistOf(HaveField("BackingBytes", int64(100))))

	// A backing file without state is a leak, and must show.
	g.Expect(os.Remove(filepath.Join(s.StateDir(), id+".json"))).To(Succeed())
	g.Expect(client.Volumes(ctx)).To(ConsistOf(inspect.Volume{ID: id, BackingBytes: 100}))

	g.Expect(s.Record(inspect.Call{VolumeID: id, Method: "DeleteVolume"})).To(Succeed())
	g.Expect(s.Remove(volume.ID)).To(Succeed())
	g.Expect(client.Volume(ctx, id)).To(BeNil())
	g.Expect(client.Calls(ctx, id)).To(ConsistOf(HaveField("Method", "DeleteVolume")))
}

func TestOnlyTheDriverCanSayAbsent(t *testing.T) {
	for _, code := range []int{http.StatusNotFound, http.StatusServiceUnavailable, http.StatusOK} {
		client := inspectiontest.Client(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(code)
			_, _ = io.WriteString(w, "{}")
		}))
		NewWithT(t).Expect(client.Volume(t.Context(), "v")).Error().To(HaveOccurred(), "status %d", code)
	}
}

func TestNothingIsAnsweredWithoutTheKey(t *testing.T) {
	g := NewWithT(t)
	g.Expect(inspectiontest.Client(t, Handler(nil, "another")).Volumes(t.Context())).Error().To(MatchError(ContainSubstring("only for those")))
	for _, key := range []string{"", "some"} {
		answer := httptest.NewRecorder()
		Handler(nil, key).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/volumes", nil))
		g.Expect(answer.Code).To(Equal(http.StatusForbidden))
	}
}
