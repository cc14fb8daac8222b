package report

import (
	"bytes"
	"context"
	"fmt"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/claimcheck/claimcheck/internal/results"
	"github.com/claimcheck/claimcheck/internal/results/resultstest"
)

const (
	specIDs       = ".spec th b"
	fitsTheWindow = "document.documentElement.scrollWidth <= document.documentElement.clientWidth"
	// wholeDescriptions holds if every one is shown, and none is cut off.
	wholeDescriptions = `[...document.querySelectorAll("#matrix .spec th small")].every(e =>
		e.checkVisibility() && e.offsetWidth > 100 && e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight + 1)`
	secretSpec = "expansion/secret-reaches-driver"
	failedCell = "#matrix td.failed a"
)

func inWindow(selector string) string {
	return `(box => box.top > -1 && box.bottom <= innerHeight)(document.querySelector("` + selector + `").getBoundingClientRect())`
}

func TestPageInABrowser(t *testing.T) {
	chromium := startBrowser(t)
	for name, test := range map[string]func(tab){
		"overview":   testOverview,
		"features":   testFeatures,
		"scorecard":  testScorecard,
		"failure":    testFailure,
		"details":    testDetails,
		"selecting":  testSelectingText,
		"filters":    testFilters,
		"search":     testSearch,
		"address":    testAddress,
		"comparison": testComparison,
		"keyboard":   testKeyboard,
		"dark mode":  testDarkMode,
		"phone":      testPhone,
		"print":      testPrint,
		"no scripts": testWithoutScripts,
	} {
		t.Run(name, func(t *testing.T) { test(openReport(t, chromium, resultstest.MatrixOf(18, 30))) })
	}
	t.Run("one version", func(t *testing.T) { testOneVersion(t, chromium) })
	t.Run("no overlap", func(t *testing.T) { testComparisonWithoutOverlap(t, chromium) })
	t.Run("no runs", func(t *testing.T) { openReport(t, chromium, resultstest.File()).shows("h1", "No verdict") })
	t.Run("markup", func(t *testing.T) { testMarkupStaysText(t, chromium) })
}

func testOverview(p tab) {
	p.screenshot("overview")
	p.shows("h1", "Fails")
	p.shows("h2", "Failures", "Not tested", "Features by version", "Scorecard of reference", "Every spec", "Environments")
	p.shows(".tally span:not(.mark)", "1 failed", "29 present", "1 absent", "1 known-issue", "1 not-applicable", "1 not-covered", "4 versions not run")
	p.shows(".gap b", "Kubernetes 1.19, 1.26 to 1.28 not run.", "1 spec not covered.")
	p.click("#untested summary")
	p.shows(".reasons p", "it needs a real cloud", "cloud/disk ")
	p.assert(fitsTheWindow + " && " + wholeDescriptions)
	p.assert(`document.querySelector("#matrix thead th:last-child").getBoundingClientRect().right <= document.querySelector(".frame").getBoundingClientRect().right`)
	p.assert(`(document.querySelector("#matrix tbody:nth-of-type(4)").scrollIntoView(), Math.abs(document.querySelector("#matrix thead th").getBoundingClientRect().top) < 1)`)
}

func testFeatures(p tab) {
	p.shows(".features tbody tr:first-child small", "Expected: from 1.27, and behind the gate CSINodeExpandSecret from 1.25",
		"Seen: ⊖ absent on 1.17, 1.18, 1.20 to 1.25; ✓ present on 1.29 to 1.34; not tested on 1.27 itself")
	p.shows(".features tbody tr:first-child .expected .mark", "⊖", "⚑", "✓", "✓")
	p.click(".features tbody th > a")
	p.shows(specIDs, secretSpec)
	p.shows(".bounds", "expected from 1.27, gated from 1.25")
	p.shows("#matrix .spec td:is(:nth-of-type(1), :last-child)", "⊖absent", "✓")
	p.assert(inWindow(`#matrix .spec:not([hidden])`))
	p.click("#matrix .spec:not([hidden]) td:nth-of-type(13) a")
	p.assert(`dialog.innerText.includes("The versions in between were not tested. Expected: from 1.27")`)
}

