package browser

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/picture"
)

// settleTimeout is how long a page that has all its parts gets to stop fetching,
// and then to show something.
const settleTimeout = 10 * time.Second

// A Viewport is a size in pixels.
type Viewport struct {
	Width  int `json:"width"`
	Height int `json:"height"`
}

// DefaultViewport is the size of a page that is given none.
var DefaultViewport = Viewport{1280, 720}

// A visit is one page to open in a tab of its own.
type visit struct {
	page     string
	viewport Viewport
	// prelude runs before the page's own scripts.
	prelude string
	// counted has the page count its calls, and confirms answers its dialogs with yes.
	counted, confirms bool
	// inspect examines the page, once it has been asked for.
	inspect func(context.Context, *tab) error
}

type tab struct {
	*tabRecorder
	ready string
}

// open returns what was seen on the page, and does so after an error too.
func (s *session) open(v visit) (seen tabState, err error) {
	// While Vite bundles a new dependency, a page may get a mixture of old and new modules.
	const tries = 3
	for range tries {
		if seen, err = s.openOnce(v); err != nil || !seen.outdated {
			break
		}
	}
	return seen, err
}

func (s *session) openOnce(v visit) (tabState, error) {
	t := &tab{&tabRecorder{server: s.server, ignore: s.Ignore, open: map[network.RequestID]request{}}, s.Ready}
	life, closeTab := chromedp.NewContext(s.chromium.ctx, chromedp.WithNewWindow(false))
	defer closeTab()
	ctx, crash := context.WithCancelCause(life)
	defer crash(nil)
	err := chromedp.Listen(life, func(event any) {
		switch event.(type) {
		case *page.EventJavascriptDialogOpening:
			go chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: v.confirms}) //nolint:errcheck // A page that stays blocked runs out of time.
		case *inspector.EventTargetCrashed:
			crash(errCrashed)
		}
		t.onEvent(event)
	})
	if err != nil {
		return tabState{}, err
	}
	late := v.page + " did not load"
	if s.Ready != "" {
		late += " and become ready (" + s.Ready + ")"
	}
	err = s.withTimeout(ctx, late, "", func(ctx context.Context) error {
		if err := t.navigate(ctx, v); err != nil {
			return err
		}
		return v.inspect(ctx, t)
	})
	if errors.Is(context.Cause(ctx), errCrashed) {
		err = fmt.Errorf("%s: %w", v.page, errCrashed)
	}
	return t.state(), err
}

var errCrashed = errors.New("the page crashed the browser's tab")

func (t *tab) navigate(ctx context.Context, v visit) error {
	size := emulation.SetDeviceMetricsOverrideParams{Width: int64(v.viewport.Width), Height: int64(v.viewport.Height), DeviceScaleFactor: 1}
	if _, err := chromedp.Call(ctx, emulation.SetDeviceMetricsOverride, size); err != nil {
		return err
	}
	if v.counted {
		if err := countCalls(ctx); err != nil {
			return err
		}
	}
	if v.prelude != "" {
		_, errZone := chromedp.Call(ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "UTC"})
		_, errScript := chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: v.prelude})
		if err := errors.Join(errZone, errScript); err != nil {
			return err
		}
	}
	_, err := chromedp.Call(ctx, page.Navigate, page.NavigateParams{URL: t.server.origin.String() + v.page})
	return err
}

// evaluate awaits an expression in the page. A page may load another at any
// time, which loses the call, and then it is made again.
func evaluate[T any](ctx context.Context, expression string) (value T, err error) {
	const tries = 20
	for range tries {
		value, err = chromedp.Run(ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
		if _, threw := errors.AsType[*chromedp.ExceptionError](err); err == nil || threw || pause(ctx) != nil {
			break
		}
	}
	return value, err
}

// idleScript waits half a second on the page's own timer, so that timers which the
// page set earlier have fired, however slow the machine is. It gives true if the
// document has been parsed.
const idleScript = `new Promise(done => setTimeout(() => done(document.readyState != "loading"), 500))`

// settle waits until the page's scripts, styles and images have loaded, and it has
// made no new request for a while.
func (t *tab) settle(ctx context.Context) error {
	for deadline := time.Now().Add(settleTimeout); ; {
		before := t.state()
		parsed, err := evaluate[bool](ctx, idleScript)
		if err != nil {
			return err
		}
		switch now := t.state(); {
		case !parsed, before.loading && now.loading && now.started == before.started:
			deadline = time.Now().Add(settleTimeout)
		case now.started == before.started && !before.loading && !before.fetching, time.Now().After(deadline):
			return nil
		}
	}
}

// awaitReady calls meanwhile until the ready signal is true. A page that has
// failed may never give it, and is not waited for long.
func (t *tab) awaitReady(ctx context.Context, meanwhile func(context.Context) error) error {
	if t.ready == "" {
		return nil
	}
	// Until then, the expression may throw or its promise hang.
	signal := "Promise.race([(async () => Boolean(await (" + t.ready + "\n)))().catch(() => false), new Promise(done => setTimeout(done, 100, false))])"
	for deadline := time.Now().Add(settleTimeout); ; {
		ready, err := evaluate[bool](ctx, signal)
		if _, threw := errors.AsType[*chromedp.ExceptionError](err); threw {
			return badExpression("ready", t.ready, err)
		} else if err != nil || ready {
			return err
		}
		if len(failures(t.state().problems)) > 0 && time.Now().After(deadline) {
			t.report(NotReady, "the page did not become ready: %s", t.ready)
			return nil
		}
		if err := meanwhile(ctx); err != nil {
			return err
		}
	}
}

func badExpression(name, expression string, err error) error {
	return newTrouble(proof.BadArguments, "Correct "+name+" in "+proof.PolicyFile+", or the page.", "%s, `%s`, cannot be evaluated: %v", name, expression, err)
}

// loadedOwnPage reports whether the tab holds a page of our server's to look at.
func (t *tab) loadedOwnPage() bool {
	s := t.state()
	return t.server.owns(s.address) && s.status > 0 && s.status < 400
}

//go:embed content.js
var hasContentScript string

// screenshot also reports whether the page is blank: it has nothing that could
// be seen, or is all one colour. With no area, it shows the viewport.
func (t *tab) screenshot(ctx context.Context, area *page.Viewport) (png []byte, blank bool, err error) {
	content, err := evaluate[bool](ctx, hasContentScript)
	if err != nil {
		return nil, false, err
	}
	shot, err := chromedp.Call(ctx, page.CaptureScreenshot, page.CaptureScreenshotParams{
		Format: page.CaptureScreenshotFormatPng, Clip: area, CaptureBeyondViewport: new(area != nil),
	})
	if err != nil {
		return nil, false, err
	}
	return shot.Data, !content || errors.Is(picture.Validate(shot.Data), picture.ErrBlank), nil
}
