package ops

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/sys/redact"
	"github.com/claimcheck/claimcheck/internal/target"
)

// ClassOptions says how a class differs from the target's.
type ClassOptions struct {
	// Retain chooses that reclaim policy over Delete.
	Retain       bool
	MountOptions []string
	// Secrets names the Secret for each use, such as node-stage. Without one for node-expand, the class names none for that.
	Secrets map[string]corev1.SecretReference
	// Parameters are added to the class's own.
	Parameters map[string]string
	// Change has the last word on the class.
	Change func(*storagev1.StorageClass)
}

// Class creates a copy of the target's class for this workspace alone, and returns its name.
// Until the class has been tried, a copy that deletes its volumes is refused.
func (w *Workspace) Class(ctx context.Context, options ClassOptions) (string, error) {
	original := w.Cluster.Class
	if !w.Cluster.ClassTried && !options.Retain {
		return "", Stopped("the class " + original.Name + " has not been shown to give each claim a volume of its own, so none may be deleted")
	}
	class := original.DeepCopy()
	class.ObjectMeta = w.Space.Meta(w.GlobalName())
	class.Annotations = original.Annotations
	class.MountOptions = append(class.MountOptions, options.MountOptions...)
	class.AllowVolumeExpansion = new(w.Cluster.Offers(capability.Expansion) || w.Cluster.Offers(capability.OfflineExpansion))
	class.ReclaimPolicy = new(corev1.PersistentVolumeReclaimDelete)
	if options.Retain {
		class.ReclaimPolicy = new(corev1.PersistentVolumeReclaimRetain)
	}
	class.Parameters = labels.Merge(class.Parameters, options.Parameters)
	name, namespace := target.SecretParameters("node-expand")
	delete(class.Parameters, name)
	delete(class.Parameters, namespace)
	for use, secret := range options.Secrets {
		if name, namespace := target.SecretParameters(use); secret.Name != "" {
			class.Parameters[name], class.Parameters[namespace] = secret.Name, secret.Namespace
		}
	}
	if options.Change != nil {
		options.Change(class)
	}
	redact.LearnClass(class)
	w.UsedDriver = w.UsedDriver || class.Provisioner == original.Provisioner
	w.bindsLate[class.Name] = kube.BindsLate(class)
	_, err := w.Client.StorageV1().StorageClasses().Create(uninterrupted(ctx), class, metav1.CreateOptions{})
	return class.Name, while(err, "creating the spec's storage class")
}

// AttributesClass creates a VolumeAttributesClass of the driver for this workspace alone, and returns its name.
func (w *Workspace) AttributesClass(ctx context.Context, parameters map[string]string) (string, error) {
	class := &storagev1.VolumeAttributesClass{ObjectMeta: w.Space.Meta(w.GlobalName()), DriverName: w.Cluster.Class.Provisioner, Parameters: parameters}
	_, err := w.Client.StorageV1().VolumeAttributesClasses().Create(uninterrupted(ctx), class, metav1.CreateOptions{})
	return class.Name, while(err, "creating the spec's attributes class")
}

// SetAttributesClass only patches the claim.
func (c *Claim) SetAttributesClass(ctx context.Context, class string) error {
	return while(c.patch(ctx, "", fmt.Sprintf(`"volumeAttributesClassName":%q`, class)), "patching claim "+c.Name)
}

// LowPriority creates a PriorityClass below the default one, so that no pod but its own is ever preempted for it.
func (w *Workspace) LowPriority(ctx context.Context) (string, error) {
	class := &schedulingv1.PriorityClass{ObjectMeta: w.Space.Meta(w.GlobalName()), Value: -1}
	if _, err := w.Client.SchedulingV1().PriorityClasses().Create(uninterrupted(ctx), class, metav1.CreateOptions{}); err != nil {
		return "", while(err, "creating the spec's priority class")
	}
	// The API server admits pods by a cache of these.
	probe := &corev1.Pod{ObjectMeta: w.Space.Meta("probe"), Spec: w.workloadSpec(DefaultMount)}
	probe.Spec.PriorityClassName, probe.Spec.Containers[0].VolumeMounts = class.Name, nil
	_, err := await(ctx, w, func(ctx context.Context) (bool, error) {
		_, err := w.Pods().Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err == nil || !strings.Contains(err.Error(), "no PriorityClass"), nil
	}, goal[bool]{wanted: "the API server to know priority class " + class.Name, holds: func(known bool) bool { return known }, describe: strconv.FormatBool})
	return class.Name, err
}
