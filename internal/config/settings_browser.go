package config

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/proof"
	"loopproof/internal/sys/jsonc"
	"loopproof/internal/sys/shell"
)

// A Site says how the built-in browser gets at a project's pages.
type Site struct {
	Serve   string    `json:"serve,omitempty" rule:"command" jsonschema:"A shell command that serves the pages on $PORT."`
	Static  string    `json:"static,omitempty" rule:"folder" jsonschema:"A folder of pages to serve as they are, in place of a command."`
	Ready   string    `json:"ready,omitempty" rule:"line" jsonschema:"A JavaScript expression that is true once a page has loaded."`
	Ignore  []string  `json:"ignore,omitempty" rule:"line" jsonschema:"Pieces of text. An error or a failed request that contains one is only a warning."`
	Timeout *Duration `json:"timeout,omitempty" jsonschema:"The time limit for the server's start and for each page. Default: \"2m\". 0 is off."`
}

func (s Site) check(n jsonc.Node) error {
	if s.Serve != "" && s.Static != "" {
		return n.Invalid(`has both "serve" and "static"`, "keep one of them")
	}
	return nil
}

func (s Site) arguments(chromium string) arguments {
	a := arguments{}.with("serve", s.Serve).with("static", s.Static).with("ready", s.Ready).with("ignore", s.Ignore...)
	if s.Timeout != nil {
		a = a.with("timeout", s.Timeout.String())
	}
	return a.with("chromium", chromium)
}

// PageCheck is the settings of the built-in browser check.
type PageCheck struct {
	Site
	Pages []string `json:"pages,omitempty" rule:"line" jsonschema:"The paths to open, such as \"/cart\". Default: a folder's HTML files, or a server's front page and its links."`
}

func (p PageCheck) given() bool { return p.command("") != proof.BrowserCommand }

func (p PageCheck) command(chromium string) string {
	return p.arguments(chromium).with("page", p.Pages...).after(proof.BrowserCommand)
}

// BrowserCaptures is the settings of the built-in captures.
type BrowserCaptures struct {
	Site
	BrowserView
	Views      map[string]BrowserView `json:"views,omitempty" jsonschema:"The views that have a page or a viewport of their own, by id."`
	FullPage   bool                   `json:"full_page,omitempty" jsonschema:"Whether each picture goes on below its viewport, to the end of the page or 4000 pixels. Default: false."`
	Warmup     *int                   `json:"warmup,omitempty" rule:"positive" jsonschema:"The frames drawn between the ready signal and the picture. Default: 3."`
	Pose       string                 `json:"pose,omitempty" rule:"line" jsonschema:"A JavaScript expression for where the camera is. It is recorded with each view."`
	Conditions string                 `json:"conditions,omitempty" rule:"line" jsonschema:"A JavaScript expression for whatever else must stay the same for scores to be compared."`
}

// A BrowserView is one page at one size.
type BrowserView struct {
	Page     string `json:"page,omitempty" rule:"line" jsonschema:"The path to open, in which {view} stands for the view's id. Default: \"/\"."`
	Viewport string `json:"viewport,omitempty" rule:"line" jsonschema:"The size in pixels. Default: \"1280x720\"."`
}

// Validate implements jsonc.Validator.
func (v *BrowserView) Validate(n jsonc.Node) error {
	if _, _, err := ParseViewport(v.Viewport); err != nil && v.Viewport != "" {
		return n.Invalid(fmt.Sprintf("has the viewport %q", v.Viewport), viewportForm)
	}
	return checkPages(n, cmp.Or(v.Page, "/"))
}

// Validate implements jsonc.Validator.
func (c *BrowserCaptures) Validate(n jsonc.Node) error {
	if c.Serve == "" && c.Static == "" {
		return n.Invalid("does not say how to serve the page", `add "serve" with a command that listens on $PORT, or "static" with a folder`)
	}
	for _, id := range slices.Sorted(maps.Keys(c.Views)) {
		if !ValidViewID(id) {
			return n.Invalid(fmt.Sprintf("has the view %q", id), "name it with letters, digits and . _ -")
		}
	}
	return cmp.Or(c.check(n), c.BrowserView.Validate(n))
}

// Command is the captures command for the views with these ids, and then those
// that only c names. It is to be run as a user's own would be.
func (c BrowserCaptures) Command(chromium string, ids []string) string {
	a := c.arguments(chromium).with("page", c.Page).with("viewport", c.Viewport).with("pose", c.Pose).with("conditions", c.Conditions)
	if c.FullPage {
		a = append(a, "--full-page")
	}
	if c.Warmup != nil {
		a = a.with("warmup", strconv.Itoa(*c.Warmup))
	}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Views)), func(id string) bool { return slices.Contains(ids, id) })
	for _, id := range slices.Concat(ids, others) {
		own := c.Views[id]
		a = a.with("view", strings.TrimSuffix(strings.TrimSuffix(id+"@"+own.Viewport, "@")+"="+own.Page, "="))
	}
	return a.after("loopproof browser capture")
}

// ValidViewID reports whether a view's picture can be named after id.
func ValidViewID(id string) bool { return regexp.MustCompile(budget.ScopePattern).MatchString(id) }

const viewportForm = `write a width and a height from 16 to 8192, as in "1280x720"`

// ParseViewport reads a size such as "1280x720".
func ParseViewport(text string) (width, height int, err error) {
	left, right, _ := strings.Cut(text, "x")
	width, errWidth := strconv.Atoi(left)
	height, errHeight := strconv.Atoi(right)
	if errWidth != nil || errHeight != nil || min(width, height) < 16 || max(width, height) > 8192 {
		return 0, 0, fmt.Errorf("%q is no viewport; %s", text, viewportForm)
	}
	return width, height, nil
}

// PageForm says how to write a page, which ValidPage accepts.
const PageForm = `write a path that starts with /, as in "/cart": the server gets a free port each time`

// ValidPage reports whether a page can only be on the server that we start.
func ValidPage(page string) bool { return strings.HasPrefix(page, "/") }

func checkPages(n jsonc.Node, pages ...string) error {
	for _, page := range pages {
		if !ValidPage(page) {
			return n.Invalid(fmt.Sprintf("has the page %q", page), PageForm)
		}
	}
	return nil
}

// arguments are the words of a command line, quoted for the platform's shell.
type arguments []string

// with gives the flag once for each value that is not empty.
func (a arguments) with(flag string, values ...string) arguments {
	for _, value := range values {
		if value != "" {
			a = append(a, "--"+flag, shellWord(value))
		}
	}
	return a
}

func (a arguments) after(command string) string {
	return strings.Join(append([]string{command}, a...), " ")
}

func shellWord(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@"
	switch {
	case strings.Trim(text, plain) == "":
		return text
	case runtime.GOOS == "windows":
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return shell.Quote(text)
}