func testScorecard(p tab) {
	p.shows("#scorecard .card > p:first-child", "25 specs used the driver. Counted apart: 4 that did not, and say nothing about it.")
	p.shows(".scores td:nth-of-type(1)", "required", "not claimed; left to be tried", "not claimed; detected", "claimed")
	p.shows(".scores td:nth-of-type(2)", "23 specs", "1 spec", "1 spec", "0 specs")
	p.shows(".scores .outcome b", "works", "works", "fails 1 spec", "not tested")
	p.shows(".facts > *", "Filesystems that grow", "xfs expansion/online")
	p.shows(".chart b", "Bind a claim", "Start a pod", "Delete a volume")
	// Every volume took 1 s to delete, which is where the axis says so.
	p.assert(`Math.abs([...document.querySelectorAll(".median")].at(-1).getBoundingClientRect().x -
		(box => box.x + box.width / 2)([...document.querySelectorAll(".axis text")].find(e => e.textContent === "1s").getBoundingClientRect())) < 3`)
}

func testFailure(p tab) {
	p.assert(inWindow("#failures .reason") + " && " + inWindow("#failures .step.trouble"))
	p.shows("#failures .timeline b", "running a pod with a claim", "CreateVolume", "changing the claim", "NodeExpandVolume", "VolumeResizeFailed", "reading the data back")
	p.shows("#failures .timeline strong", "failed here", "Internal", "warning")
	p.shows("#failures .step.trouble b", "changing the claim")
	p.assert(`document.querySelector(".evidence a").href === new URL("evidence/events.txt", location).href`)
	p.click("#failures .evidence summary")
	p.shows(".excerpt", "Warning VolumeResizeFailed")

	_, err := chromedp.CallBrowser(p.ctx, browser.SetPermission, browser.SetPermissionParams{
		Permission: &browser.PermissionDescriptor{Name: "clipboard-read"}, Setting: browser.PermissionSettingGranted})
	noError(p, err)
	p.click("#failures .copy")
	_, err = chromedp.Run(p.ctx, chromedp.Poll[bool](`document.querySelector(".copy").textContent === "Copied"`))
	noError(p, err)
	if copied := await[string](p, "navigator.clipboard.readText()"); copied != "claimcheck run --kubernetes 1.22 --spec expansion/online" {
		p.Errorf("the clipboard has %q", copied)
	}
}

func testDetails(p tab) {
	p.click(failedCell)
	p.screenshot("failure")
	p.shows("dialog h3", "expansion/online on v1.22.18")
	p.shows("dialog h4", "Facts", "Rerun", "Time line", "Evidence")
	p.click("#close")
	p.click("#matrix td.known-issue a")
	p.assert(`dialog.querySelector("h4 + p a").href === "` + resultstest.DeviceIssue + `"`)
	p.click("#close")
	p.click("#matrix thead .idle a")
	p.shows("dialog .problem", "Not run: no node image can be had on this host")
	p.press(kb.Escape)
	p.click("#matrix thead th:last-child a")
	p.assert(`dialog.innerText.includes("containerd 1.7.24")`)
}

func testSelectingText(p tab) {
	p.click(failedCell)
	at := evaluate[[]float64](p, `(box => [box.left + 200, box.top + 18])(dialog.querySelector(".reason").getBoundingClientRect())`)
	drag := func(fromX, toX float64) {
		p.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, fromX, at[1], chromedp.ButtonLeft, chromedp.ClickCount(1)),
			chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, toX, at[1], chromedp.ButtonLeft),
			chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, toX, at[1], chromedp.ButtonLeft, chromedp.ClickCount(1)))
	}
	drag(at[0], 5)
	p.assert(`dialog.open && String(getSelection()).length > 5`)
	drag(5, 5)
	p.assert(`!dialog.open && location.hash === ""`)
}

func testFilters(p tab) {
	p.shows("#shown", "30 of 30 specs")
	p.choose("subject", "block")
	p.shows(specIDs, "block/privileged-device", "block/unbound-when-gate-off")
	p.choose("result", "known-issue")
	p.shows(specIDs, "block/privileged-device")
	p.choose("result", "failed")
	p.shows("#nothing", "No spec matches these filters.")
	p.choose("subject", "All")
	p.shows(specIDs, "expansion/online")
	p.shows("tr.subject th", "expansion")
	p.click(".tally .absent a")
	p.shows(specIDs, secretSpec)
}

func testSearch(p tab) {
	for text, want := range map[string][]string{
		secretSpec:                 {secretSpec},
		"PENDING filesystemresize": {"expansion/online"},
		"pool is full":             {"expansion/online"},
		"made-up cloud":            {"cloud/disk"},
		"stays unbound":            {"block/unbound-when-gate-off"},
		"a.*(":                     nil,
	} {
		p.do(chromedp.SendKeys(chromedp.CSS("#q"), text+kb.Enter))
		p.shows(specIDs, want...)
		p.back()
		p.shows("#shown", "30 of 30 specs")
	}
}

