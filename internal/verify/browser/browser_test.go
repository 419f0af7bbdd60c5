package browser

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/chromedp/cdproto/network"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/picture"
	"loopproof/internal/testkit/testenv"
)

// TestMain lets the test binary stand in for a project's dev server.
func TestMain(m *testing.M) {
	if slices.Contains(os.Args, "dev-server") {
		fmt.Println(http.ListenAndServe(loopback+":"+os.Getenv("PORT"), devServer()))
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func devServer() http.Handler {
	mux := http.NewServeMux()
	page := func(path, html string) {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html>", html) })
	}
	page("/{$}", `<script src="/late.js"></script><a href="/broken">a</a> <a href="/private">b</a> <a href="/logout">c</a> <a href="/guide.pdf">d</a>
		<script>fetch("/private"); new EventSource("/events")</script>`)
	mux.HandleFunc("/private", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "sign in", http.StatusUnauthorized) })
	mux.HandleFunc("/broken", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Println("template cart.html is missing")
		http.Error(w, "oops", http.StatusInternalServerError)
	})
	mux.HandleFunc("/events", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	var bundled atomic.Bool
	mux.HandleFunc("/late.js", func(w http.ResponseWriter, _ *http.Request) {
		if !bundled.Swap(true) {
			w.WriteHeader(http.StatusGatewayTimeout)
			return
		}
		time.Sleep(1500 * time.Millisecond)
		fmt.Fprint(w, `console.error("compiled at last")`)
	})
	return mux
}

func needChromium(t *testing.T) {
	t.Helper()
	if _, err := findChromium(""); err != nil {
		testenv.Skip(t, err.Error())
	}
	t.Parallel()
}

