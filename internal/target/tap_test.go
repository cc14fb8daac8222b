package target

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/capability"
	"github.com/claimcheck/claimcheck/internal/config/driverconfig"
	"github.com/claimcheck/claimcheck/internal/kube"
	"github.com/claimcheck/claimcheck/internal/tap"
	"github.com/claimcheck/claimcheck/internal/versions"
)

func tapped() survey {
	s := twoNodes()
	s.description, s.classes[0].AllowVolumeExpansion = &kube.Description{Profile: versions.DefaultProfile().Name, Tap: true}, new(true)
	s.tap.sockets = []tap.Socket{
		{Driver: acme, Node: "a", Path: "/controller", ForController: true, Plugin: []string{"OFFLINE"}, Controller: []string{"EXPAND_VOLUME", "CLONE_VOLUME"}},
		{Driver: acme, Node: "a", Path: "/node", ForKubelet: true, NodeService: []string{"STAGE_UNSTAGE_VOLUME", "GET_VOLUME_STATS"}},
		{Driver: acme, Node: "b", Path: "/node", ForKubelet: true, NodeService: []string{"STAGE_UNSTAGE_VOLUME"}},
		{Driver: "other.example.com", Node: "b", Path: "/other", ForController: true, Controller: []string{"PUBLISH_UNPUBLISH_VOLUME"}},
	}
	return s
}

func TestCapabilitiesFollowTheDriversAnswers(t *testing.T) {
	g, target := NewWithT(t), inferred(t, tapped(), driverconfig.Config{})
	for need, has := range map[capability.Need]bool{
		capability.Clones: true, capability.Staging: true, capability.OfflineExpansion: true,
		capability.Expansion: false, capability.NodeExpansion: false, capability.Attach: false, capability.VolumeStats: false,
	} {
		g.Expect(target.Capabilities[need]).To(And(HaveField("Has", has), HaveField("Basis", capability.Answered)), string(need))
	}
	g.Expect(target).To(And(having(capability.Tap, true), having(capability.Calls, true), having(capability.Delays, true)))
	g.Expect(inferred(t, tapped(), driverconfig.Config{Capabilities: driverconfig.Capabilities{capability.Attach: driverconfig.On}})).To(having(capability.Attach, true))
}

func TestARunGoesOnWithoutTheTapAndSaysWhy(t *testing.T) {
	for why, change := range map[string]func(*survey){
		"run without --kubeconfig": func(s *survey) { s.description = nil },
		"drop --no-tap":            func(s *survey) { s.description.Tap = false },
		"own kubeconfig":           func(s *survey) { s.forbidden = []capability.Need{capability.Tap} },
		"could not be read: down":  func(s *survey) { s.tap.err = errors.New("down") },
		"registers it on b":        func(s *survey) { s.tap.sockets = s.tap.sockets[:2] },
		tap.ClientsAnnotation:      func(s *survey) { s.tap.sockets = s.tap.sockets[1:] },
		"whose it is: silence":     func(s *survey) { s.tap.sockets[0] = tap.Socket{Problem: "silence"} },
		"in its pod p, it calls elsewhere": func(s *survey) {
			s.pods = []corev1.Pod{{ObjectMeta: metav1.ObjectMeta{Name: "p", Annotations: map[string]string{tap.RefusalAnnotation: "it calls elsewhere"}},
				Spec: corev1.PodSpec{Containers: []corev1.Container{{Args: []string{acme}}}}}}
		},
	} {
		g, s := NewWithT(t), tapped()
		change(&s)
		target := inferred(t, s, driverconfig.Config{})
		for _, need := range []capability.Need{capability.Tap, capability.Calls} {
			g.Expect(target.Lacks(needing(need))).To(ContainSubstring(why))
		}
		g.Expect(target).To(having(capability.Attach, true), "what the driver answers in part should count for nothing")
	}
}
