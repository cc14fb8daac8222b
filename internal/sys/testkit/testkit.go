// Package testkit holds what the tests of several packages share.
package testkit

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"pgregory.net/rapid"
)

// Check runs the property with a fixed seed, unless -rapid.seed gives another.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	g := gomega.NewWithT(t)
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		g.Expect(flag.Set("rapid.seed", "1")).To(gomega.Succeed())
	}
	g.Expect(flag.Set("rapid.nofailfile", "true")).To(gomega.Succeed())
	rapid.Check(t, property)
}

// Write makes a file with its folders, and returns its path. A script is made executable.
func Write(t testing.TB, dir, name, text string) string {
	t.Helper()
	path, mode := filepath.Join(dir, name), os.FileMode(0o644)
	if strings.HasPrefix(text, "#!") || filepath.Ext(name) == ".sh" {
		mode = 0o755
	}
	g := gomega.NewWithT(t)
	g.Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(gomega.Succeed())
	g.Expect(os.WriteFile(path, []byte(text), mode)).To(gomega.Succeed())
	return path
}

// Read returns a file's text.
func Read(t testing.TB, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	return string(text)
}

// Say matches a text that has each of the phrases.
func Say(phrases ...string) gomega.OmegaMatcher {
	var all []gomega.OmegaMatcher
	for _, phrase := range phrases {
		all = append(all, gomega.ContainSubstring("%s", phrase))
	}
	return gomega.And(all...)
}

// FailSaying matches an error that has each of the phrases.
func FailSaying(phrases ...string) gomega.OmegaMatcher { return gomega.MatchError(Say(phrases...)) }

// ErrorOf drops a call's value.
func ErrorOf[T any](_ T, err error) error { return err }