func siteOf(t *testing.T, files map[string]string) Site {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if strings.HasSuffix(name, ".html") {
			text = "<!doctype html>" + text
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Site{Static: dir, Timeout: 5 * time.Minute}
}

func wantFindings(t *testing.T, result proof.Result, log fmt.Stringer, want ...string) {
	t.Helper()
	var got []string
	for _, f := range result.Findings {
		got = append(got, f.Rule+" "+f.Key)
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) || result.Outcome() != proof.Failed {
		t.Errorf("%s with findings\n%s\nwant\n%s\nThe log:\n%s", result.Outcome(), strings.Join(got, "\n"), strings.Join(want, "\n"), log)
	}
}

func TestCheckTellsBrokenPagesFromHonestOnes(t *testing.T) {
	needChromium(t)
	site := siteOf(t, map[string]string{
		"index.html": `<link rel="icon" href="none.png"><h1>Honest</h1><img src="ads/x.png"><script>
			alert("hello"); console.error("only a warning"); new Worker("worker.js");
			const late = Promise.reject(new Error("handled")); setTimeout(() => late.catch(() => {}), 50);
			const stop = new AbortController(); fetch("worker.js", {signal: stop.signal}).catch(() => {}); stop.abort();</script>`,
		"worker.js": "", ".env": "SECRET=1",
		"slow.html": `<div id="app"></div><script>setTimeout(() => app.attachShadow({mode: "open"}).innerHTML = "<p>Late</p>", 1500)</script>`,
		"errors.html": `<p>x</p><img src="gone.png"><script src=".env"></script><script>setTimeout(() => nothing(), 200); Promise.reject("no");
			try { null.x } catch (e) { console.error("boundary", e) }</script>`,
		"empty.html": `<body style="background: linear-gradient(red, blue); height: 99vh"><div id="app"></div><script>let let</script>`,
	})
	site.Ignore = []string{"/ads/"}
	out, log := t.TempDir(), &strings.Builder{}
	result, err := Check(t.Context(), site, nil, proof.Tour{}, out, log)
	if err != nil {
		t.Fatal(err)
	}
	wantFindings(t, result, log,
		"failed_request /errors.html: the request for /gone.png gave status 404",
		"failed_request /errors.html: the request for /.env gave status 404",
		"page_error /errors.html: Uncaught ReferenceError: nothing is not defined",
		"page_error /errors.html: Uncaught (in promise) no",
		"page_error /errors.html: Caught and logged TypeError: Cannot read properties of null (reading 'x')",
		"page_error /empty.html: Uncaught SyntaxError: let is disallowed as a lexically bound name",
		"blank_page /empty.html: the page is blank",
	)
	for _, name := range []string{"1-index.png", "4-slow.png"} {
		png, _ := os.ReadFile(filepath.Join(out, name))
		if err := picture.Validate(png); err != nil {
			t.Error(name, err)
		}
	}
}

func TestCheckStartsASlowServerAndFollowsItsLinks(t *testing.T) {
	needShell(t)
	needChromium(t)
	log := &strings.Builder{}
	result, err := Check(t.Context(), Site{Serve: fmt.Sprintf("sleep 1; %q dev-server", os.Args[0]), Timeout: 5 * time.Minute}, nil, proof.Tour{}, t.TempDir(), log)
	if err != nil {
		t.Fatal(err)
	}
	wantFindings(t, result, log, "bad_status /broken: the page gave status 500")
	if !strings.Contains(log.String(), "compiled at last") {
		t.Errorf("the slow script was not waited for:\n%s", log)
	}
}

func needShell(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "windows" {
		testenv.Skip(t, "the server's command needs a POSIX shell")
	}
}

func TestWhatKeepsACheckFromRunningIsTrouble(t *testing.T) {
	needShell(t)
	for _, c := range []struct {
		site  Site
		cause proof.Cause
		says  string
	}{
		{Site{}, proof.BadArguments, "Set proof.browser"},
		{Site{Static: ".", Chromium: "no-such-browser"}, proof.MissingTool, "Install it with"},
		{Site{Static: ".", Chromium: "false"}, proof.MissingTool, "Chromium did not start"},
		{Site{Static: "dist", Chromium: "false"}, proof.BadArguments, "no folder dist"},
		{Site{Serve: "echo no database; exit 4", Chromium: "false"}, proof.BadArguments, "exited 4; the server printed:\nno database"},
		{Site{Serve: "no-such-server", Chromium: "false"}, proof.MissingTool, "Install the project's dependencies"},
		{Site{Serve: "sleep 600", Chromium: "false", Timeout: time.Second}, proof.TimedOut, "did not listen on $PORT"},
	} {
		log := &strings.Builder{}
		result, err := Check(t.Context(), c.site, nil, proof.Tour{}, t.TempDir(), log)
		if err != nil || result.Outcome() != proof.Errored || result.Trouble.Cause != c.cause || !strings.Contains(log.String(), c.says) {
			t.Errorf("%+v gave %+v, %v, and said %q", c.site, result.Trouble, err, log)
		}
	}
}

func TestOnlyAnotherHostIsExcusedForBeingUnreachable(t *testing.T) {
	for _, c := range []struct {
		address, failure string
		warning          bool
	}{
		{"https://fonts.example/a.css", "net::ERR_NAME_NOT_RESOLVED", true},
		{"https://fonts.example/a.css", "net::ERR_BLOCKED_BY_ORB", false},
		{"http://localhost:9000/api", "net::ERR_CONNECTION_REFUSED", false},
	} {
		w := &tabRecorder{server: &server{origin: &url.URL{Host: "127.0.0.1:8000"}}, open: map[network.RequestID]request{"1": {address: c.address}}}
		w.onEvent(&network.EventLoadingFailed{RequestID: "1", ErrorText: c.failure})
		if got := w.state().problems; len(got) != 1 || got[0].Warning != c.warning {
			t.Errorf("%s with %s gave %+v", c.address, c.failure, got)
		}
	}
}

func TestStaticPagesAreWholeDocuments(t *testing.T) {
	whole := &fstest.MapFile{Data: []byte("<!DOCTYPE html>")}
	got := staticPages(fstest.MapFS{
		"index.html": whole, "a/index.html": whole, "z é.html": whole, "nav.html": {Data: []byte("<nav>")},
		"node_modules/x/index.html": whole, "coverage/index.html": whole, ".cache/x.html": whole,
	})
	if want := []string{"/", "/z%20%C3%A9.html", "/a/"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// restless draws with everything that differs from one load to the next.
const restless = `<style>p { animation: spin 1s infinite } @keyframes spin { to { rotate: 1turn } }</style><p></p><input autofocus><canvas></canvas><script>
	const gl = document.querySelector("canvas").getContext("webgl2");
	let frames = 0;
	requestAnimationFrame(function draw(time) {
		if (++frames == 2) fetch("/").then(() => window.loaded = true);
		gl.clearColor(Math.random(), time / 100, frames / 10, 1);
		gl.clear(gl.COLOR_BUFFER_BIT);
		document.querySelector("p").textContent = [new Date().toISOString(), Date.now(), performance.now(), Math.random()];
		requestAnimationFrame(draw);
	});
	console.error("low on polygons")</script>`

func TestCapturesRepeatToThePixel(t *testing.T) {
	needChromium(t)
	site := siteOf(t, map[string]string{"index.html": restless})
	site.Ready = "loaded"
	spec := CaptureSpec{Views: []View{{"front", "/?a", Viewport{400, 300}}}, Warmup: 4, Pose: "({eye: location.search})", Conditions: "gl.getError()"}
	var pictures [2][]byte
	for i := range pictures {
		out := t.TempDir()
		c, err := Capture(t.Context(), site, spec, out)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(c.Engine, "/") || c.Warmup != 4 || string(c.Views[0].Pose.Camera) != `{"eye":"?a"}` ||
			string(c.Conditions.Views["front"]) != "0" || len(c.Diagnostics["front"]) != 1 {
			t.Errorf("the record is %+v", c)
		}
		if pictures[i], err = os.ReadFile(filepath.Join(out, c.Views[0].File)); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(pictures[0], pictures[1]) {
		t.Error("two captures of one page differ")
	}
}

func TestABlankViewIsNoCapture(t *testing.T) {
	needChromium(t)
	site := siteOf(t, map[string]string{"index.html": `<canvas></canvas>`})
	_, err := Capture(t.Context(), site, CaptureSpec{Views: []View{{"front", "/", Viewport{200, 200}}}, Warmup: 1}, t.TempDir())
	if err == nil || !strings.Contains(err.Error(), `"front": /: the page is blank`) {
		t.Errorf("got %v", err)
	}
}

func TestAPageThatNeverLoadsRunsOutOfTime(t *testing.T) {
	needChromium(t)
	err := siteOf(t, map[string]string{"index.html": `<p>x</p>`}).withSession(t.Context(), func(s *session) error {
		s.Ready, s.Timeout = "new Promise(() => {})", 2*time.Second
		return newChecker(s, nil, proof.Tour{}, t.TempDir(), io.Discard).run(t.Context())
	})
	if late, ok := errors.AsType[*troubleError](err); !ok || late.Cause != proof.TimedOut {
		t.Errorf("got %v", err)
	}
}

func TestAProblemIsRedactedBeforeItIsCut(t *testing.T) {
	w := tabRecorder{server: newServer()}
	w.server.origin = &url.URL{Scheme: "http", Host: loopback + ":1"}
	w.report(PageError, "%s ghp_0123456789abcdefghijklmnopqrstuv", strings.Repeat("-", maxMessage-13))
	if got := w.problems[0].Message; strings.Contains(got, "01234567") {
		t.Errorf("got %q", got)
	}
}

func TestAFolderIsServedAsAStaticHostWould(t *testing.T) {
	site := siteOf(t, map[string]string{"pricing.html": "prices", "both": "plain", "both.html": "page", ".hidden.html": "secret"})
	const prices, missing = "<!doctype html>prices", "404 page not found\n"
	for path, want := range map[string]string{"/pricing": prices, "/pricing.html": prices, "/both": "plain", "/pricing/": missing, "/.hidden": missing, "/": missing} {
		reply := httptest.NewRecorder()
		if staticHandler(site.Static).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil)); reply.Body.String() != want {
			t.Errorf("%s: got %q, want %q", path, reply.Body, want)
		}
	}
}
