//go:build linux

package fault

import (
	"maps"
	"slices"
	"sync"

	"github.com/container-storage-interface/spec/lib/go/csi"
	. "github.com/onsi/gomega"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func init() { maps.Copy(probes, callProbes) }

func sameName(req *csi.CreateVolumeRequest) { req.Name = "claim" }

var callProbes = map[string]func(*rig) bool{
	"delete-again-fails": func(r *rig) bool {
		v := r.create()
		v.delete()
		_, err := r.controller.DeleteVolume(r.ctx, &csi.DeleteVolumeRequest{VolumeId: v.id})
		r.volumes = nil
		v.delete()
		return status.Code(err) == codes.NotFound
	},
	"unpublish-again-fails": func(r *rig) bool {
		v := r.create().up().down()
		_, err := r.nodes[v.node].NodeUnpublishVolume(r.ctx, &csi.NodeUnpublishVolumeRequest{VolumeId: v.id, TargetPath: v.target()})
		return err != nil
	},
	"create-races": func(r *rig) bool {
		var ids [2]string
		var both sync.WaitGroup
		request := &csi.CreateVolumeRequest{Name: "twins", VolumeCapabilities: []*csi.VolumeCapability{r.create().capability}}
		for i := range ids {
			both.Go(func() {
				response, _ := r.controller.CreateVolume(r.ctx, request)
				ids[i] = response.GetVolume().GetVolumeId()
			})
		}
		both.Wait()
		made := slices.DeleteFunc(slices.Compact(ids[:]), func(id string) bool { return id == "" })
		for _, id := range made {
			(&volume{rig: r, id: id}).delete()
		}
		return len(made) == 2
	},
	"names-in-memory": func(r *rig) bool {
		first := r.create(sameName)
		r.Expect(r.create(sameName).id).To(Equal(first.id))
		r.volumes = r.volumes[:1]
		r.restart()
		if r.create(sameName).id != first.id {
			return true
		}
		r.volumes = r.volumes[:1]
		return false
	},
	"empty-promise": func(r *rig) bool {
		advertised, err := r.controller.ControllerGetCapabilities(r.ctx, &csi.ControllerGetCapabilitiesRequest{})
		r.Expect(err).To(Succeed())
		_, err = r.controller.ControllerGetVolume(r.ctx, &csi.ControllerGetVolumeRequest{})
		return status.Code(err) == codes.Unimplemented && slices.ContainsFunc(advertised.GetCapabilities(), func(c *csi.ControllerServiceCapability) bool {
			return c.GetRpc().GetType() == csi.ControllerServiceCapability_RPC_GET_VOLUME
		})
	},
	"delete-without-id": func(r *rig) bool {
		_, err := r.controller.DeleteVolume(r.ctx, &csi.DeleteVolumeRequest{})
		return err == nil
	},
}