func testAddress(p tab) {
	p.do(chromedp.SendKeys(chromedp.CSS("#q"), "node-expand secret"))
	p.choose("subject", "expansion")
	p.choose("from", "1.25")
	p.click("#changes td.absent a")
	p.visit(evaluate[string](p, "location.hash"))
	p.shows("dialog h3", secretSpec+" on v1.25.15")
	p.click("#close")
	p.assert(`q.value === "node-expand secret" && subject.value === "expansion" && byId("compare").checked && from.value === "1.25" && to.value === "1.34"`)
	p.assert(inWindow("#changes"))

	p.visit("")
	p.click("#matrix tbody:last-child td.present a")
	place := evaluate[float64](p, "scrollY")
	p.back()
	p.assert(fmt.Sprintf("!dialog.open && scrollY > 1000 && scrollY === %v", place))
	p.choose("subject", "cloud")
	p.back()
	p.shows("#shown", "30 of 30 specs")
	p.assert(fmt.Sprintf("subject.value === '' && scrollY === %v", place))

	p.visit("#spec=no/such&on=1.99&subject=%22%5D&from=1.2&to=1.29")
	p.shows("dialog")
	p.shows("#nothing", "This report has no Kubernetes 1.2. There is nothing to compare.")
}

func testComparison(p tab) {
	p.click("#compare")
	p.screenshot("comparison")
	p.shows(".specs thead b", "From 1.17", "To 1.34")
	p.shows(specIDs, "block/privileged-device", "block/unbound-when-gate-off", secretSpec)
	p.shows(".change", "Fixed: known-issue → present", "present → not-applicable", "absent → present")
	p.shows("#shown", "From 1.17 to 1.34: 3 changes in 29 specs. Not compared, for want of a result on both: 1 spec")
	p.shows(".shifted")

	p.visit("#from=1.29&to=1.22")
	p.shows(".specs thead b", "From 1.29", "To 1.22")
	p.shows(".change", "Regression: present → failed", "present → absent")
	p.shows("#changes tr:last-child .words", "present the node-expand secret reaches the driver", "absent the node-expand secret does not reach the driver")
	p.choose("to", "1.30")
	p.shows("#nothing", "Nothing changes in the 29 specs with a result on both versions.")

	const why = " was not run (no node image can be had on this host). "
	p.choose("to", "1.27 (not run)")
	p.shows(specIDs)
	p.shows("#nothing", "1.27"+why+"There is nothing to compare.")
	p.choose("from", "1.26 (not run)")
	p.shows("#nothing", "1.26"+why+"1.27"+why+"There is nothing to compare.")
	p.click("#compare")
	p.shows("#shown", "30 of 30 specs")
}

func testComparisonWithoutOverlap(t *testing.T, chromium context.Context) {
	run, saw, spec := resultstest.Run, resultstest.Saw, resultstest.Spec
	p := openReport(t, chromium, resultstest.File(run("v1.25.1", saw("a/x", ""), spec("a/y", results.Skipped)), run("v1.29.1", saw("a/y", ""))))
	p.click("#compare")
	p.shows("#nothing", "No spec has a result on both versions. There is nothing to compare.")
}

func testKeyboard(p tab) {
	// To the search by the page's own link, the first subject, and then past the other filters into the table.
	p.press(kb.Tab, kb.Tab, kb.Tab, kb.Tab, kb.Tab, kb.Enter)
	p.painted()
	p.press(kb.Tab, kb.Tab, kb.ArrowDown, kb.Tab, kb.Tab, kb.Tab, kb.Tab, kb.Tab)
	p.press(kb.ArrowDown, kb.ArrowDown, kb.End, kb.ArrowLeft, kb.Enter)
	p.shows("dialog h3", "block/unbound-when-gate-off on v1.33.7")
	p.press(kb.Escape)
	p.shows("dialog")
	p.assert(`location.hash === "#subject=block"`)
	p.press(kb.ArrowUp, kb.Home, kb.ArrowRight, kb.Enter)
	p.shows("dialog h3", "block/privileged-device on v1.18.22")
	p.press(kb.Escape, kb.Tab)
	p.assert(`!document.activeElement.closest("table")`)
}

