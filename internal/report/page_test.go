package report

import (
	"context"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/claimcheck/claimcheck/internal/results/resultstest"
)

const (
	specNames     = ".spec th b"
	versionTitles = "thead b"
	fitsTheWindow = "document.documentElement.scrollWidth <= document.documentElement.clientWidth"
)

func TestPageInABrowser(t *testing.T) {
	browser := startBrowser(t)
	for name, test := range map[string]func(tab){
		"overview":   testOverview,
		"details":    testDetails,
		"filters":    testFilters,
		"comparison": testComparison,
		"keyboard":   testKeyboard,
		"dark mode":  testDarkMode,
		"phone":      testPhone,
		"no scripts": testWithoutScripts,
	} {
		t.Run(name, func(t *testing.T) { test(openReport(t, browser, resultstest.Matrix(18))) })
	}
	t.Run("one version", func(t *testing.T) { testOneVersion(t, browser) })
	t.Run("no runs", func(t *testing.T) { openReport(t, browser, resultstest.File()).shows("h1", "No verdict") })
	t.Run("markup", func(t *testing.T) { testMarkupStaysText(t, browser) })
}

func testOverview(p tab) {
	p.screenshot("overview")
	p.shows("h1", "Fails")
	p.shows(".findings li", "v1.22.18: 1 spec failed: expansion/online", "v1.19, v1.26, v1.27, v1.28: not run: no node image can be had on this host")
	p.shows("thead .idle a", "1.19 not run", "1.26 not run", "1.27 not run", "1.28 not run")
	p.assert(fitsTheWindow)
	p.assert(`document.querySelector("thead th:last-child").getBoundingClientRect().right <= document.querySelector(".frame").getBoundingClientRect().right`)
	p.assert(`(scrollTo(0, 1500), Math.abs(document.querySelector("thead th").getBoundingClientRect().top) < 1)`)
}

func testDetails(p tab) {
	p.do(chromedp.Click(chromedp.CSS("td.failed a")))
	p.screenshot("failure")
	p.shows("dialog h3", "expansion/online on v1.22.18")
	p.shows("dialog h4", "Reason", "Steps", "Rerun", "Evidence")
	p.shows("dialog .command", "claimcheck run --kubernetes 1.22 --spec expansion/online")
	p.shows("dialog .excerpt", "Warning VolumeResizeFailed")
	p.assert(`document.querySelector("dialog a").href === new URL("evidence/events.txt", location).href`)

	p.do(chromedp.Click(chromedp.CSS("dialog button")), chromedp.Click(chromedp.CSS("thead .idle a")))
	p.shows("dialog .problem", "Not run: no node image can be had on this host")
	p.do(chromedp.KeyEvent(kb.Escape), chromedp.Click(chromedp.CSS("thead th:last-child a")))
	p.assert(`document.querySelector("dialog").innerText.includes("containerd 1.7.24")`)
}

func testFilters(p tab) {
	p.shows("#shown", "90 of 90 specs")
	p.choose("subject", "block")
	p.shows(specNames, "privileged-device", "unbound-when-gate-off")
	p.choose("outcome", "known-issue")
	p.shows(specNames, "privileged-device")
	p.choose("outcome", "failed")
	p.shows("#nothing", "No spec matches these filters.")
	p.choose("subject", "All")
	p.shows(specNames, "online")
	p.shows("tr.subject th", "expansion")
}

func testComparison(p tab) {
	p.do(chromedp.Click(chromedp.CSS("#compare")))
	p.screenshot("comparison")
	p.shows(versionTitles, "1.17", "1.34")
	p.shows(specNames, "privileged-device", "unbound-when-gate-off", "secret-reaches-driver")
	p.choose("from", "1.25")
	p.shows(".words", "passed the node-expand secret does not reach the driver", "passed the node-expand secret reaches the driver")
	p.choose("from", "1.30")
	p.shows("#nothing", "Nothing changes between these versions.")
	p.do(chromedp.Click(chromedp.CSS("#compare")))
	p.shows("#shown", "90 of 90 specs")
}

