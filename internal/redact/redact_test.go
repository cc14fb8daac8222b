package redact

import (
	"encoding/base64"
	"encoding/hex"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/claimcheck/claimcheck/internal/testkit"
)

func TestASecretIsMaskedInEachEncodingAndAtEachOffset(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		secret := rapid.StringMatching(`[A-Z2-7]{12,30}`).Draw(t, "secret")
		text := rapid.StringMatching(`[a-z]{0,5}`).Draw(t, "before") + secret + " and more"
		forms = nil
		Add(secret + "\n")
		g.Expect(Text(text)).To(And(HaveSuffix(Mask+" and more"), Not(ContainSubstring(secret))))
		g.Expect(Text(base64.StdEncoding.EncodeToString([]byte(text)))).To(ContainSubstring(Mask))
		g.Expect(Text(hex.EncodeToString([]byte(text)))).To(ContainSubstring(Mask))
	})
}

func TestOnlyParametersNamedLikeCredentialsAreMasked(t *testing.T) {
	forms = nil
	AddCredentials(map[string]string{"apiToken": "hunter2", "node-stage-secret-name": "login", "useToken": "true", "tier": "gold"})
	NewWithT(t).Expect(Text("hunter2 login true gold")).To(Equal(Mask + " login true gold"))
}
