package ops

import (
	"context"
	"fmt"
	"slices"

	groupv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumegroupsnapshot/v1"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/kube/space"
)

// Group is one VolumeGroupSnapshot.
type Group struct {
	Name    string
	uid     types.UID
	w       *Workspace
	sources []*Claim
}

// GroupClass creates a class for group snapshots of the driver's volumes, and returns its name.
func (w *Workspace) GroupClass(ctx context.Context, isDefault bool) (string, error) {
	class := &groupv1.VolumeGroupSnapshotClass{ObjectMeta: w.Space.Meta(w.GlobalName()),
		Driver: w.Cluster.Class.Provisioner, Parameters: w.Cluster.GroupParameters, DeletionPolicy: snapshotv1.VolumeSnapshotContentDelete}
	if isDefault {
		class.Annotations = map[string]string{kube.DefaultGroupClass: "true"}
	}
	_, err := w.Client.Groups.VolumeGroupSnapshotClasses().Create(uninterrupted(ctx), class, metav1.CreateOptions{})
	return class.Name, while(err, "creating the spec's group snapshot class")
}

// StartGroup asks for a snapshot of bound claims at one moment. With no class, it gets the default one.
func (w *Workspace) StartGroup(ctx context.Context, class string, sources ...*Claim) (*Group, error) {
	name := w.LocalName("group")
	label := "claimcheck.io/" + name
	for _, source := range sources {
		if err := source.patch(ctx, fmt.Sprintf(`"labels":{%q:"member"}`, label), ""); err != nil {
			return nil, while(err, "labelling claim "+source.Name)
		}
	}
	manifest := &groupv1.VolumeGroupSnapshot{ObjectMeta: w.Space.Meta(name)}
	if manifest.Spec.Source.Selector = (&metav1.LabelSelector{MatchLabels: map[string]string{label: "member"}}); class != "" {
		manifest.Spec.VolumeGroupSnapshotClassName = &class
	}
	created, err := w.Client.Groups.VolumeGroupSnapshots(w.Space.Name).Create(ctx, manifest, metav1.CreateOptions{})
	if err != nil {
		return nil, while(err, "creating group snapshot "+name)
	}
	return &Group{Name: name, uid: created.UID, w: w, sources: sources}, w.record(ctx, created)
}

// Get reads the group snapshot.
func (g *Group) Get(ctx context.Context) (*groupv1.VolumeGroupSnapshot, error) {
	return g.w.Client.Groups.VolumeGroupSnapshots(g.w.Space.Name).Get(ctx, g.Name, metav1.GetOptions{})
}

// Members waits until the group is ready, and returns its snapshots in the order of their claims.
func (g *Group) Members(ctx context.Context) (members []*Snapshot, err error) {
	if _, err := awaitStartup(ctx, g.w, g.Get, goal[*groupv1.VolumeGroupSnapshot]{wanted: "group snapshot " + g.Name + " to be ready", promise: promiseGroup,
		holds: func(group *groupv1.VolumeGroupSnapshot) bool {
			return group.Status != nil && group.Status.ReadyToUse != nil && *group.Status.ReadyToUse
		}}); err != nil {
		return nil, err
	}
	// The controller makes the members before it calls the group ready.
	all, err := g.w.Snapshots().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, while(err, "listing the snapshots")
	}
	for _, source := range g.sources {
		i := slices.IndexFunc(all.Items, func(snapshot snapshotv1.VolumeSnapshot) bool {
			claim := snapshot.Spec.Source.PersistentVolumeClaimName
			return claim != nil && *claim == source.Name && slices.ContainsFunc(snapshot.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == g.uid })
		})
		if i < 0 {
			return nil, Unmet{Promise: promiseGroup, Awaited: "a snapshot of claim " + source.Name + " in the group", LastSeen: "none", Ending: "The group is ready all the same."}
		}
		volume, err := source.Volume(ctx)
		if err != nil {
			return nil, err
		}
		member := &Snapshot{Name: all.Items[i].Name, uid: all.Items[i].UID, w: g.w, sourceSize: *volume.Spec.Capacity.Storage()}
		if err := member.AwaitReady(ctx); err != nil {
			return nil, err
		}
		members = append(members, member)
	}
	return members, nil
}

// Delete deletes the group snapshot and waits until it has gone.
func (g *Group) Delete(ctx context.Context) error {
	if err := g.w.Client.Groups.VolumeGroupSnapshots(g.w.Space.Name).Delete(ctx, g.Name, space.Exactly(g.uid)); err != nil {
		return while(err, "deleting group snapshot "+g.Name)
	}
	return awaitGone(ctx, g.w, g.uid, g.Get)
}
