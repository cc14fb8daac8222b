//go:build linux

package service_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	. "github.com/onsi/gomega"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

var crashSeed = flag.Uint64("crash.seed", 1, "picks the volumes and the moments in TestKilledAtRandomMoments")

// crasher kills the plugin during every operation.
type crasher struct {
	*rig
	random *rand.Rand
	kill   func()
	// took is how long each operation last ran, so that kills fall within it on any machine.
	took                    map[string]time.Duration
	operations, interrupted int
}

// do makes a call, kills the plugin, and then does what Kubernetes would with an unanswered call:
// repeats it, sometimes after it has been undone.
func (c *crasher) do(name string, call func() error, undo ...func() error) {
	c.t.Helper()
	c.operations++
	moment := time.Duration(c.random.Float64() * float64(cmp.Or(c.took[name], 5*time.Millisecond)))
	undoFirst := c.random.IntN(3) == 0
	started, answered := time.Now(), make(chan error)
	var took time.Duration
	go func() {
		err := call()
		took = time.Since(started)
		answered <- err
	}()
	time.Sleep(moment)
	c.kill()
	err := <-answered
	c.kill = c.startPlugin()
	if err == nil {
		c.took[name] = took
		return
	}
	c.Expect(status.Code(err)).To(BeElementOf(codes.Unavailable, codes.Canceled), "%s: %v", name, err)
	c.interrupted++
	if undoFirst {
		for _, call := range undo {
			c.Expect(call()).To(Succeed(), "undoing %s, which was killed after %s", name, moment)
		}
	}
	started = time.Now()
	c.Expect(call()).To(Succeed(), "repeating %s, which was killed after %s", name, moment)
	c.took[name] = max(c.took[name], time.Since(started))
}

func (c *crasher) up(k kind, v *volume) {
	c.do("attach", v.attach, v.detach)
	mounts := c.mounts()
	c.do("stage "+k.name, func() error { return v.stage(goodSecret) }, v.unstage, func() error {
		c.Expect(c.mounts()).To(Equal(mounts))
		return nil
	})
	c.do("publish", func() error { return v.publish(v.target(), false) }, func() error { return v.unpublish(v.target()) })
}

func (c *crasher) remove(k kind, v *volume) {
	c.do("unpublish", func() error { return v.unpublish(v.target()) })
	c.do("unstage "+k.name, v.unstage)
	c.do("detach", v.detach)
	c.do("delete", v.delete)
}

func (c *crasher) create(k kind, size int64, source *csi.VolumeContentSource) (v *volume) {
	name := fmt.Sprint("volume-", c.operations)
	c.do(fmt.Sprint("create, copying: ", source != nil), func() (err error) {
		v, err = c.tryKind(k, name, size, source)
		return err
	})
	return v
}

// round takes a volume and a copy of it through their lives.
func (c *crasher) round(k kind) {
	v := c.create(k, 128*mib, nil)
	c.up(k, v)
	data := v.write()

	view := c.path("view")
	c.do("publish read-only", func() error { return v.publish(view, true) }, func() error { return v.unpublish(view) })
	c.Expect(readData(v.dataFile(view))).To(Equal(data))
	c.do("unpublish", func() error { return v.unpublish(view) })
	// Growing a mounted ext4 takes a privilege that not every host gives.
	if k.filesystem != "ext4" {
		c.do("promise", func() error { return v.promise(256 * mib) })
		c.do("expand "+k.name, func() error { return v.expand(v.target(), 256*mib, goodSecret) })
		c.Expect(v.size()).To(about(256 * mib))
	}

	var snapshot *csi.VolumeContentSource
	c.do("snapshot", func() (err error) {
		snapshot, err = v.trySnapshot("snapshot")
		return err
	})
	copied := c.create(k, 512*mib, []*csi.VolumeContentSource{snapshot, v.asSource()}[c.random.IntN(2)])
	c.do("delete snapshot", func() error { return c.deleteSnapshot(snapshot) })
	c.do("unpublish", func() error { return v.unpublish(v.target()) })
	c.do("unstage "+k.name, v.unstage)
	c.up(k, v)
	c.Expect(v.read()).To(Equal(data))
	c.remove(k, v)

	c.up(k, copied)
	c.Expect(copied.read()).To(Equal(data))
	c.Expect(copied.size()).To(BeNumerically(">", 400*mib))
	c.remove(k, copied)
	c.expectNothingLeft()
}

func TestKilledAtRandomMoments(t *testing.T) {
	needLoopDevices(t)
	r := startRig(t)
	r.startHelper()
	c := &crasher{rig: r, random: rand.New(rand.NewPCG(*crashSeed, 0)), kill: r.startPlugin(), took: map[string]time.Duration{}}
	for c.operations < 200 {
		for _, i := range c.random.Perm(len(everyKind)) {
			c.round(everyKind[i])
		}
	}
	t.Logf("%d of %d operations were cut short", c.interrupted, c.operations)
	r.Expect(c.interrupted).To(BeNumerically(">", c.operations/10), "the kills came too late to show anything")
}
