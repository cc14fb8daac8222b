//go:build linux

package sparse

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// The writer stamps the first and then the last block with a rising number. At no moment is the
// last ahead of the first, but it is in any copy that reads the file just once from start to end.
func TestCopyIsOfOneMoment(t *testing.T) {
	const size = 16 << 20
	g, dir := NewWithT(t), t.TempDir()
	source, target := filepath.Join(dir, "source"), filepath.Join(dir, "target")
	g.Expect(os.WriteFile(source, bytes.Repeat([]byte{1}, size), 0o600)).To(Succeed())
	file, err := os.OpenFile(source, os.O_WRONLY, 0)
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(file.Close()).To(Succeed()) }()

	var number uint64
	stamp := func() error {
		number++
		_, firstErr := file.WriteAt(binary.BigEndian.AppendUint64(nil, number), 0)
		_, lastErr := file.WriteAt(binary.BigEndian.AppendUint64(nil, number), size-8)
		return errors.Join(firstErr, lastErr)
	}
	g.Expect(stamp()).To(Succeed())
	for range 5 {
		var writer errgroup.Group
		writer.Go(func() error {
			for range 5000 {
				if err := stamp(); err != nil {
					return err
				}
			}
			return nil
		})
		g.Expect(errors.Join(Copy(target, source), writer.Wait())).To(Succeed())
		copied, err := os.ReadFile(target)
		g.Expect(err).NotTo(HaveOccurred())
		first, last := binary.BigEndian.Uint64(copied), binary.BigEndian.Uint64(copied[size-8:])
		g.Expect(last).To(BeElementOf(first, first-1))
	}
}

func TestPassFollowsWritesAndDiscards(t *testing.T) {
	const size = 4*chunkBytes + 512
	g, dir := NewWithT(t), t.TempDir()
	var files [2]*os.File
	for i := range files {
		var err error
		files[i], err = os.Create(filepath.Join(dir, strconv.Itoa(i)))
		g.Expect(err).NotTo(HaveOccurred())
		defer func() { g.Expect(files[i].Close()).To(Succeed()) }()
		g.Expect(files[i].Truncate(size)).To(Succeed())
	}
	from, to := files[0], files[1]
	for _, change := range []func() error{
		func() error { _, err := from.WriteAt([]byte("border"), chunkBytes-3); return err },
		func() error { _, err := from.WriteAt([]byte("end"), size-3); return err },
		func() error {
			return unix.Fallocate(int(from.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, 0, 2*chunkBytes)
		},
	} {
		g.Expect(change()).To(Succeed())
		g.Expect(pass(to, from, size)).To(BeTrue())
		g.Expect(pass(to, from, size)).To(BeFalse())
		wanted, err := os.ReadFile(from.Name())
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(os.ReadFile(to.Name())).To(Equal(wanted))
	}
}
