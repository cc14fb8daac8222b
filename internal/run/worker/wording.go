package worker

import (
	"reflect"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/claimcheck/claimcheck/internal/kube"
)

// What Gomega adds for the author of a test, and a driver's author has no use for.
var (
	truthValue = regexp.MustCompile(`\nExpected\n +<bool>: \w+\nto be (?:true|false)`)
	errorDump  = regexp.MustCompile(`(?s)(Unexpected error: .*?)\n    <[^\n]*>: .*`)
	goType     = regexp.MustCompile(`(?m)^    <[^<>\n]+>: `)
)

// plainly leaves the words and the values of a failure.
func plainly(message string) string {
	message = errorDump.ReplaceAllString(truthValue.ReplaceAllString(message, ""), "$1")
	return goType.ReplaceAllString(message, "    ")
}

// inALine keeps Gomega's own matchers from printing pages of an object. The evidence has it whole.
func inALine(value any) (string, bool) {
	switch value.(type) {
	case *corev1.Pod, *corev1.PersistentVolume, *corev1.PersistentVolumeClaim:
		if !reflect.ValueOf(value).IsNil() {
			return kube.Summarize(value.(metav1.Object)), true
		}
	}
	return "", false
}
