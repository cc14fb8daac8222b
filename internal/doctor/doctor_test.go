package doctor

import (
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/engine"
)

func TestTheKernelIsJudgedByItsFeaturesAndModules(t *testing.T) {
	g := NewWithT(t)
	root := fstest.MapFS{"proc/sys/kernel/osrelease": {Data: []byte("6.1\n")}}
	g.Expect(examineKernel(root, "6.1")).To(HaveEach(HaveField("Level", Not(Equal(OK)))))
	g.Expect(examineKernel(root, "6.6-linuxkit")).To(ConsistOf(HaveField("Text", ContainSubstring("not examined"))))

	root["dev/loop-control"] = &fstest.MapFile{}
	root["proc/filesystems"] = &fstest.MapFile{Data: []byte("\txfs\n")}
	root["lib/modules/6.1/modules.dep"] = &fstest.MapFile{Data: []byte("kernel/fs/nfs/nfsv4.ko.zst:")}
	root["proc/sys/fs/inotify/max_user_instances"] = &fstest.MapFile{Data: []byte("1024\n")}
	g.Expect(examineKernel(root, "6.1")).To(HaveEach(HaveField("Level", OK)))
}

func TestARootlessEngineIsAProblem(t *testing.T) {
	NewWithT(t).Expect(examineEngine(engine.Info{SecurityOptions: []string{"name=rootless"}, NCPU: 1})).To(
		HaveExactElements(HaveField("Level", Problem), HaveField("Level", Warning)))
}
