package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"unicode"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	jt "loopproof/internal/testkit/journaltest"
	"loopproof/internal/testkit/testenv"
)

// hostile is markup for each medium, and one word too long for any line.
var hostile = `</pre></title></style>"'><img class=planted src=planted.png onerror=alert(1)><script class=planted>alert(1)<` +
	"/script> [link](planted.html) **bold** | @someone \x1b[31m \u202e" + strings.Repeat("W", 300)

// hostileRun records a reviewed run in which every text that is not ours is hostile.
func hostileRun(t *testing.T) terminal {
	dir := t.TempDir()
	r := terminal{t: t, project: filepath.Join(dir, "p"), env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "LOOPPROOF_HOME=" + filepath.Join(dir, "state"), "HOSTILE=" + hostile,
	}}
	quoted := string(jt.Must(json.Marshal(hostile))(t))
	name := strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;", "\x1b", "").Replace(hostile)
	for path, text := range map[string]string{
		"loopproof.json": `{"proof": {"test": {"command": "sh test.sh", "junit": "junit.xml"}}, "score": {"target": 8.5},
			"captures": {"command": "sh render.sh"}, "critic": {"command": "sh review.sh", "rubric": "rubric.json", "references": ["front.png"]}}`,
		"rubric.json": `{"categories": [{"id": "form", "floor": 2, "description": ` + quoted + `}]}`,
		"front.png":   string(picture("reference")),
		"scene":       "0",
		".gitignore":  "junit.xml",
		"case.xml":    `<testsuite><testcase name="` + name + `">`,
		"test.sh": `printf '%s\n' "$HOSTILE"; test $(cat scene) != 0 || failure='<failure/>'
			{ cat case.xml; echo "$failure</testcase></testsuite>"; } > junit.xml; test -z "$failure"`,
		"render.sh":  `mkpng "$LOOPPROOF_OUT/front.png" $(cat scene); echo '{"views": [{"id": "front", "file": "front.png"}]}'`,
		"issue.json": `[{"id": "flat", "view": "front", "region": ` + quoted + `, "detail": ` + quoted + `}]`,
		"review.sh":  `printf '{"categories": {"form": %s}, "issues": %s}' $(cat scene) "$(cat issue.json)"`,
		"../build.sh": `echo $((LOOPPROOF_ITERATION + 5)) > scene; printf %s "$HOSTILE" > '<img class=planted src=planted.png>'
			loopproof claim "$HOSTILE" --cite check:test`,
	} {
		jt.Check(t, os.MkdirAll(r.project, 0o700))
		jt.Check(t, os.WriteFile(filepath.Join(r.project, path), []byte(text), 0o600))
	}
	r.loopproof(12, "run", hostile, "--max-iterations", "2", "--exec", "sh "+filepath.Join(dir, "build.sh"))
	r.loopproof(0, "accept", "--reason", hostile)
	r.loopproof(0, "promote", "--yes")
	jt.Check(t, os.Remove(filepath.Join(r.project, "<img class=planted src=planted.png>")))
	return r
}

func TestReportsKeepHostileTextInert(t *testing.T) {
	testenv.Need(t, "sh")
	t.Parallel()
	r := hostileRun(t)
	for _, name := range []string{"report", "history"} {
		for _, flags := range [][]string{nil, {"--markdown"}} {
			cmd := exec.CommandContext(t.Context(), "loopproof", append([]string{name}, flags...)...)
			cmd.Dir, cmd.Env = r.project, r.env
			text := string(jt.Must(cmd.Output())(t))
			steers := strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && unicode.IsControl(r) || r == '\u202e' })
			if steers || !strings.Contains(text, "planted") {
				t.Errorf("%s %v should show the text, without its control characters:\n%q", name, flags, text)
			}
			for _, markup := range []string{"<img", "<script", "[link](", "**bold**", " | @", "@someone"} {
				if flags != nil && strings.Contains(text, markup) {
					t.Errorf("%s --markdown holds %s", name, markup)
				}
			}
		}
	}
}

