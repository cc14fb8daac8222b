package binding

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/claimcheck/claimcheck/fixtures"
	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/versions"
	"github.com/claimcheck/claimcheck/suites/internal/inside"
)

const newestDefaultClass = Feature(versions.NewestDefaultClass)

var _ = Spec("binding/two-default-classes", "Of two default classes, a claim gets the newest",
	InTheField.Needs(capability.OwnCluster, ClusterWide).Follows(newestDefaultClass).SeePull(110559), func(ctx SpecContext, t *Target) {
		admit := classlessDryRun(ctx, t)

		addNewer := func(name string) string {
			GinkgoHelper()
			// A class's age is in whole seconds, and a tie would go to the first by name.
			lastSeen := Now(ctx, admit).CreationTimestamp.Time
			Await(ctx, admit).Should(HaveField("ObjectMeta.CreationTimestamp.Time", BeTemporally(">", lastSeen)))
			return newDefault(ctx, t, name)
		}
		By("making one class the default")
		Await(ctx, admit).Should(getClass(newDefault(ctx, t, "m")))

		By("making a second one, which is the last by name")
		newest := addNewer("z")
		if !t.Has(newestDefaultClass) {
			Await(ctx, func(ctx context.Context) (string, error) {
				_, err := admit(ctx)
				return fmt.Sprint(err), nil
			}).Should(ContainSubstring("2 default StorageClasses were found"))
			t.Observe("with two default classes, a claim that names none is refused")
			return
		}
		Await(ctx, admit).Should(getClass(newest), "the claim should get the newest default class")

		By("making a third one, which is the first by name")
		newest = addNewer("a")
		Await(ctx, admit).Should(getClass(newest), "the claim should get the newest default class")
		t.Observe("with two default classes, a claim that names none gets the newest")
	})

// classlessDryRun shows what the API server makes of a claim that names no class. The cluster has to have no default yet.
func classlessDryRun(ctx SpecContext, t *Target) func(context.Context) (*corev1.PersistentVolumeClaim, error) {
	GinkgoHelper()
	claims := inside.API(ctx).CoreV1().PersistentVolumeClaims(t.Namespace())
	classless := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "classless"}, Spec: Now(ctx, t.IdleClaim(ctx).Get).Spec}
	classless.Spec.StorageClassName = nil
	admit := func(ctx context.Context) (*corev1.PersistentVolumeClaim, error) {
		return claims.Create(ctx, classless, inside.DryRun)
	}
	if class := Now(ctx, admit).Spec.StorageClassName; class != nil {
		t.Unsupported("needs a cluster with no default class, and " + *class + " is one; take its annotation off")
	}
	return admit
}

func newDefault(ctx SpecContext, t *Target, name string) string {
	GinkgoHelper()
	return t.Class(ctx, ClassOptions{Change: func(class *storagev1.StorageClass) {
		class.Name = t.Namespace() + "-" + name
		class.Annotations = map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}
	}})
}

func getClass(name string) OmegaMatcher {
	return HaveField("Spec.StorageClassName", HaveValue(Equal(name)))
}
