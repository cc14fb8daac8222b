package redact

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	storagev1 "k8s.io/api/storage/v1"
	"pgregory.net/rapid"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func TestASecretIsMaskedInEachEncodingAndAtEachOffset(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		secret := rapid.StringMatching(`[A-Z2-7]{12,30}`).Draw(t, "secret")
		text := rapid.StringMatching(`[a-z]{0,5}`).Draw(t, "before") + secret + " and more"
		known = knowledge{}
		Add(secret + "\n")
		g.Expect(Text(text)).To(And(HaveSuffix(Mask+" and more"), Not(ContainSubstring(secret))))
		g.Expect(Text(base64.StdEncoding.EncodeToString([]byte(text)))).To(ContainSubstring(Mask))
		g.Expect(Text(hex.EncodeToString([]byte(text)))).To(ContainSubstring(Mask))
	})
}

func TestAnyValueIsMaskedWhenEscaped(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[A-Z]{3}[ -~é]{0,12}[0-9]{3}`).Draw(t, "secret")
		known = knowledge{}
		Add(secret)
		for _, form := range []string{url.QueryEscape(secret), url.PathEscape(secret), strconv.Quote(secret), base64.URLEncoding.EncodeToString([]byte(secret))} {
			NewWithT(t).Expect(strings.Trim(Text(form), `"=`)).To(Equal(Mask), form)
		}
	})
}

func TestWhatIsWrittenLikeACredentialIsMaskedUnknown(t *testing.T) {
	known = knowledge{}
	for _, form := range []string{
		"mount -o ro,password=%s,hard", "  - password=%s", "  - password=two %s", `"mount_flags":["pass=%s"]`, `request="{\"password\":\"%s\"}"`,
		"resturl: https://user:%s@host/", "https://%s@host/", "dsn=user:%s@host:5432/db", "u=https%%3A%%2F%%2Fuser%%3A%s%%40host", "q=password%%3D%s",
		"    restuserkey: %s", "    adminSecret: '%s'", `{"apiKey": "%s"}`, "secrets:map[token:%s user:a]", "Config{Password:%s}", "refused the password: %s",
		"- name: DB_PASSWORD\n  value: %s", `{"name":"API_TOKEN","value":"%s"}`, `secrets:<key:"userKey" value:"%s" >`,
		"driver --api-token %s --v=2", "- --password\n- %s", "--secret=%s", `--password="a %s"`, "Authorization: Basic %s", "username=ann%%%s",
		"curl -u admin:%s https://host/", "sshpass -p %s ssh host", "mysql -h db -p%s", "rbd --key %s ls",
		"https://host/?sv=1&sig=%s", "AccountName=a;AccountKey=%s;", "-----BEGIN RSA PRIVATE KEY-----\n%s\n-----END RSA PRIVATE KEY-----", "eyJhbGciOiJI.%s.abc",
	} {
		masked := Text(fmt.Sprintf(form, "made-up-9"))
		NewWithT(t).Expect(masked).To(And(ContainSubstring(Mask), Not(ContainSubstring("made-up"))), form)
		NewWithT(t).Expect(Text(masked)).To(Equal(masked), "masking twice")
	}
}

func TestWhatOnlySpeaksOfCredentialsStays(t *testing.T) {
	known = knowledge{}
	for _, text := range []string{
		`failed to get secret: secrets "credentials-1" not found`, "csi.storage.k8s.io/node-stage-secret-name: credentials-1", "automountServiceAccountToken: false",
		"nodeStageSecretRef:\n  name: login", "- key: topology.kubernetes.io/zone", `"secrets":"***stripped***"`, "27 passed, 0 failed", "--image-pull-secret default/login",
		"busybox:1.37@sha256:0123456789abcdef", "https://kubernetes.io/docs", "passed      expansion/secret-wrong (3s)",
		"unsupported expansion/secret-missing: needs online expansion", "expansion/secret-wrong: needs a driver", "secret keys [password username]: OK", "At expansion/secret.go:118",
	} {
		NewWithT(t).Expect(Text(text)).To(Equal(text))
	}
}

func TestAClassesCredentialsAreMaskedWhereTheyTurnUpAlone(t *testing.T) {
	known = knowledge{}
	LearnClass(&storagev1.StorageClass{MountOptions: []string{"hard", "password=open, sesame", "ro,pass=second-1", "pw=abc"}, Parameters: map[string]string{
		"apiToken": "hunter2", "resturl": "https://user:p%40ss-word@host/", "other": "Zm9vYmFyQmF6MTIzNDU2Nzg5MEFi",
		"node-stage-secret-name": "login", "useToken": "true", "tier": "gold"}})
	NewWithT(t).Expect(Text("hunter2|p@ss-word|open, sesame|second-1|abc|Zm9vYmFyQmF6MTIzNDU2Nzg5MEFi|login true gold hard abcd")).To(
		Equal(strings.Repeat(Mask+"|", 6) + "login true gold hard abcd"))
}

func TestADriversMessageIsMaskedWholeWhileASecretIsUnread(t *testing.T) {
	known = knowledge{}
	AddUnread("default/login")
	NewWithT(t).Expect(Text("rpc error: code = Internal desc = bad login xyzzy\nnext")).To(Equal("rpc error: code = Internal desc = " + Mask + "\nnext"))
	NewWithT(t).Expect(Text(`failed to provision volume with StorageClass "a": bad login xyzzy`)).To(HaveSuffix(`"a": ` + Mask))
}

func TestAMaskHidesNoCommand(t *testing.T) {
	known = knowledge{}
	NewWithT(t).Expect(Command("list --password=abc;rm x; token=`wipe` pass='a;b'")).To(Equal("list --password=" + Mask + ";rm x; token=`wipe` pass='" + Mask + "'"))
}

func BenchmarkText(b *testing.B) {
	known = knowledge{}
	log := strings.Repeat(`I1229 12:00:00.000000 1 controller.go:1366] provision "cc-a-b/claim-2" class "cc-a-b-1": started, secrets="***stripped***"`+"\n", 2000)
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		Text(log)
	}
}
