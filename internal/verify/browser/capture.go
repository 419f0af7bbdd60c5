package browser

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// DefaultWarmup is the number of warm-up frames unless another is given.
const DefaultWarmup = 3

// MaxPageHeight is where the picture of a full page ends, in pixels. A model shrinks a taller one past reading.
const MaxPageHeight = 4000

// A CaptureSpec is the views to capture of a site.
type CaptureSpec struct {
	Views []View
	// Warmup is the number of frames drawn between the ready signal and the picture.
	Warmup int
	// FullPage extends each picture below its viewport, to the end of the page.
	FullPage bool
	// Pose and Conditions are JavaScript expressions, by which a page says
	// where its camera is and what else a fair comparison depends on.
	Pose, Conditions string
}

// A View is one page at one size.
type View struct {
	ID, Page string
	Viewport Viewport
}

// Captures is what every captures command prints.
type Captures struct {
	Engine     string     `json:"engine"`
	Warmup     int        `json:"warmup"`
	Conditions Conditions `json:"conditions"`
	Views      []Captured `json:"views"`
	// Diagnostics holds the warnings of each view that has any.
	Diagnostics map[string][]Problem `json:"diagnostics"`
}

// Conditions are what the pixels depend on, beside the candidate and the engine.
type Conditions struct {
	Renderer string `json:"renderer"`
	Platform string `json:"platform"`
	// Views holds what each page said of itself.
	Views map[string]json.RawMessage `json:"views,omitempty"`
}

// Captured is one view's picture.
type Captured struct {
	ID string `json:"id"`
	// File is its name in the output folder.
	File string `json:"file"`
	Pose Pose   `json:"pose"`
}

// A Pose is equal for two pictures that were taken from the same place.
type Pose struct {
	Page     string          `json:"page"`
	Viewport Viewport        `json:"viewport"`
	Camera   json.RawMessage `json:"camera,omitempty"`
}

//go:embed still.js
var freezeScript string

// Capture writes a PNG file of each view in the folder out. A page that would
// fail Check is an error, and its picture is left for diagnosis.
func Capture(ctx context.Context, site Site, spec CaptureSpec, out string) (Captures, error) {
	c := Captures{
		Warmup: spec.Warmup, Diagnostics: map[string][]Problem{},
		Conditions: Conditions{Renderer: "software", Platform: runtime.GOOS + "/" + runtime.GOARCH, Views: map[string]json.RawMessage{}},
	}
	err := site.withSession(ctx, func(s *session) error {
		c.Engine = s.chromium.version
		for _, view := range spec.Views {
			if err := c.add(s, spec, view, out); err != nil {
				return fmt.Errorf("cannot capture the view %q: %w", view.ID, err)
			}
		}
		return nil
	})
	if ctx.Err() != nil {
		return c, ctx.Err()
	}
	return c, err
}

func (c *Captures) add(s *session, spec CaptureSpec, view View, out string) error {
	taken := Captured{ID: view.ID, File: view.ID + ".png", Pose: Pose{Page: view.Page, Viewport: view.Viewport}}
	var conditions json.RawMessage
	seen, err := s.open(visit{page: view.Page, viewport: view.Viewport, prelude: freezeScript, inspect: func(ctx context.Context, t *tab) error {
		if err := t.settle(ctx); err != nil || !t.loadedOwnPage() {
			return err
		}
		picture, err := t.capture(ctx, spec, view.Viewport)
		if err != nil {
			return err
		}
		var errPose, errConditions error
		taken.Pose.Camera, errPose = evaluateJSON(ctx, "pose", spec.Pose)
		conditions, errConditions = evaluateJSON(ctx, "conditions", spec.Conditions)
		return errors.Join(errPose, errConditions, os.WriteFile(filepath.Join(out, taken.File), picture, 0o644))
	}})
	if failed := failures(seen.problems); len(failed) > 0 {
		lines := make([]string, len(failed))
		for i, p := range failed {
			lines[i] = view.Page + ": " + p.String()
		}
		return errors.New(strings.Join(lines, "\n"))
	}
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(out, taken.File)); err != nil {
		return fmt.Errorf("%s led to %s, which is no page of the server's", view.Page, s.server.normalize(seen.address))
	}
	c.Views = append(c.Views, taken)
	if conditions != nil {
		c.Conditions.Views[view.ID] = conditions
	}
	if len(seen.problems) > 0 {
		c.Diagnostics[view.ID] = seen.problems
	}
	return nil
}

// capture draws frames until the page is ready, with its clock at zero. Then
// it draws the warm-up frames, a sixtieth of a second apart, and no more.
func (t *tab) capture(ctx context.Context, spec CaptureSpec, viewport Viewport) ([]byte, error) {
	// What a frame asks for arrives before the next, however slow the machine.
	draw := func(ctx context.Context, call string) error {
		before := t.state().started
		_, err := evaluate[bool](ctx, "loopproofStill."+call+".then(() => true)")
		if err != nil || t.state().started == before {
			return err
		}
		return t.settle(ctx)
	}
	if err := t.awaitReady(ctx, func(ctx context.Context) error { return draw(ctx, "frame()") }); err != nil {
		return nil, err
	}
	if err := draw(ctx, fmt.Sprintf("warmUp(%d)", spec.Warmup)); err != nil {
		return nil, err
	}
	var area *page.Viewport
	if spec.FullPage {
		height, err := evaluate[int](ctx, pageHeightScript)
		if err != nil {
			return nil, err
		}
		if height = min(height, MaxPageHeight); height > viewport.Height {
			area = &page.Viewport{Width: float64(viewport.Width), Height: float64(height), Scale: 1}
		}
	}
	picture, blank, err := t.screenshot(ctx, area)
	if blank {
		t.report(BlankPage, "the page is blank")
	}
	return picture, err
}

// pageHeightScript first loads the images that would wait for a reader to scroll to them.
const pageHeightScript = `Promise.allSettled([...document.images].map((image) => { image.loading = "eager"; return image.decode() }))
	.then(() => (document.scrollingElement ?? document.documentElement).scrollHeight)`

// evaluateJSON returns an expression's value as JSON, and nil for no expression.
func evaluateJSON(ctx context.Context, name, expression string) (json.RawMessage, error) {
	if expression == "" {
		return nil, nil
	}
	text, err := evaluate[string](ctx, "(async () => JSON.stringify(await ("+expression+"\n)) ?? '')()")
	if _, threw := errors.AsType[*chromedp.ExceptionError](err); threw {
		return nil, badExpression(name, expression, err)
	} else if err == nil && text == "" {
		return nil, badExpression(name, expression, errors.New("it is undefined"))
	}
	return json.RawMessage(text), err
}