func testKeyboard(p tab) {
	press := func(keys ...string) {
		for _, key := range keys {
			p.do(chromedp.KeyEvent(key))
		}
	}
	// The second subject, then past the other filters into the table.
	press(kb.Tab, kb.ArrowDown, kb.Tab, kb.Tab, kb.Tab, kb.Tab, kb.Tab)
	press(kb.ArrowDown, kb.ArrowDown, kb.End, kb.ArrowLeft, kb.Enter)
	p.shows("dialog h3", "block/unbound-when-gate-off on v1.33.7")
	press(kb.Escape)
	p.shows("dialog")
	press(kb.ArrowUp, kb.Home, kb.ArrowRight, kb.Enter)
	p.shows("dialog h3", "block/privileged-device on v1.18.22")
	press(kb.Escape, kb.Tab)
	p.assert(`!document.activeElement.closest("table")`)
}

func testDarkMode(p tab) {
	// WCAG's contrast ratio of an element's text to its own background.
	const readable = `[...document.querySelectorAll("body, .tally .mark, .seal")].every(e => {
		const luminance = colour => {
			const [r, g, b] = colour.match(/[\d.]+/g).map(v => ((v / 255 + 0.055) / 1.055) ** 2.4);
			return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
		};
		const style = getComputedStyle(e), ratio = luminance(style.color) / luminance(style.backgroundColor);
		return Math.max(ratio, 1 / ratio) >= 4.5;
	})`
	for scheme, red := range map[string]string{"light": "> 200", "dark": "< 50"} {
		_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		noError(p, err)
		p.screenshot(scheme)
		p.assert(`getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] ` + red)
		p.assert(readable)
	}
}

func testPhone(p tab) {
	p.do(chromedp.EmulateViewport(375, 740, chromedp.EmulateMobile))
	p.screenshot("phone")
	p.assert(fitsTheWindow + " && innerWidth === 375")
	p.assert(`(document.querySelector(".frame").scrollTo(9999, 0), document.querySelector(".spec th").getBoundingClientRect().left > 0)`)
	p.do(chromedp.Click(chromedp.CSS("#compare")))
	p.assert(`(frame => (frame.scrollIntoView(), frame.scrollWidth <= frame.clientWidth))(document.querySelector(".frame"))`)
	p.screenshot("phone-comparison")
}

func testWithoutScripts(p tab) {
	_, err := chromedp.Call(p.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	noError(p, err)
	p.do(chromedp.Reload(), chromedp.Click(chromedp.CSS("td.failed a")), chromedp.WaitVisible(chromedp.CSS("article:target")))
	p.shows("#filters")
	p.shows("#results h3", "expansion/online on v1.22.18")
}

func testOneVersion(t *testing.T, browser context.Context) {
	p := openReport(t, browser, resultstest.Matrix(1))
	p.screenshot("one-version")
	p.shows("h1", "Conforms")
	p.shows(".comparison")
	p.assert(`document.querySelector(".words").offsetWidth > 100`)
}

func testMarkupStaysText(t *testing.T, browser context.Context) {
	const elements = `[...document.querySelectorAll("*")].map(e => e.tagName + ":" + e.getAttributeNames()).join()`
	plain := openReport(t, browser, resultstest.File(resultstest.Everywhere("plain")))
	p := openReport(t, browser, resultstest.File(resultstest.Everywhere(markup)))
	if evaluate[string](p, elements) != evaluate[string](plain, elements) {
		t.Error("the text added elements or attributes to the page")
	}
	p.do(chromedp.Click(chromedp.CSS("td.failed a")))
	p.shows("dialog pre", markup, markup, markup)
	p.assert(`document.querySelector("dialog a").href.endsWith("/evidence/a%20%231.txt")`)
}
