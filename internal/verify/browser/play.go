package browser

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"loopproof/internal/core/proof"
)

// stepTimeout is how long a page that is at rest gets to offer what a step names.
const stepTimeout = 4 * time.Second

//go:embed steps.js
var stepsScript string

// callSteps calls one of the functions of steps.js.
func callSteps[T any](ctx context.Context, function string, args ...string) (T, error) {
	list, err := json.Marshal(append([]string{}, args...))
	if err != nil {
		return *new(T), err
	}
	return evaluate[T](ctx, fmt.Sprintf("%s.%s(...%s)", strings.TrimSpace(stepsScript), function, list))
}

// play takes the steps of a visit on the page that the tab holds, until one fails.
func (t *tab) play(ctx context.Context, v proof.Visit) (played proof.Played, err error) {
	t.mu.Lock()
	t.playing = true
	t.mu.Unlock()
	if fault := t.unusable(); fault != "" {
		played.Fault = fmt.Sprintf("the visit to %s failed: %s", v.Path, fault)
	}
	for i := 0; i < len(v.Steps) && played.Fault == ""; i++ {
		fault, err := t.step(ctx, v.Steps[i])
		if err != nil {
			return played, err
		}
		if fault != "" {
			played.Fault = fmt.Sprintf("step %d of the visit to %s, %s, failed: %s", i+1, v.Path, v.Steps[i], fault)
		}
	}
	if played.Fault != "" {
		played.Output, err = t.describe(ctx)
	}
	return played, err
}

// unusable says why the tab holds no page to take a step on, or is "".
func (t *tab) unusable() string {
	switch s := t.state(); {
	case !t.server.owns(s.address):
		return "it leads away from the server under check, to " + s.address
	case !t.loadedOwnPage():
		return fmt.Sprintf("the page gave status %d", s.status)
	}
	return ""
}

// A target is where a step is to click, or why it cannot be taken.
type target struct {
	X     float64 `json:"x"`
	Y     float64 `json:"y"`
	Fault string  `json:"fault"`
}

// step takes one step, and waits for what it sets off. It returns why the step failed, or "".
func (t *tab) step(ctx context.Context, s proof.Step) (fault string, err error) {
	at, err := t.locate(ctx, s)
	if err != nil || at.Fault != "" || s.Expect != "" {
		return at.Fault, err
	}
	if s.Click != "" {
		if err := click(ctx, at); err != nil {
			return "", err
		}
	}
	if err := t.settle(ctx); err != nil {
		return "", err
	}
	return t.unusable(), nil
}

// locate waits for what a step names. A field is filled as soon as it is found.
func (t *tab) locate(ctx context.Context, s proof.Step) (at target, err error) {
	function, args := "expect", []string{s.Expect}
	if s.Click != "" {
		function, args = "click", []string{s.Click}
	} else if s.Fill != "" {
		function, args = "fill", strings.SplitN(s.Fill, "=", 2)
	}
	for deadline := time.Now().Add(stepTimeout); ; {
		late := time.Now().After(deadline)
		if at, err = callSteps[target](ctx, function, args...); err != nil || at.Fault == "" || late {
			return at, err
		}
		if err := t.settle(ctx); err != nil {
			return at, err
		}
	}
}

func click(ctx context.Context, at target) error {
	for _, kind := range []input.DispatchMouseEventType{
		input.DispatchMouseEventTypeMouseMoved, input.DispatchMouseEventTypeMousePressed, input.DispatchMouseEventTypeMouseReleased,
	} {
		event := input.DispatchMouseEventParams{Type: kind, X: at.X, Y: at.Y}
		if kind != input.DispatchMouseEventTypeMouseMoved {
			event.Button, event.ClickCount = input.MouseButtonLeft, 1
		}
		if _, err := chromedp.Call(ctx, input.DispatchMouseEvent, event); err != nil {
			return err
		}
	}
	return nil
}

// describe says what the page shows, for an agent that cannot see it.
func (t *tab) describe(ctx context.Context) (string, error) {
	page, err := callSteps[struct {
		Text     string   `json:"text"`
		Controls []string `json:"controls"`
		Fields   []string `json:"fields"`
	}](ctx, "describe")
	lines := []string{fmt.Sprintf("The page showed: %q", page.Text)}
	if len(page.Controls) > 0 {
		lines = append(lines, fmt.Sprintf("To click: %q", page.Controls))
	}
	if len(page.Fields) > 0 {
		lines = append(lines, fmt.Sprintf("To fill: %q", page.Fields))
	}
	return strings.Join(lines, "\n"), err
}