func testDarkMode(p tab) {
	for scheme, red := range map[string]string{"light": "> 200", "dark": "< 50"} {
		p.emulate("screen", scheme)
		p.screenshot(scheme)
		p.assert(`getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] ` + red)
		// WCAG's contrast ratio, which axe does not measure for a lone symbol.
		p.assert(`[...document.querySelectorAll(".key .mark, .seal")].every(e => {
			const luminance = colour => {
				const [r, g, b] = colour.match(/[\d.]+/g).map(v => ((v / 255 + 0.055) / 1.055) ** 2.4);
				return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
			};
			const style = getComputedStyle(e), ratio = luminance(style.color) / luminance(style.backgroundColor);
			return Math.max(ratio, 1 / ratio) >= 4.5;
		})`)
	}
}

func testPhone(p tab) {
	p.do(chromedp.EmulateViewport(375, 740, chromedp.EmulateMobile))
	p.screenshot("phone")
	p.assert(fitsTheWindow + " && innerWidth === 375 && " + wholeDescriptions)
	p.assert(`(document.querySelector(".frame").scrollTo(9999, 0), document.querySelector(".spec th").getBoundingClientRect().left > 0)`)
	p.click("#compare")
	p.assert(`(frame => (frame.scrollIntoView(), frame.scrollWidth <= frame.clientWidth))(document.querySelector(".frame"))`)
	p.screenshot("phone-comparison")
}

func testPrint(p tab) {
	p.assert(`(addEventListener("beforeprint", () => window.unfolded = document.querySelector(".reasons").checkVisibility()), true)`)
	document, err := chromedp.Run(p.ctx, chromedp.PrintToPDF())
	noError(p, err)
	if !bytes.HasPrefix(document, []byte("%PDF")) {
		p.Error("no PDF")
	}
	p.assert(`window.unfolded`)
	// The width of A4 within its margins.
	p.do(chromedp.EmulateViewport(718, 1000))
	p.emulate("print", "dark")
	p.shows("#filters, nav, .copy")
	p.assert(fitsTheWindow + " && " + wholeDescriptions + ` && getComputedStyle(document.body).color.match(/\d+/)[0] < 50`)
	p.assert(`[...document.querySelectorAll(".grid:not([hidden]) thead th:last-child")].every(e => e.checkVisibility() && e.getBoundingClientRect().right <= 718)`)
}

func testWithoutScripts(p tab) {
	_, err := chromedp.Call(p.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	noError(p, err)
	p.do(chromedp.Reload(), chromedp.Click(chromedp.CSS(failedCell)), chromedp.WaitVisible(chromedp.CSS("article:target")))
	p.shows("#filters, .copy")
	p.shows("#results h3", "expansion/online on v1.22.18")
}

func testOneVersion(t *testing.T, chromium context.Context) {
	p := openReport(t, chromium, resultstest.MatrixOf(1, 30))
	p.screenshot("one-version")
	p.shows("h1", "Conforms")
	p.shows(".comparison")
	p.shows("td.absent .words", "absent the node-expand secret does not reach the driver")
}

func testMarkupStaysText(t *testing.T, chromium context.Context) {
	const elements = `[...document.querySelectorAll("*")].map(e => e.tagName + ":" + e.getAttributeNames()).join()`
	show := func(text string) tab {
		p := openReport(t, chromium, resultstest.File(resultstest.Everywhere(text)))
		p.click(failedCell)
		return p
	}
	plain := evaluate[string](show("plain"), elements)
	const text = "</noscript>" + markup
	p := show(text)
	if evaluate[string](p, elements) != plain {
		t.Error("the text added elements or attributes to the page")
	}
	p.shows("dialog :is(.reason, .command pre, dt, dd, .timeline b)", text, text, text, text, text, text, text)
	p.assert(`dialog.querySelector("a").href.endsWith("/evidence/a%20%231.txt")`)
}

// BenchmarkPage has 20 versions and 200 specs. Each operation ends when the browser has drawn its result.
func BenchmarkPage(b *testing.B) {
	chromium := startBrowser(b)
	for _, c := range []struct {
		name string
		act  func(p tab, round int)
	}{
		{"open", func(p tab, _ int) { p.visit("") }},
		{"search", func(p tab, round int) {
			p.assert(fmt.Sprintf(`(go({q: %q}), true)`, []string{"expansion", ""}[round%2]))
		}},
		{"compare", func(p tab, round int) {
			p.assert(fmt.Sprintf(`(go({from: "1.17", to: %q}), true)`, []string{"1.34", ""}[round%2]))
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			p := openReport(b, chromium, resultstest.MatrixOf(20, 200))
			p.assert(`(byId("filters").scrollIntoView(), true)`)
			p.painted()
			for round := 0; b.Loop(); round++ {
				c.act(p, round)
				p.painted()
			}
		})
	}
}
