//go:build linux

package store

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/claimcheck/claimcheck/driver/inspect"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func open(t *testing.T, root string) *Store {
	s, err := Open(t.Context(), root)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return s
}

func TestStoresHaveTheirOwnLastingIdentity(t *testing.T) {
	g, root := NewWithT(t), t.TempDir()
	g.Expect(open(t, root).TagPrefix()).To(Equal(open(t, root).TagPrefix()))
	other := open(t, t.TempDir())
	g.Expect(other.TagPrefix()).NotTo(Equal(open(t, root).TagPrefix()))
	g.Expect(len(other.Tag(other.IDFor("v")))).To(BeNumerically("<", 64), "a loop device's name field")
}

func TestNewerFormatsAreRefused(t *testing.T) {
	g, s := NewWithT(t), open(t, t.TempDir())
	id, newer := s.IDFor("v"), []byte(`{"format":3,"name":{},"id":7}`)
	g.Expect(os.WriteFile(s.statePath(id), newer, 0o600)).To(Succeed())
	g.Expect(s.Get(id)).Error().To(MatchError(ErrNewerFormat))
	g.Expect(os.WriteFile(s.path(identityFile), newer, 0o600)).To(Succeed())
	g.Expect(Open(t.Context(), s.root)).Error().To(MatchError(ErrNewerFormat))
}

func TestNoStringLeavesTheStore(t *testing.T) {
	s := open(t, t.TempDir())
	testkit.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		text := rapid.OneOf(rapid.String(), rapid.StringMatching(`(\.\./|/|ref-[0-9a-f]{24}|\n){1,4}`)).Draw(t, "text")
		g.Expect(filepath.Dir(s.callsPath(text))).To(Equal(s.path(callsDir)))
		g.Expect(ParseID(s.IDFor(text).String())).To(Equal(s.IDFor(text)))
		if id, err := ParseID(text); err == nil {
			g.Expect(filepath.Dir(s.statePath(id))).To(Equal(s.StateDir()))
			g.Expect(filepath.Dir(s.ImagePath(id))).To(Equal(s.path(imagesDir)))
		}
	})
}

func TestImageFollowsThePromiseUnlessHeld(t *testing.T) {
	s := open(t, t.TempDir())
	testkit.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		volume := &Volume{ID: s.IDFor("v"), Encrypted: rapid.Bool().Draw(t, "encrypted")}
		g.Expect(s.Remove(volume.ID)).To(Succeed())
		var wanted int64
		for step := range rapid.IntRange(1, 6).Draw(t, "steps") {
			volume.CapacityBytes = rapid.Int64Range(1, 1<<36).Draw(t, "capacity")
			if volume.GrowthHeld = step > 0 && rapid.Bool().Draw(t, "held"); !volume.GrowthHeld {
				wanted = max(wanted, volume.CapacityBytes)
			}
			g.Expect(s.SizeImage(volume)).To(Succeed())
			g.Expect(s.UsableBytes(volume)).To(Equal(wanted))
		}
	})
}

func TestALostImageIsNotReplaced(t *testing.T) {
	s := open(t, t.TempDir())
	NewWithT(t).Expect(s.SizeImage(&Volume{ID: s.IDFor("v"), CapacityBytes: 1, Filesystem: "xfs"})).To(MatchError(fs.ErrNotExist))
}

func TestImageContainsAgreesWithAPlainSearch(t *testing.T) {
	s, ctx := open(t, t.TempDir()), t.Context()
	id := s.IDFor("v")
	const size = 3 * scanChunkBytes
	testkit.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		g.Expect(s.Remove(id)).To(Succeed())
		image, err := os.Create(s.ImagePath(id))
		g.Expect(err).NotTo(HaveOccurred())
		defer func() { g.Expect(image.Close()).To(Succeed()) }()
		g.Expect(image.Truncate(size)).To(Succeed())
		if rapid.Bool().Draw(t, "dense") {
			g.Expect(image.Write(make([]byte, size))).To(Equal(size))
		}
		word := []byte(rapid.StringMatching(`[ab]{2,12}`).Draw(t, "word"))
		// Chunks are counted from just before an extent, so this straddles their borders too.
		offset := rapid.Int64Range(1, 2).Draw(t, "chunk")*scanChunkBytes + rapid.Int64Range(-14, 2).Draw(t, "shift")
		g.Expect(image.WriteAt(word, offset)).To(Equal(len(word)))
		whole, err := os.ReadFile(image.Name())
		g.Expect(err).NotTo(HaveOccurred())

		for _, needle := range [][]byte{word, []byte("\x00" + string(word) + "\x00"), []byte(string(word) + "a")} {
			g.Expect(s.ImageContains(ctx, id, needle)).To(Equal(bytes.Contains(whole, needle)), "%q", needle)
		}
	})
}

func TestLockLosesNoUpdateAndReadersSeeWholeStates(t *testing.T) {
	g, s := NewWithT(t), open(t, t.TempDir())
	id := s.IDFor("v")
	g.Expect(s.Put(&Volume{ID: id})).To(Succeed())
	var group errgroup.Group
	for range 20 {
		s := open(t, s.root)
		group.Go(func() error {
			if _, err := s.Get(id); err != nil {
				return err
			}
			return s.With(t.Context(), id.String(), func(volume *Volume) error {
				volume.CapacityBytes++
				return s.Put(volume)
			})
		})
	}
	g.Expect(group.Wait()).To(Succeed())
	g.Expect(s.Get(id)).To(HaveField("CapacityBytes", int64(20)))
}

func TestLockBlocksOnlyItsKey(t *testing.T) {
	g, s := NewWithT(t), open(t, t.TempDir())
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
	defer cancel()
	for _, key := range []string{"one", "two"} {
		unlock, err := s.Lock(ctx, key)
		g.Expect(err).NotTo(HaveOccurred())
		defer unlock()
	}
	g.Expect(s.Lock(ctx, "one")).Error().To(MatchError(ErrBusy))
}

func TestATornRecordSpoilsNoOther(t *testing.T) {
	g, s := NewWithT(t), open(t, t.TempDir())
	g.Expect(os.WriteFile(s.callsPath("v"), []byte("\n{\"method\":\"To"), 0o600)).To(Succeed())
	g.Expect(s.Record(inspect.Call{VolumeID: "v", Method: "Second", Time: time.Unix(2, 0)})).To(Succeed())
	g.Expect(s.Record(inspect.Call{VolumeID: "v", Method: "First", Time: time.Unix(1, 0)})).To(Succeed())
	g.Expect(s.Calls("v")).To(HaveExactElements(HaveField("Method", "First"), HaveField("Method", "Second")))
}

func TestLogin(t *testing.T) {
	g, login := NewWithT(t), NewLogin("ab", "c")
	g.Expect(login.Accepts("ab", "c")).To(BeTrue())
	g.Expect(login.Accepts("a", "bc")).To(BeFalse())
	g.Expect(NewLogin("ab", "c").Hash).NotTo(Equal(login.Hash))
}
