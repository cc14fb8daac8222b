// Package fsgroup holds the specs on how a volume gets a pod's fsGroup.
package fsgroup

import (
	"fmt"
	"slices"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/agent/nfs"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const (
	policies = Feature(versions.FSGroupPolicies)
	// Every pod is in strayGroup too, and so may give a file to it.
	firstGroup, secondGroup, strayGroup = 1000, 2000, 3000
	firstUser, secondUser               = 1001, 2001
)

// as gives a pod a user whose own group is not the fsGroup.
func as(user, group int64, policy corev1.PodFSGroupChangePolicy) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		security := pod.Spec.SecurityContext
		security.RunAsUser, security.RunAsGroup, security.FSGroup = &user, &user, &group
		security.SupplementalGroups, security.FSGroupChangePolicy = []int64{strayGroup}, &policy
		pod.Spec.Containers[0].SecurityContext.Capabilities.Add = nil
	}
}

// kubeletApplies is the documented rule by which a kubelet gives a CSI volume the pod's group.
func kubeletApplies(policy storagev1.FSGroupPolicy, volume *corev1.PersistentVolume) bool {
	if source := volume.Spec.CSI; source == nil || policy == storagev1.NoneFSGroupPolicy {
		return false
	} else if policy == storagev1.FileFSGroupPolicy {
		return true
	}
	return volume.Spec.CSI.FSType != "" && slices.Contains(volume.Spec.AccessModes, corev1.ReadWriteOnce)
}

func groupOf(ctx SpecContext, pod *Pod, path string) string {
	GinkgoHelper()
	return pod.Shell(ctx, `stat -c %g "$1"`, path)
}

func expectGroup(ctx SpecContext, pod *Pod, group int, should string, paths ...string) {
	GinkgoHelper()
	for _, path := range paths {
		if has := groupOf(ctx, pod, path); has != strconv.Itoa(group) {
			Fail(fmt.Sprintf("%s, and %q has the group %s, not %d.", should, path, has, group))
		}
	}
}

// start leaves two files that only their owner may use, of which the inner one has the stray group if that can be given.
func start(ctx SpecContext, t *Target, policy corev1.PodFSGroupChangePolicy) (claim *Claim, pod *Pod, strayed bool) {
	GinkgoHelper()
	By("writing as a user who has only the fsGroup in common with the volume")
	claim = inside.Claim(ctx, t, t.Class(ctx, ClassOptions{}), ClaimOptions{})
	pod = t.RunPodWith(ctx, PodOptions{Claim: claim, Change: as(firstUser, firstGroup, policy)})
	promised := t.Offers(capability.FSGroup) || kubeletApplies(inside.Cluster(ctx).FSGroupPolicy, Now(ctx, claim.Volume(ctx).Get))
	if !promised && groupOf(ctx, pod, ".") != strconv.Itoa(firstGroup) {
		t.Lacks(capability.FSGroup, "the volume does not get the pod's group, and no CSIDriver's policy says that it should")
	}
	expectGroup(ctx, pod, firstGroup, "The volume should get the pod's fsGroup", ".")
	if pod.Mount(ctx).Filesystem == nfs.FUSEType {
		t.Unsupported("needs the kernel's NFS client, since claimcheck's stand-in for it cannot see a pod's groups from within the driver's pod; give --vm cgroup-v2")
	}
	pod.Shell(ctx, `mkdir folder; echo one >top; echo two >folder/inner; chmod 600 top folder/inner`)
	expectGroup(ctx, pod, firstGroup, "New files should get the pod's fsGroup", "top", "folder/inner")
	if !t.Offers(capability.MountGroup) {
		_, _ = pod.TryShell(ctx, `chgrp "$1" folder/inner`, strconv.Itoa(strayGroup))
	}
	return claim, pod, groupOf(ctx, pod, "folder/inner") == strconv.Itoa(strayGroup)
}

// next stages the volume anew, since a driver may set the group only then.
func next(ctx SpecContext, t *Target, claim *Claim, last *Pod, change func(*corev1.Pod)) *Pod {
	GinkgoHelper()
	inside.Leave(ctx, t, last, claim.Volume(ctx))
	return t.RunPodWith(ctx, PodOptions{Claim: claim, Node: last.Node, Change: change})
}

var _ = Spec("fsgroup/always", "A pod whose fsGroup is not its own group can write, and existing files get that group, again after it changes",
	AnyDriver.Needs(capability.FSGroup).Slow().RestsOn("Kubernetes promises that a pod can use all of a volume through its fsGroup, which CSI passes to a driver that sets it itself."),
	func(ctx SpecContext, t *Target) {
		claim, pod, strayed := start(ctx, t, corev1.FSGroupChangeAlways)
		if strayed {
			By("mounting with the same fsGroup, after a file has strayed from it")
			pod = next(ctx, t, claim, pod, as(firstUser, firstGroup, corev1.FSGroupChangeAlways))
			expectGroup(ctx, pod, firstGroup, "Every file should get the fsGroup again", "folder/inner")
		} else {
			t.Remark("a file cannot be given another group, so none was seen to be changed back")
		}

		By("writing to the same files as another user, with another fsGroup")
		pod = next(ctx, t, claim, pod, as(secondUser, secondGroup, corev1.FSGroupChangeAlways))
		expectGroup(ctx, pod, secondGroup, "Existing files should get the new fsGroup", ".", "top", "folder/inner")
		Expect(pod.Shell(ctx, `echo three >>folder/inner; cat top folder/inner`)).To(Equal("one\ntwo\nthree"))
		t.Observe("every file gets each pod's fsGroup")
	})

var _ = Spec("fsgroup/on-root-mismatch", "With OnRootMismatch, files are left alone when the root already matches, and changed when it does not",
	AnyDriver.Needs(capability.FSGroup).Follows(policies).Slow().See("https://github.com/kubernetes/enhancements/issues/695").
		RestsOn("Kubernetes promises that OnRootMismatch leaves the files alone while the volume's root keeps its group and mode."),
	func(ctx SpecContext, t *Target) {
		claim, pod, strayed := start(ctx, t, corev1.FSGroupChangeOnRootMismatch)
		if !strayed {
			t.Unsupported("needs files whose groups can differ, and a driver that leaves fsGroup to the kubelet")
		}

		By("mounting with the same fsGroup, after a file has strayed from it")
		pod = next(ctx, t, claim, pod, as(firstUser, firstGroup, corev1.FSGroupChangeOnRootMismatch))
		if !t.Has(policies) {
			expectGroup(ctx, pod, firstGroup, "This version should change every file", "folder/inner")
			t.Observe("the policy is dropped, and every file is changed at each mount")
			return
		}
		expectGroup(ctx, pod, strayGroup, "The files should be left alone", "folder/inner")

		By("mounting with another")
		pod = next(ctx, t, claim, pod, as(secondUser, secondGroup, corev1.FSGroupChangeOnRootMismatch))
		expectGroup(ctx, pod, secondGroup, "Existing files should get the new fsGroup", ".", "top", "folder/inner")
		t.Observe("files are changed only when the volume's root does not match")
	})
