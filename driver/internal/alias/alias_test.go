package alias

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestEveryFormOfAHandleNamesTheSameVolume(t *testing.T) {
	const digits = "0123456789abcdef01234567"
	g, id := NewWithT(t), "ref-"+digits
	for _, handle := range []string{
		id, "vol-" + digits, "aws://zone/vol-" + digits, "aws:///vol-" + digits,
		"projects/UNSPECIFIED/zones/UNSPECIFIED/disks/" + id, "projects/p/regions/r/disks/" + id,
	} {
		g.Expect(VolumeID(handle)).To(Equal(id), handle)
	}
	for _, alias := range All() {
		for _, zone := range []string{"", "a"} {
			g.Expect(VolumeID(alias.handle(id, zone))).To(Equal(id), alias.Name)
			g.Expect(NodeName(alias.nodeID("worker", zone))).To(Equal("worker"), alias.Name)
		}
	}
	for _, foreign := range []string{"", "vol-1", "pvc-" + digits, "projects/p/zones/z/disks/a/b"} {
		g.Expect(VolumeID(foreign)).To(Equal(foreign))
	}
}
