package run

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/kube/space"
)

func TestANamespaceThatStaysIsItsSpecsLeftoverEvenAfterAnInterrupt(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	g := NewWithT(t)
	cluster := fake.NewSimpleClientset(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "cc-stuck", UID: "1", DeletionTimestamp: new(metav1.Now())}})
	var problems []string
	d := departures{limit: 100 * time.Millisecond, fail: func(problem string) { problems = append(problems, problem) },
		connect: func() (*kube.Client, error) { return &kube.Client{Interface: cluster}, nil }}
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()

	d.follow(interrupted, "a/gone", []space.Identity{{Name: "cc-gone", UID: "2"}, {Name: "cc-stuck", UID: "an earlier one"}})
	g.Expect(d.await()).To(BeTrue())
	d.follow(interrupted, "a/stuck", []space.Identity{{Name: "cc-stuck", UID: "1"}})
	g.Expect(d.await()).To(BeFalse())
	g.Expect(problems).To(ConsistOf(And(HavePrefix(leftoversPrefix("a/stuck")), ContainSubstring("cc-stuck to go: timed out"))))
}
