package target

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/config/driverconfig"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/kube/space"
	"github.com/claimcheck/claimcheck/internal/node"
	"github.com/claimcheck/claimcheck/internal/versions"
)

const snapshotGroup = "snapshot.storage.k8s.io"

// survey is what a cluster says about itself and its storage.
type survey struct {
	release string
	version versions.Version
	// description is nil unless claimcheck made the cluster.
	description *kube.Description
	// usable are the nodes that take the specs' pods.
	usable                      []corev1.Node
	all                         node.List
	classes                     []storagev1.StorageClass
	drivers                     []storagev1.CSIDriver
	csiNodes                    []storagev1.CSINode
	snapshotClasses             []snapshotClass
	groupClasses                []snapshotClass
	attributesClasses           []storagev1.VolumeAttributesClass
	hasSnapshotAPI, hasGroupAPI bool
	// pods are all of the cluster's, if the user may list them.
	pods []corev1.Pod
	// Only a run asks for these.
	forbidden []capability.Need
	inReach   bool
	tap       tapSurvey
}

type snapshotClass struct {
	metav1.ObjectMeta `json:"metadata"`
	Driver            string            `json:"driver"`
	Parameters        map[string]string `json:"parameters"`
}

func list[T corev1.Node | storagev1.StorageClass | storagev1.CSIDriver | storagev1.CSINode | storagev1.VolumeAttributesClass | snapshotClass](
	ctx context.Context, client *kube.Client, path string, into *[]T) error {
	result := client.Discovery().RESTClient().Get().AbsPath(path).SetHeader("Accept", "application/json").Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	raw, _ := result.Raw()
	return json.Unmarshal(raw, &struct{ Items *[]T }{into})
}

// optional is for a kind that a cluster may lack, or that its user may not list.
func optional(err error) error {
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

func takeSurvey(ctx context.Context, client *kube.Client, workload driverconfig.Workload) (s survey, err error) {
	if s.release, err = client.Release(ctx); err != nil {
		return s, err
	}
	if s.version, err = versions.OfRelease(s.release); err != nil {
		return s, err
	}
	const storage = "/apis/storage.k8s.io/"
	driversAPI := "v1"
	if !s.version.Has(versions.CSIDriverV1) {
		driversAPI = "v1beta1"
	}
	snapshotsErr := list(ctx, client, "/apis/"+snapshotGroup+"/v1/volumesnapshotclasses", &s.snapshotClasses)
	groupsErr := list(ctx, client, "/apis/group"+snapshotGroup+"/v1/volumegroupsnapshotclasses", &s.groupClasses)
	s.hasSnapshotAPI, s.hasGroupAPI = snapshotsErr == nil, groupsErr == nil
	var nodes []corev1.Node
	s.description, err = client.Description(ctx)
	err = errors.Join(err, optional(snapshotsErr), optional(groupsErr),
		optional(list(ctx, client, storage+"v1/volumeattributesclasses", &s.attributesClasses)),
		list(ctx, client, "/api/v1/nodes", &nodes),
		list(ctx, client, storage+"v1/storageclasses", &s.classes),
		list(ctx, client, storage+driversAPI+"/csidrivers", &s.drivers),
		list(ctx, client, storage+"v1/csinodes", &s.csiNodes))
	for _, object := range nodes {
		usable := kube.TakesPods(object, workload.Tolerations.Value...) && labels.SelectorFromSet(workload.NodeSelector).Matches(labels.Set(object.Labels))
		if s.all = append(s.all, node.Of(object, usable)); usable {
			s.usable = append(s.usable, object)
		}
	}
	// From the API server's cache, which is far cheaper in a large cluster.
	if pods, err := client.CoreV1().Pods("").List(ctx, metav1.ListOptions{ResourceVersion: "0"}); err == nil {
		s.pods = pods.Items
	}
	return s, err
}

// registration lists the usable nodes on which a driver is registered, and its topology keys.
func (s survey) registration(driver string) (nodes, topologyKeys []string) {
	for _, object := range s.usable {
		if registered := s.driverOn(object.Name, driver); registered != nil {
			nodes, topologyKeys = append(nodes, object.Name), registered.TopologyKeys
		}
	}
	return nodes, topologyKeys
}

func (s survey) driverOn(nodeName, driver string) *storagev1.CSINodeDriver {
	for _, csiNode := range s.csiNodes {
		for _, registered := range csiNode.Spec.Drivers {
			if csiNode.Name == nodeName && registered.Name == driver {
				return &registered
			}
		}
	}
	return nil
}

func (s survey) csiDriver(name string) *storagev1.CSIDriver {
	if i := slices.IndexFunc(s.drivers, func(driver storagev1.CSIDriver) bool { return driver.Name == name }); i >= 0 {
		return &s.drivers[i]
	}
	return nil
}

func (s survey) snapshotClass(name, driver string) *snapshotClass {
	return findClass(s.snapshotClasses, name, driver)
}

// findClass finds the one of that name, or with no name the driver's first.
func findClass(classes []snapshotClass, name, driver string) *snapshotClass {
	for _, class := range classes {
		if class.Name == name || name == "" && class.Driver == driver && space.Owner(&class) == "" {
			return &class
		}
	}
	return nil
}
