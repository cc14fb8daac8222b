package report

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/claimcheck/claimcheck/internal/results"
)

// startBrowser starts a Chromium with a fresh profile, which can resolve no host.
func startBrowser(t testing.TB) context.Context {
	names := []string{"chromium", "chromium-browser", "google-chrome", "google-chrome-stable"}
	found := slices.IndexFunc(names, func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil
	})
	if found < 0 && os.Getenv("CI") != "" {
		t.Fatalf("CI must test the page in a browser, but none of %v is on PATH", names)
	}
	if found < 0 {
		t.Skipf("none of %v is on PATH; install one to test the page", names)
	}

	ctx, cancel := context.WithTimeout(context.Background(), 9*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(names[found]),
		chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
	)...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	noError(t, chromedp.Do(ctx))
	return ctx
}

// tab shows one report. It fails its test if the page asks for anything, throws, or offends its own policy.
type tab struct {
	testing.TB
	ctx context.Context
	url string
}

func openReport(t testing.TB, browser context.Context, f results.File) tab {
	dir := t.TempDir()
	noError(t, Write(dir, f))
	ctx, cancel := chromedp.NewContext(browser)
	t.Cleanup(cancel)
	page := tab{TB: t, ctx: ctx, url: (&url.URL{Scheme: "file", Path: filepath.Join(dir, PageName)}).String()}

	var mu sync.Mutex
	var complaints []string
	noError(t, chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if e.Request.URL != page.url && !strings.HasPrefix(e.Request.URL, page.url+"#") {
				complaints = append(complaints, "request for "+e.Request.URL)
			}
		case *runtime.EventExceptionThrown:
			complaints = append(complaints, e.ExceptionDetails.Text+" "+e.ExceptionDetails.Exception.Description)
		case *log.EventEntryAdded:
			complaints = append(complaints, e.Entry.Text)
		}
	}))
	t.Cleanup(func() {
		mu.Lock()
		defer mu.Unlock()
		for _, complaint := range complaints {
			t.Error(complaint)
		}
	})
	page.do(chromedp.EmulateViewport(1400, 900), chromedp.Navigate(page.url))
	return page
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	noError(p, chromedp.Do(p.ctx, steps...))
}

func evaluate[T any](p tab, expression string) T {
	p.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression))
	noError(p, err)
	return value
}

func (p tab) assert(condition string) {
	p.Helper()
	if !evaluate[bool](p, "Boolean("+condition+")") {
		p.Errorf("false: %s", condition)
	}
}

// visible returns the text of each element that matches and is shown.
func (p tab) visible(selector string) []string {
	p.Helper()
	return evaluate[[]string](p, "[...document.querySelectorAll(`"+selector+"`)].filter(e => e.checkVisibility()).map(e => e.textContent)")
}

func (p tab) shows(selector string, want ...string) {
	p.Helper()
	if d := cmp.Diff(want, p.visible(selector), cmpopts.EquateEmpty()); d != "" {
		p.Errorf("%s (-want +got):\n%s", selector, d)
	}
}

func (p tab) choose(id, label string) {
	p.Helper()
	p.assert(`(select => {
		select.selectedIndex = [...select.options].findIndex(o => o.text === "` + label + `");
		return select.selectedIndex >= 0 && select.dispatchEvent(new Event("input", {bubbles: true}));
	})(document.getElementById("` + id + `"))`)
}

// screenshot saves a picture for a person to look at, if go test was given -artifacts.
func (p tab) screenshot(name string) {
	p.Helper()
	picture, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	noError(p, err)
	noError(p, os.WriteFile(filepath.Join(p.ArtifactDir(), name+".png"), picture, 0o644))
}

// await evaluates a promise.
func await[T any](p tab, expression string) T {
	p.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	noError(p, err)
	return value
}

// painted returns once the browser has drawn what the page has changed.
func (p tab) painted() {
	p.Helper()
	await[bool](p, `new Promise(done => requestAnimationFrame(() => setTimeout(done, 0, true)))`)
}

// visit loads the page anew at a fragment, as someone does who was sent the address.
func (p tab) visit(fragment string) {
	p.Helper()
	p.do(chromedp.Navigate("about:blank"), chromedp.Navigate(p.url+fragment))
}

func (p tab) back() {
	p.Helper()
	await[bool](p, `new Promise(done => { addEventListener("popstate", () => done(true), {once: true}); history.back() })`)
	p.painted()
}

func (p tab) click(selector string) {
	p.Helper()
	// chromedp would wait for it until the test's time is up.
	if !evaluate[bool](p, "document.querySelector(`"+selector+"`)?.checkVisibility() === true") {
		p.Fatalf("there is no %s to click at %s", selector, evaluate[string](p, "location.hash"))
	}
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

func (p tab) press(keys ...string) {
	p.Helper()
	for _, key := range keys {
		p.do(chromedp.KeyEvent(key))
	}
}

func (p tab) emulate(media, scheme string) {
	p.Helper()
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Media: media, Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
	noError(p, err)
}
