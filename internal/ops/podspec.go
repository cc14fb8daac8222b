package ops

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/claimcheck/claimcheck/internal/kube"
)

// Where a pod has its volume.
const (
	VolumeName   = "data"
	DefaultMount = "/data"
	DevicePath   = "/dev/data"
)

const defaultUser = int64(65532)

// PodOptions says what a pod mounts, and how it differs from a restricted one on any node that suits.
type PodOptions struct {
	// The volume is Claim, or else Inline, or else an empty folder.
	Claim  *Claim
	Inline *corev1.VolumeSource
	// More are further claims, each at its MorePath.
	More []*Claim
	// ReadOnly is asked of the claim, and so of the driver.
	ReadOnly         bool
	Node             string
	Root, Privileged bool
	// Restarts gives the pod the restart policy Always.
	Restarts bool
	// Change has the last word on the pod.
	Change func(*corev1.Pod)
}

func (o PodOptions) claims() []*Claim {
	if o.Claim == nil {
		return o.More
	}
	return append([]*Claim{o.Claim}, o.More...)
}

// MorePath is where a pod has the claim with that index in PodOptions.More, as a folder or as a raw device.
func MorePath(index int) string { return fmt.Sprint("/more-", index) }

// podManifest lowers the namespace's level as far as the pod needs.
func (w *Workspace) podManifest(ctx context.Context, options PodOptions) (_ *corev1.Pod, err error) {
	pod := &corev1.Pod{ObjectMeta: w.Space.Meta(w.LocalName("pod")), Spec: w.workloadSpec(DefaultMount)}
	spec, container := &pod.Spec, &pod.Spec.Containers[0]
	asRoot := func(why string) {
		err = errors.Join(err, w.Admit(ctx, Baseline, why))
		spec.SecurityContext = &corev1.PodSecurityContext{RunAsUser: new(int64(0))}
	}
	source := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
	if claim := options.Claim; claim != nil {
		source = corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name, ReadOnly: options.ReadOnly}}
		if !claim.foreign {
			spec.Affinity = w.nearDriver()
		}
		if claim.isBlock() {
			asRoot("only root can open a raw device")
			container.VolumeMounts, container.VolumeDevices = nil, []corev1.VolumeDevice{{Name: VolumeName, DevicePath: DevicePath}}
		}
	} else if inline := options.Inline; inline != nil {
		if source = *inline; inline.Ephemeral != nil || inline.CSI != nil {
			spec.Affinity = w.nearDriver()
		} else {
			err = w.Admit(ctx, Baseline, "a restricted pod can have few kinds of inline volume")
		}
	}
	spec.Volumes = []corev1.Volume{{Name: VolumeName, VolumeSource: source}}
	for i, claim := range options.More {
		name := strings.TrimPrefix(MorePath(i), "/")
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name,
			VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}}})
		if !claim.isBlock() {
			container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: MorePath(i)})
			continue
		}
		// It keeps its fsGroup, for the filesystems beside the device.
		group := spec.SecurityContext.FSGroup
		asRoot("only root can open a raw device")
		spec.SecurityContext.FSGroup = group
		container.VolumeDevices = append(container.VolumeDevices, corev1.VolumeDevice{Name: name, DevicePath: MorePath(i)})
	}
	if options.Node != "" {
		spec.Affinity = OnOneOf(options.Node)
	}
	if options.Root {
		asRoot("only root can write to the volume")
	}
	// Root's own files would not show that a driver loses owners.
	if *spec.SecurityContext.RunAsUser == 0 {
		container.SecurityContext.Capabilities.Add = []corev1.Capability{"CHOWN"}
	}
	if options.Privileged {
		err = errors.Join(err, w.Admit(ctx, Privileged, "the spec needs a privileged pod"))
		spec.SecurityContext, container.SecurityContext = nil, &corev1.SecurityContext{Privileged: new(true)}
	}
	if options.Restarts {
		spec.RestartPolicy = corev1.RestartPolicyAlways
	}
	if options.Change != nil {
		options.Change(pod)
	}
	return pod, err
}

// workloadSpec is an idle pod that meets the restricted Pod Security level. The caller adds the volume.
func (w *Workspace) workloadSpec(dir string) corev1.PodSpec {
	user, workload := w.WorkloadUser(), w.Cluster.Config.Workload
	return corev1.PodSpec{
		NodeSelector:                  labels.Merge(workload.NodeSelector, labels.Set{corev1.LabelOSStable: "linux"}),
		Tolerations:                   workload.Tolerations.Value,
		PriorityClassName:             workload.PriorityClass,
		ServiceAccountName:            serviceAccount,
		EnableServiceLinks:            new(false),
		TerminationGracePeriodSeconds: new(int64(5)),
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot: new(user != 0), RunAsUser: &user, RunAsGroup: &user, FSGroup: &user,
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
		Containers: []corev1.Container{{
			Name: kube.Container, Image: w.Cluster.WorkloadImage, Resources: workload.Resources.Value,
			Command:      []string{"sh", "-c", `trap "exit 0" TERM; while :; do sleep 86400 & wait; done`},
			VolumeMounts: []corev1.VolumeMount{{Name: VolumeName, MountPath: dir}},
			SecurityContext: &corev1.SecurityContext{
				AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			},
		}},
	}
}

// OnOneOf keeps a pod to those nodes. It is nil if any node will do.
func OnOneOf(nodes ...string) *corev1.Affinity {
	if len(nodes) == 0 {
		return nil
	}
	// By name, since the hostname label may differ from it. A term takes only one.
	selector := &corev1.NodeSelector{}
	for _, node := range nodes {
		selector.NodeSelectorTerms = append(selector.NodeSelectorTerms, corev1.NodeSelectorTerm{
			MatchFields: []corev1.NodeSelectorRequirement{{Key: "metadata.name", Operator: corev1.NodeSelectorOpIn, Values: []string{node}}}})
	}
	return &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: selector}}
}

// nearDriver keeps a pod to the nodes where the driver's volumes can be used.
func (w *Workspace) nearDriver() *corev1.Affinity {
	if w.Cluster.OneNode {
		return OnOneOf(w.Cluster.VolumeNodes[0])
	}
	return OnOneOf(w.Cluster.VolumeNodes...)
}

// Ephemeral is the source of a claim that is made for a pod, and goes with it.
func (w *Workspace) Ephemeral(class string, size resource.Quantity, restoreOf *Snapshot) *corev1.VolumeSource {
	template := &corev1.PersistentVolumeClaimTemplate{ObjectMeta: w.Space.Meta(""), Spec: claimSpec(class, size, w.Cluster.AccessModes())}
	if decorate(&template.ObjectMeta, w.Cluster.Config.Claims); restoreOf != nil {
		template.Spec.DataSource = restoreOf.asSource()
	}
	return &corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: template}}
}
