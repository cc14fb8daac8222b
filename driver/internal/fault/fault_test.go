//go:build linux

package fault

import (
	"bytes"
	"cmp"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/claimcheck/claimcheck/driver/internal/names"
)

// Each probe reports whether it saw the defect, and asserts what must work in spite of it.
var probes = map[string]func(*rig) bool{
	"expand-noop": func(r *rig) bool {
		v := r.create().up()
		r.Expect(v.expand(nil)).To(Succeed())
		return v.isSmall()
	},
	"expand-any-secret": func(r *rig) bool {
		r.startCryptHelper()
		var grown []bool
		for _, kind := range []string{names.ParameterEncrypted, names.ParameterBackendCheck} {
			for _, secret := range []pairs{wrongSecret, nil} {
				v := r.create(parameter(kind)).up()
				accepted := v.expand(secret) == nil
				r.Expect(v.isSmall()).To(Equal(!accepted))
				grown = append(grown, accepted)
				if login := stateOf(r.store, v.id).Login; login != nil {
					r.Expect(login.Accepts(goodSecret["username"], goodSecret["password"])).To(BeTrue())
				}
			}
		}
		r.Expect(grown).To(HaveEach(grown[0]))
		return grown[0]
	},
	"expand-skips-block": func(r *rig) bool {
		r.startCryptHelper()
		plain, block, encrypted := r.create().up(), r.create(raw).up(), r.create(parameter(names.ParameterEncrypted)).up()
		r.Expect(cmp.Or(plain.expand(nil), block.expand(nil), encrypted.expand(goodSecret))).To(Succeed())
		r.Expect(plain.isSmall()).To(BeFalse())
		r.Expect(block.isSmall()).To(Equal(encrypted.isSmall()))
		return block.isSmall()
	},
	"secret-in-log": func(r *rig) bool {
		r.Expect(r.create(parameter(names.ParameterBackendCheck)).up().expand(goodSecret)).To(Succeed())
		return bytes.Contains(r.log.Contents(), []byte(goodSecret["password"]))
	},
	"secret-in-error": func(r *rig) bool {
		err := r.create(parameter(names.ParameterBackendCheck)).up().expand(wrongSecret)
		r.Expect(status.Code(err)).To(Equal(codes.PermissionDenied))
		return strings.Contains(err.Error(), wrongSecret["password"])
	},
	"delete-noop": func(r *rig) bool {
		v := r.create()
		v.delete()
		return stateOf(r.store, v.id) != nil
	},
	"detach-noop": func(r *rig) bool {
		v := r.create()
		r.Expect(v.attach()).To(Succeed())
		return stateOf(r.store, v.down().id).IsAttachedTo(v.node)
	},
	"create-not-idempotent": func(r *rig) bool {
		named := func(req *csi.CreateVolumeRequest) { req.Name = "claim" }
		first, second := r.create(named), r.create(named)
		r.Expect(stateOf(r.store, second.id).Name).To(Equal("claim"))
		return first.id != second.id
	},
	"format-on-stage": func(r *rig) bool {
		v := r.create().up().write("data")
		r.Expect(v.up().has("data")).To(BeTrue(), "a repeated call is the same stage")
		r.Expect(r.create(v.down().cloned).up().has("data")).To(BeTrue(), "this is the clone's first stage")
		v.node = "b"
		return !v.up().has("data")
	},
	"forget-on-restart": func(r *rig) bool {
		v := r.create().up()
		r.restart()
		r.create().up()
		code := status.Code(v.attach())
		r.Expect(status.Code(v.mount())).To(Equal(code))
		return code == codes.NotFound
	},
	"restore-empty": func(r *rig) bool {
		source := r.create().up().write("data").down()
		_, restored := source.snapshot()
		r.Expect(r.create(source.cloned).up().has("data")).To(BeTrue())
		return !r.create(restored).up().has("data")
	},
	"clone-empty": func(r *rig) bool {
		source := r.create().up().write("data").down()
		_, restored := source.snapshot()
		r.Expect(r.create(restored).up().has("data")).To(BeTrue())
		return !r.create(source.cloned).up().has("data")
	},
	"restore-not-grown": func(r *rig) bool {
		_, restored := r.create().up().write("data").down().snapshot()
		v := r.create(restored, sized(large)).up()
		r.Expect(v.has("data")).To(BeTrue())
		return v.isSmall()
	},
	"snapshot-late": func(r *rig) bool {
		source := r.create().up().write("before").down()
		_, restored := source.snapshot()
		source.up().write("after").down()
		v := r.create(restored).up()
		source.delete()
		r.Expect(v.has("before") && r.create(restored).up().has("before")).To(BeTrue())
		return v.has("after")
	},
	"snapshot-delete-noop": func(r *rig) bool {
		source := r.create()
		id, restored := source.snapshot()
		r.Expect(r.controller.DeleteSnapshot(r.ctx, &csi.DeleteSnapshotRequest{SnapshotId: id})).NotTo(BeNil())
		request := &csi.CreateVolumeRequest{Name: "restored", VolumeCapabilities: []*csi.VolumeCapability{source.capability}}
		restored(request)
		response, err := r.controller.CreateVolume(r.ctx, request)
		if err == nil {
			(&volume{rig: r, id: response.GetVolume().GetVolumeId()}).delete()
		}
		return status.Code(err) != codes.NotFound
	},
	"ignore-topology": func(r *rig) bool {
		in := func(zone string) *csi.Topology { return &csi.Topology{Segments: pairs{names.TopologyKey: zone}} }
		var strayed []bool
		for _, wanted := range [][]*csi.Topology{{in("zone-a")}, {in("zone-b")}, {in("zone-a"), in("zone-b")}, {in("zone-b"), in("zone-a")}} {
			got := r.create(parameter(names.ParameterZonal), func(req *csi.CreateVolumeRequest) {
				req.AccessibilityRequirements = &csi.TopologyRequirement{Requisite: wanted, Preferred: wanted}
			}).created.GetAccessibleTopology()
			r.Expect(got).To(HaveLen(1))
			strayed = append(strayed, got[0].GetSegments()[names.TopologyKey] != wanted[0].GetSegments()[names.TopologyKey])
		}
		r.Expect(strayed).To(HaveEach(strayed[0]))
		return strayed[0]
	},
	"ignore-read-only": func(r *rig) bool {
		byField, byFlag := r.create(), r.create(mountFlag("ro"))
		byField.readOnly = true
		readOnly := byField.up().stats().Flags & unix.ST_RDONLY
		r.Expect(byFlag.up().stats().Flags & unix.ST_RDONLY).To(Equal(readOnly))
		return readOnly == 0
	},
	"share-private": func(r *rig) bool {
		v := r.create(func(req *csi.CreateVolumeRequest) {
			req.Parameters[names.ParameterQuota] = "false"
			req.VolumeCapabilities[0].AccessMode.Mode = csi.VolumeCapability_AccessMode_MULTI_NODE_MULTI_WRITER
		})
		return !v.up().write("data").down().up().has("data")
	},
	"ignore-mount-options": func(r *rig) bool {
		return r.create(mountFlag("noatime")).up().stats().Flags&unix.ST_NOATIME == 0
	},
	"no-target-dir": func(r *rig) bool {
		r.create(raw).up()
		v := r.create()
		r.Expect(v.attach()).To(Succeed())
		err := v.mount()
		r.Expect(os.MkdirAll(v.target(), 0o700)).To(Succeed())
		r.Expect(v.mount()).To(Succeed())
		return err != nil
	},
	"stats-frozen": func(r *rig) bool {
		v := r.create().up()
		usage := func() string {
			response, err := r.nodes[v.node].NodeGetVolumeStats(r.ctx, &csi.NodeGetVolumeStatsRequest{VolumeId: v.id, VolumePath: v.target()})
			r.Expect(err).NotTo(HaveOccurred())
			return response.String()
		}
		before := usage()
		v.write("data")
		return usage() == before
	},
}

func TestEachFaultShowsAndCleanUpFinishes(t *testing.T) {
	for name := range probes {
		NewWithT(t).Expect(Check(name)).To(Succeed())
	}
	// `make faults` shows them all in a cluster. Those with a probe are checked here too.
	for _, fault := range slices.DeleteFunc(All(), func(fault Fault) bool { return probes[fault.Name] == nil }) {
		for _, injected := range []string{"", fault.Name} {
			t.Run(fault.Name+"/"+cmp.Or(injected, "sound"), func(t *testing.T) {
				r := newRig(t, injected)
				r.Expect(probes[fault.Name](r)).To(Equal(injected != ""))
				for _, v := range r.volumes {
					v.down().delete()
				}
				if injected != "delete-noop" {
					r.Expect(r.store.IDs()).To(BeEmpty())
				}
			})
		}
	}
}
