package worker

import (
	"io/fs"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAFailureKeepsItsWordsAndValuesWithoutGosTypes(t *testing.T) {
	var message string
	failing := NewGomega(func(said string, _ ...int) { message = said })
	read := func() (string, error) { return "", &fs.PathError{Op: "open", Path: "data", Err: fs.ErrNotExist} }
	for wanted, fail := range map[string]func(){
		"the volume should go":                             func() { failing.Expect(true).To(BeFalse(), "the volume should go") },
		"Expected\n    true\nto be false":                  func() { failing.Expect(true).To(BeFalse()) },
		"Expected\n    [\"node-a\"]\nto be empty":          func() { failing.Expect([]string{"node-a"}).To(BeEmpty()) },
		"Expected\n    <a>: b\nto equal\n    c":            func() { failing.Expect("<a>: b").To(Equal("c")) },
		"Unexpected error: open data: file does not exist": func() { failing.Expect(read()).To(BeEmpty()) },
	} {
		fail()
		NewWithT(t).Expect(plainly(message)).To(Equal(wanted))
	}
}
