package space

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/sys/presence"
)

// Found is a space in a cluster.
type Found struct {
	*Space
	// State is presence.Unmarked for a space of another machine. Silent then says how long ago its run was last heard.
	State  presence.State
	Silent time.Duration
	heard  time.Time
}

// Find lists the spaces in a cluster, and what is left of those whose namespace has gone.
func Find(ctx context.Context, client *kube.Client) ([]Found, error) {
	// Namespaces come last here and first in a space's life, so a new space is never taken for one that has lost its own.
	marked := metav1.ListOptions{LabelSelector: ownerLabel}
	classes, classesErr := client.StorageV1().StorageClasses().List(ctx, marked)
	snapshotClasses, snapshotsErr := snapshotClasses(ctx, client, marked)
	volumes, volumesErr := client.CoreV1().PersistentVolumes().List(ctx, marked)
	groups, groupsErr := groupClasses(ctx, client, marked)
	others, othersErr := listExtras(ctx, client, marked)
	namespaces, namespacesErr := client.CoreV1().Namespaces().List(ctx, marked)
	if err := errors.Join(classesErr, snapshotsErr, volumesErr, groupsErr, othersErr, namespacesErr); err != nil {
		return nil, err
	}
	byName := map[string]Found{}
	for _, name := range slices.Concat(owners(classes.Items), owners(snapshotClasses), owners(groups), owners(others.attributes), owners(others.priorities),
		owners(slices.DeleteFunc(volumes.Items, func(volume corev1.PersistentVolume) bool { return takenOver(&volume) }))) {
		byName[name] = Found{Space: &Space{Name: name, client: client}, State: presence.Dead}
	}
	now := sync.OnceValues(func() (time.Time, error) { return clusterTime(ctx, client) })
	for _, namespace := range namespaces.Items {
		if Owner(&namespace) != namespace.Name {
			continue
		}
		found := Found{Space: &Space{Name: namespace.Name, UID: namespace.UID, client: client}, heard: lastHeard(&namespace)}
		if found.State = presence.Of(found.markPath()); found.State == presence.Unmarked {
			at, err := now()
			if err != nil {
				return nil, err
			}
			found.Silent = max(at.Sub(found.heard), 0)
		}
		byName[found.Name] = found
	}
	delete(byName, "")
	return slices.SortedFunc(maps.Values(byName), func(a, b Found) int { return strings.Compare(a.Name, b.Name) }), nil
}

func owners[T any, P pointerTo[T]](objects []T) (names []string) {
	for i := range objects {
		names = append(names, Owner(P(&objects[i])))
	}
	return names
}

// Unproven describes the volumes and snapshot contents that look like a space's, and cannot be shown to be one of these spaces'.
func Unproven(ctx context.Context, client *kube.Client, spaces []Found) (lines []string, err error) {
	spaceNamed := func(name string) *Space {
		if i := slices.IndexFunc(spaces, func(found Found) bool { return found.Name == name }); i >= 0 {
			return spaces[i].Space
		}
		return &Space{Name: name, client: client}
	}
	all, err := client.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	volumes, volumesErr := keep(ctx, all.Items, func(ctx context.Context, volume *corev1.PersistentVolume) (bool, error) {
		claim := volume.Spec.ClaimRef
		if claim == nil || !strings.HasPrefix(claim.Namespace, namePrefix) || !namedFor(claim.Namespace, volume) {
			return takenOver(volume), nil
		}
		owned, err := spaceNamed(claim.Namespace).owns(ctx, volume)
		return !owned, err
	})
	contents, err := allContents(ctx, client)
	contents, contentsErr := keep(ctx, contents, func(ctx context.Context, content *snapshotv1.VolumeSnapshotContent) (bool, error) {
		name := content.Spec.VolumeSnapshotRef.Namespace
		if !strings.HasPrefix(name, namePrefix) || !contentNamedFor(name, content) {
			return false, nil
		}
		owned, err := spaceNamed(name).ownsContent(ctx, content)
		return !owned, err
	})
	return slices.Concat(describe(volumes), describe(contents)), errors.Join(volumesErr, err, contentsErr)
}

// Inventory describes what the space holds, a line for each object.
func (s *Space) Inventory(ctx context.Context) ([]string, error) {
	pods, podsErr := s.client.CoreV1().Pods(s.Name).List(ctx, s.Owned())
	claims, claimsErr := s.client.CoreV1().PersistentVolumeClaims(s.Name).List(ctx, s.Owned())
	classes, classesErr := s.client.StorageV1().StorageClasses().List(ctx, s.Owned())
	volumes, volumesErr := s.Volumes(ctx)
	sets, setsErr := s.client.AppsV1().StatefulSets(s.Name).List(ctx, s.Owned())
	snapshots, snapshotsErr := s.snapshotInventory(ctx)
	groups, groupsErr := groupClasses(ctx, s.client, s.Owned())
	others, othersErr := listExtras(ctx, s.client, s.Owned())
	if err := errors.Join(podsErr, claimsErr, classesErr, volumesErr, setsErr, snapshotsErr, groupsErr, othersErr); err != nil {
		return nil, err
	}
	lines := slices.Concat(describe(sets.Items), describe(pods.Items), describe(claims.Items), describe(volumes), describe(classes.Items), snapshots,
		describe(groups), describe(others.attributes), describe(others.priorities))
	for _, volume := range volumes {
		if OnTrial(&volume) {
			lines = append(lines, KeptStorage(&volume))
		}
	}
	return lines, nil
}

func (s *Space) snapshotInventory(ctx context.Context) ([]string, error) {
	classes, err := s.SnapshotClasses(ctx)
	if err != nil || len(classes) == 0 {
		return nil, err
	}
	snapshots, snapshotsErr := s.client.Snapshots.VolumeSnapshots(s.Name).List(ctx, s.Owned())
	contents, contentsErr := s.SnapshotContents(ctx)
	if err := errors.Join(snapshotsErr, contentsErr); err != nil {
		return nil, err
	}
	return slices.Concat(describe(snapshots.Items), describe(contents), describe(classes)), nil
}

func describe[T any, P pointerTo[T]](objects []T) []string {
	var lines []string
	for i := range objects {
		lines = append(lines, kube.Summarize(P(&objects[i])))
	}
	return lines
}
