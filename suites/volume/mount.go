package volume

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/agent/nfs"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

var _ = Spec("volume/executes", "A program on the volume runs",
	AnyDriver.Needs(capability.Exec).RestsOn("Kubernetes promises a mount with the class's options, and this class does not ask for noexec."),
	func(ctx SpecContext, t *Target) {
		pod := t.RunPod(ctx, inside.Claim(ctx, t, t.Class(ctx, ClassOptions{}), ClaimOptions{}))
		By("putting a script and a binary on the volume, and running them")
		pod.Shell(ctx, `printf '#!/bin/sh\n./echo "$1" ran\n' >script; cp /bin/busybox echo; chmod 755 script echo`)
		printed, err := pod.TryShell(ctx, `./script both`)
		if err != nil {
			Fail(fmt.Sprintf("A program on the volume should run, and does not. The mount has the options %s.\n%v", strings.Join(pod.Mount(ctx).Options, ","), err))
		}
		Expect(printed).To(Equal("both ran"))
		t.Observe("a script and a binary on the volume run")
	})

var _ = Spec("volume/size", "The claim's capacity is at least its request, and the pod can use that much",
	AnyDriver.RestsOn("CSI promises a volume of at least the required size, and of the capacity that the driver reports."),
	func(ctx SpecContext, t *Target) {
		// No whole number of MiB, so that a driver which rounds down shows.
		asked := t.Size(resource.MustParse("1900M"))
		By("claiming " + asked.String())
		claim := t.Claim(ctx, t.Class(ctx, ClassOptions{}), asked)
		pod := t.RunPod(ctx, claim)
		volume := claim.Volume(ctx)
		Expect(Now(ctx, claim.Get)).To(HaveCapacity(volume.Capacity))
		t.Record("Capacity of a claim for "+asked.String(), volume.Capacity.String())

		By("using the room")
		pod.ExpectUsable(ctx, asked, volume.Capacity)
		t.Observe("the volume has at least the size that was asked for")
	})

// isOfType allows for nfs4 in place of nfs, and for claimcheck's own NFS client.
func isOfType(mounted, wanted string) bool {
	return mounted == wanted || mounted == "fuse."+wanted || wanted == "nfs" && (mounted == "nfs4" || mounted == nfs.FUSEType) || wanted == "smb" && mounted == "cifs"
}

var _ = Spec("volume/filesystem-types", "Each filesystem that the driver claims is what gets mounted",
	AnyDriver.Needs(CSIDriver, capability.FilesystemTypes).Slow().RestsOn("CSI promises that a driver mounts the filesystem that a capability names, or refuses it."),
	func(ctx SpecContext, t *Target) {
		wanted, claimed := inside.Cluster(ctx).Config.Filesystems, t.Offers(capability.FilesystemTypes)
		if len(wanted) == 0 {
			if wanted = []string{"ext4", "xfs"}; t.Offers(capability.ReferenceDriver) {
				wanted = append(wanted, "ext3")
			}
		}
		var chosen []string
		for _, kind := range wanted {
			By("mounting " + kind + ", and reading it in a second pod")
			outcome := "refused"
			t.Try(capability.FilesystemTypes, func() {
				claim := inside.Claim(ctx, t, t.Class(ctx, ClassOptions{Change: func(class *storagev1.StorageClass) {
					// The provisioner refuses a class that has the older spelling too.
					maps.DeleteFunc(class.Parameters, func(key, _ string) bool { return strings.EqualFold(key, "fstype") })
					class.Parameters[kube.FilesystemParameter] = kind
				}}), ClaimOptions{})
				pod := t.RunPod(ctx, claim)
				mount := pod.Mount(ctx)
				if !claimed && !mount.WholeDevice {
					outcome = "ignored, since a volume is a folder or a share"
					return
				}
				if !isOfType(mount.Filesystem, kind) {
					Fail(fmt.Sprintf("The class asks for %s, and the pod has %s.", kind, mount.Filesystem))
				}
				tree := pod.WriteTree(ctx)
				inside.Leave(ctx, t, pod, claim.Volume(ctx))
				t.RunPod(ctx, claim).ExpectTree(ctx, tree, "a volume with "+kind+" should keep its data")
				outcome, chosen = "mounted", append(chosen, kind)
			})
			t.Record("Filesystem "+kind, outcome)
		}
		if len(chosen) == 0 {
			t.Lacks(capability.FilesystemTypes, "a class could choose neither "+strings.Join(wanted, " nor "))
		}
		t.Observe("each filesystem that the driver takes is mounted, and keeps its data")
	})

// alwaysShown are the options that the kernel lists for any filesystem that has them. A filesystem lists its own as it pleases.
var alwaysShown = []string{"noatime", "nodiratime", "nodev", "nosuid", "noexec", "sync", "dirsync", "lazytime", "nosymfollow", "ro"}

var _ = Spec("volume/mount-options", "Each mount option that the driver claims is on the mount",
	AnyDriver.Needs(capability.MountOptions).RestsOn("Kubernetes promises that a volume is mounted with its class's mount options, which CSI hands to the driver."),
	func(ctx SpecContext, t *Target) {
		options := inside.Cluster(ctx).Config.Options
		if len(options) == 0 {
			if options = []string{"noatime"}; t.Offers(capability.ReferenceDriver) {
				options = append(options, "dirsync", "discard")
			}
		}
		By("mounting with " + strings.Join(options, ", "))
		var claim *Claim
		var pod *Pod
		t.Needing(capability.MountOptions, func() {
			claim = inside.Claim(ctx, t, t.Class(ctx, ClassOptions{MountOptions: options}), ClaimOptions{})
			pod = t.RunPod(ctx, claim)
		})
		Expect(Now(ctx, claim.Volume(ctx).Get).Spec.MountOptions).To(ContainElements(options), "the volume should have its class's mount options")
		mount := pod.Mount(ctx)
		for _, option := range options {
			name, _, _ := strings.Cut(option, "=")
			switch {
			case slices.Contains(mount.Options, option):
				t.Record("Mount option "+name, "on the mount")
			case !slices.Contains(alwaysShown, option):
				t.Record("Mount option "+name, "accepted")
				t.Remark("the filesystem does not list " + name + ", so only its acceptance was seen")
			case t.Tries(capability.MountOptions):
				t.Lacks(capability.MountOptions, "the mount lacks "+option)
			default:
				Fail(fmt.Sprintf("The class asks for %s, and the mount has only %s.", option, strings.Join(mount.Options, ",")))
			}
		}
		t.Observe("the class's mount options are on the mount")
	})
