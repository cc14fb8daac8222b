package node

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestOnlyTheRootOfADeviceIsAWholeDevice(t *testing.T) {
	g := NewWithT(t)
	mounts, err := ParseMounts("4 0 8:1 /b /whole rw - ext4 /dev/sda1 rw\n1 0 7:1 / /whole ro,noatime - xfs /dev/loop1 rw,discard\n" +
		"2 0 8:1 /a /folder rw shared:1 - ext4 /dev/sda1 rw\n3 0 0:9 / /share rw - nfs4 host:/ rw\n")
	g.Expect(err).NotTo(HaveOccurred())
	for path, whole := range map[string]bool{"/whole": true, "/folder": false, "/share": false, "/absent": false} {
		mount, found := mounts.At(path)
		g.Expect(mount.IsWholeDevice()).To(Equal(whole), path)
		g.Expect(found).To(Equal(path != "/absent"), path)
	}
	g.Expect(mounts[1].Options).To(ContainElements("ro", "noatime", "discard"))
}
