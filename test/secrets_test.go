//go:build cluster && linux

package test

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

// planted is in every value that must not get out, in a place where base64 and URL encoding leave it recognisable.
const planted = "xyzzy1"

// expectNoneLeaked searches all that a run has printed and saved, and returns that.
func (p *process) expectNoneLeaked() (all string) {
	p.t.Helper()
	g, report := NewWithT(p.t), os.DirFS(p.cmd.Dir)
	search := func(name, text string) {
		for _, form := range []string{planted, base64.StdEncoding.EncodeToString([]byte(planted))} {
			for line := range strings.Lines(text) {
				g.Expect(line).NotTo(ContainSubstring(form), name)
			}
		}
		all += text
	}
	search("the output", string(p.printed.Contents()))
	g.Expect(fs.WalkDir(report, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			search(path, string(must(fs.ReadFile(report, path))))
		}
		return err
	})).To(Succeed())
	return all
}

func testNoSecretGetsOut(t *testing.T, c cluster) {
	const id = "reclaim/csi-retain"
	g := NewWithT(t)
	value := func(name string) string { return planted + "&/" + name }
	c.apply(t,
		fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {anything: %q}}`, value("secret")),
		class("options", fmt.Sprintf(`mountOptions: ["password=%s"]`, value("option"))),
		class("address", fmt.Sprintf(`parameters: {resturl: "https://user:%s@host/"}, mountOptions: [no-such-option]`, url.QueryEscape(value("url")))),
		class("named", `mountOptions: [no-such-option], parameters: {csi.storage.k8s.io/node-stage-secret-name: login, csi.storage.k8s.io/node-stage-secret-namespace: default}`),
		fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: careless, labels: {app: careless}}, spec: {terminationGracePeriodSeconds: 1, containers: [{name: main, image: %q,
  command: [sh, -c, "sleep 86400", --api-token, %q], env: [{name: ADMIN_PASSWORD, value: %q}]}]}}`, c.description(t).WorkloadImage, value("argument"), value("variable")))
	config := configFile(t, "driverPods: [{namespace: claimcheck-system}, {namespace: default, selector: app=careless}]")

	// A driver that prints all that it knows, with nothing to say that it is secret, as it works for the spec and for others.
	careless := func(c cluster, known ...string) cluster {
		var once sync.Once
		return c.behind(t, func(w http.ResponseWriter, r *http.Request, proxy http.Handler) {
			if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/pods") {
				once.Do(func() {
					line := "careless work for " + namespaceOf(r)
					for _, name := range append(known, "option", "url", "argument", "variable") {
						line += " " + value(name) + " " + url.QueryEscape(value(name)) + " " + base64.StdEncoding.EncodeToString([]byte(value(name)))
					}
					c.kubectl(t, "exec", "careless", "--", "sh", "-c", `printf '%s\n' "$@" >/proc/1/fd/1`, "sh", line, "work for another run "+value("theirs"))
				})
			}
			proxy.ServeHTTP(w, r)
		})
	}
	limited := c.withShippedRole(t)
	flags := []string{config, "--timeout-scale=0.2", "--spec", id}
	runs := []*process{
		careless(c).run(t, append(flags, "--storage-class=options")...),
		careless(limited).run(t, append(flags, "--storage-class=address")...),
		careless(c, "secret").run(t, append(flags, "--storage-class=named")...),
	}
	unread := careless(limited, "secret").run(t, append(flags, "--storage-class=named")...)
	for _, run := range runs {
		g.Expect(run.specs(1)).To(have(id, results.Failed, "Awaited"))
		if all := run.expectNoneLeaked(); run != runs[1] {
			g.Expect(all).To(testkit.Say("careless work for cc-", "NodeStageVolume"))
		}
	}
	g.Expect(unread.specs(1)).To(have(id, results.Failed, "could hold values of default/login"))
	unread.expectNoneLeaked()
}

func testAPodCannotInspectTheDriver(t *testing.T, c cluster) {
	address := c.kubectl(t, "get", "service", "--namespace=claimcheck-system", "claimcheck-controller", "--output=jsonpath={.spec.clusterIP}")
	NewWithT(t).Expect(c.try("", "kubectl", "exec", "bystander", "--", "wget", "-O-", "http://"+address+":9810/volumes")).Error().To(testkit.FailSaying("403"))
}