// pageFaults lists what is wrong with the page, with everything unfolded.
const pageFaults = `(async () => {
	const all = selector => [...document.querySelectorAll(selector)], faults = [];
	all("details").forEach(d => d.open = true);
	await Promise.all(all("img").map(i => i.decode().catch(() => faults.push("a picture does not decode"))));
	if (all("script, .planted, a").length) faults.push("text became markup");
	if (!document.body.innerText.includes("<img class=planted")) faults.push("the hostile text is not shown");
	if (/[\u001b\u202e]/.test(document.body.textContent)) faults.push("it holds control characters");
	if (document.documentElement.scrollWidth > document.documentElement.clientWidth) faults.push("it scrolls sideways");
	if (all("img:not([alt]), img[alt='']").length) faults.push("a picture has no words");
	if (document.querySelector("h1").getBoundingClientRect().bottom > 300) faults.push("the verdict is not first");

	const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
	const luminance = colours => {
		colours.forEach(colour => { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1) });
		const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(v => v / 255).map(v => v <= .04045 ? v / 12.92 : ((v + .055) / 1.055) ** 2.4);
		return .2126 * r + .7152 * g + .0722 * b + .05;
	};
	const behind = e => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : [];
	for (const e of all("body :not(svg, svg *)").filter(e => [...e.childNodes].some(n => n.nodeType == 3 && n.data.trim()))) {
		const ratio = luminance([getComputedStyle(e).color]) / luminance(behind(e));
		if (Math.max(ratio, 1 / ratio) < 4.5) faults.push("low contrast: " + e.outerHTML.slice(0, 80));
	}
	if (luminance(behind(document.body)) < .5 != matchMedia("(prefers-color-scheme: dark)").matches) faults.push("it ignores the colour scheme");
	return faults;
})()`

func inPage[T any](ctx context.Context, t *testing.T, script string) T {
	t.Helper()
	return jt.Must(chromedp.Run(ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise)))(t)
}

func TestPagesInChromium(t *testing.T) {
	testenv.Need(t, "sh", "chromium")
	t.Parallel()
	r := hostileRun(t)
	process, kill := chromedp.NewExecAllocator(t.Context(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"), chromedp.Flag("disable-component-update", true))...)
	defer kill()
	ctx, release := chromedp.NewContext(process, chromedp.WithErrorf(func(string, ...any) {}))
	defer release()
	var requests atomic.Int32
	jt.Check(t, chromedp.Listen(ctx, func(event any) {
		if e, ok := event.(*network.EventRequestWillBeSent); ok && !strings.HasPrefix(e.Request.URL, "data:") {
			requests.Add(1)
		}
	}))

	for name, shown := range map[string][]string{
		"report":  {"Not converged, but accepted", "target 8.5", "Fixed", "Previous best", "Reference", "Ranked issues", "Attempt 2", "+7", "unknown, not free"},
		"history": {"7 / 8.5", "the target stays 8.5", "no longer match"},
	} {
		file := r.loopproof(0, name, "--html", filepath.Join(t.TempDir(), name+".html")).at("file")
		requests.Store(0)
		jt.Must(chromedp.Run(ctx, chromedp.Navigate("file://"+file)))(t)

		for i := range inPage[int](ctx, t, `document.querySelectorAll("summary").length`) {
			state := fmt.Sprintf(`(s => [document.activeElement == s && getComputedStyle(s).outlineStyle != "none", s.parentElement.open])(document.querySelectorAll("summary")[%d])`, i)
			jt.Must(chromedp.Run(ctx, chromedp.KeyEvent("\t")))(t)
			before := inPage[[]bool](ctx, t, state)
			jt.Must(chromedp.Run(ctx, chromedp.KeyEvent("\r")))(t)
			if after := inPage[[]bool](ctx, t, state); !before[0] || before[1] == after[1] {
				t.Errorf("%s: the keyboard does not reach or work fold %d", name, i)
			}
		}
		for scheme, width := range map[string]int64{"light": 320, "dark": 1280} {
			jt.Must(chromedp.Call(ctx, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: width, Height: 700, DeviceScaleFactor: 1}))(t)
			jt.Must(chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}))(t)
			if faults := inPage[[]string](ctx, t, "scrollTo(0, 0);"+pageFaults); len(faults) > 0 {
				t.Errorf("%s, %s at %d pixels: %q", name, scheme, width, faults)
			}
		}
		text := inPage[string](ctx, t, `document.body.innerText`)
		for _, want := range shown {
			if !strings.Contains(text, want) {
				t.Errorf("%s does not show %q", name, want)
			}
		}
		if n := requests.Load(); n != 1 {
			t.Errorf("%s made %d requests, its own included", name, n)
		}
	}
}
