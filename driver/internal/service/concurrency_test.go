//go:build linux

package service_test

import (
	cryptorand "crypto/rand"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func TestFiftyVolumesAtOnce(t *testing.T) {
	needLoopDevices(t)
	r := startRig(t)
	r.startHelper()
	const count = 50
	volumes, snapshots, data := make([]*volume, count), make([]*csi.VolumeContentSource, count), make([][]byte, count)
	kindOf := func(i int) kind { return everyKind[i%len(everyKind)] }
	// Each call is made twice at once, as when a caller has timed out and tries again.
	all := func(call func(i int, first bool) error) {
		t.Helper()
		var group errgroup.Group
		for i := range 2 * count {
			group.Go(func() error { return call(i/2, i%2 == 0) })
		}
		r.Expect(group.Wait()).To(Succeed())
	}
	each := func(call func(*volume) error) {
		t.Helper()
		all(func(i int, _ bool) error { return call(volumes[i]) })
	}

	all(func(i int, first bool) error {
		v, err := r.tryKind(kindOf(i), fmt.Sprint(i), 64*mib, nil)
		if first {
			volumes[i], data[i] = v, []byte(cryptorand.Text())
		}
		return err
	})
	each((*volume).attach)
	each(func(v *volume) error { return v.stage(goodSecret) })
	each(func(v *volume) error { return v.publish(v.target(), false) })
	all(func(i int, _ bool) error { return writeSynced(volumes[i].dataFile(volumes[i].target()), data[i]) })
	all(func(i int, first bool) error {
		snapshot, err := volumes[i].trySnapshot(fmt.Sprint(i))
		if first {
			snapshots[i] = snapshot
		}
		return err
	})
	r.Expect(r.loops()).To(HaveLen(count))
	r.Expect(r.store.Snapshots()).To(HaveLen(count))
	// Two of the five kinds have an export too.
	r.Expect(r.mounts()).To(HaveLen(2*count + 2*count/5))
	for i, v := range volumes {
		r.Expect(v.read()).To(Equal(data[i]))
	}
	each(func(v *volume) error { return v.unpublish(v.target()) })
	each((*volume).unstage)
	each((*volume).detach)
	each((*volume).delete)
	all(func(i int, _ bool) error { return r.deleteSnapshot(snapshots[i]) })
	r.expectNothingLeft()
}

func TestCallsOnOneVolumeInAnyOrder(t *testing.T) {
	forKinds(t, []kind{plainXFS, plainBlock, encryptedBlock}, func(r *rig, k kind) {
		v, view := r.createKind(k, 64*mib, nil).up(), r.path("view")
		data := v.write()
		calls := []func() error{
			v.attach, v.detach, v.unstage,
			func() error { return v.stage(goodSecret) },
			func() error { return v.publish(v.target(), false) },
			func() error { return v.publish(view, true) },
			func() error { return v.unpublish(v.target()) },
			func() error { return v.unpublish(view) },
			func() error { return v.promise(128 * mib) },
			func() error { return v.expand(v.staging(), 64*mib, goodSecret) },
			func() error { return errorOf(v.stats(v.target())) },
			func() error { return errorOf(v.trySnapshot("s")) },
			func() error { return r.deleteSnapshot(fromSnapshot(r.store.SnapshotIDFor("s"))) },
		}
		var group errgroup.Group
		for caller := range uint64(6) {
			group.Go(func() error {
				random := rand.New(rand.NewPCG(caller, 0))
				for range 60 {
					// A call out of turn may be refused, but must not break.
					err := calls[random.IntN(len(calls))]()
					if code := status.Code(err); code != codes.OK && code != codes.FailedPrecondition && code != codes.NotFound {
						return err
					}
				}
				return nil
			})
		}
		r.Expect(group.Wait()).To(Succeed())
		r.Expect(v.up().read()).To(Equal(data))
		r.Expect(v.unpublish(view)).To(Succeed())
		r.Expect(r.deleteSnapshot(fromSnapshot(r.store.SnapshotIDFor("s")))).To(Succeed())
		v.remove()
		r.expectNothingLeft()
	})
}
