package ops

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
)

func TestOnlyAResizerThatHasOverlookedTheRequestIsRemindedAndOnlyOnce(t *testing.T) {
	size := func(text string) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(text)}
	}
	resizing := []corev1.PersistentVolumeClaimCondition{{Type: corev1.PersistentVolumeClaimResizing}}
	for name, test := range map[string]struct {
		status    corev1.PersistentVolumeClaimStatus
		reminders int
	}{
		"still at the old size":   {corev1.PersistentVolumeClaimStatus{AllocatedResources: size("1Pi"), Conditions: resizing}, 1},
		"not begun":               {corev1.PersistentVolumeClaimStatus{}, 1},
		"a slow driver":           {corev1.PersistentVolumeClaimStatus{AllocatedResources: size("5Gi"), Conditions: resizing}, 0},
		"slow, on an old version": {corev1.PersistentVolumeClaimStatus{Conditions: resizing}, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			g, w := NewWithT(t), workspace("", &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "here", Name: "claim"},
				Spec: corev1.PersistentVolumeClaimSpec{Resources: corev1.VolumeResourceRequirements{Requests: size("5Gi")}}, Status: test.status})
			get, cluster := (&Claim{Name: "claim", w: w}).getAndRemind(), w.Client.Interface.(*fake.Clientset)
			g.Expect(get(t.Context())).To(HaveField("Annotations", BeEmpty()))
			cluster.ClearActions()
			const looks = 3
			for range looks {
				time.Sleep(resizerPatience)
				g.Expect(get(t.Context())).NotTo(BeNil())
			}
			g.Expect(cluster.Actions()).To(HaveLen(looks+test.reminders), name)
		})
	}
}
