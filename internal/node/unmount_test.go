package node

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestOnlyARepeatOfAFinishedUnmountIsTheKubeletsFault(t *testing.T) {
	const (
		staged   = `I0101 "MountVolume.MountDevice succeeded for volume \"pv-a\" (UniqueName: \"x\") pod \"a\"" pod="default/a"` + "\n"
		unstaged = `I0101 UnmountDevice succeeded for volume "pv-a" (UniqueName: "x") on node "worker"` + "\n"
		failed   = `E0101 Error: UnmountDevice failed for volume "pv-a" (UniqueName: "x") on node "worker" : `
		noRecord = failed + `persistentvolumes "4e76" is forbidden: no relationship found between node 'worker' and this object` + "\n"
		refused  = failed + "rpc error: code = Internal desc = busy\n"
	)
	g := NewWithT(t)
	g.Expect(stuckUnmounts(staged + unstaged + noRecord + noRecord)).To(ConsistOf("pv-a"))
	for why, log := range map[string]string{
		"the driver refuses":                     staged + unstaged + refused,
		"the record went before the volume did":  staged + unstaged + staged + noRecord,
		"the volume has been staged again since": staged + unstaged + noRecord + staged,
		"a later try has succeeded":              staged + unstaged + noRecord + unstaged,
	} {
		g.Expect(stuckUnmounts(log)).To(BeEmpty(), why)
	}
}
