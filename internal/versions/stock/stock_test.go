package stock

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func TestARegistryTakesThePlaceOfTheHostAlone(t *testing.T) {
	g := NewWithT(t)
	g.Expect(From("", Debian)).To(Equal(Debian))
	g.Expect(From("m.example:5000/x", "kindest/node:v1@sha256:00")).To(Equal("m.example:5000/x/kindest/node:v1"))
	g.Expect(From("m.example", "registry.k8s.io/sig-storage/a:v1")).To(Equal("m.example/sig-storage/a:v1"))
}

func TestParseRegistry(t *testing.T) {
	g := NewWithT(t)
	g.Expect(ParseRegistry("localhost:5000/mirror/")).To(Equal("localhost:5000/mirror"))
	for _, wrong := range []string{"https://m.example", "mirror", "m.example/a b"} {
		g.Expect(testkit.ErrorOf(ParseRegistry(wrong))).To(testkit.FailSaying("is not a host"), wrong)
	}
}
