package proof

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A Visit is what loopproof does in the browser to try a criterion.
type Visit struct {
	// Path is the page to open, as in "/cart".
	Path  string `json:"path"`
	Steps []Step `json:"steps,omitempty"`
}

// A Step is one thing done on a page. Exactly one field is set.
type Step struct {
	// Click is the text of a button, a link or a label.
	Click string `json:"click,omitempty"`
	// Fill is LABEL=VALUE.
	Fill string `json:"fill,omitempty"`
	// Expect is text that the page must come to show.
	Expect string `json:"expect,omitempty"`
}

// String is as in `click "Apply"`.
func (s Step) String() string {
	switch label, value, _ := strings.Cut(s.Fill, "="); {
	case s.Click != "":
		return "click " + strconv.Quote(s.Click)
	case s.Fill != "":
		return fmt.Sprintf("fill %q with %q", label, value)
	}
	return "expect " + strconv.Quote(s.Expect)
}

// String is as in `/cart, click "Apply", expect "10% off"`.
func (v Visit) String() string {
	parts := []string{v.Path}
	for _, s := range v.Steps {
		parts = append(parts, s.String())
	}
	return strings.Join(parts, ", ")
}

// ID is equal for two visits that do the same.
func (v Visit) ID() string { return digest(v.String())[:12] }

// maxSteps bounds the steps of a visit.
const maxSteps = 30

// Validate refuses a visit that could not be played on any page.
func (v Visit) Validate() error {
	switch {
	case v.Path == "":
		return errors.New("the steps need a page to start on; add --visit PATH")
	case !strings.HasPrefix(v.Path, "/"):
		return fmt.Errorf("%q is no page to visit. Give --visit a path that starts with /, as in /cart: loopproof starts a server of its own", clip(v.Path, 80))
	case len(v.Steps) > maxSteps:
		return fmt.Errorf("a visit has at most %d steps; split it into several criteria", maxSteps)
	}
	for i, s := range v.Steps {
		label, _, assigns := strings.Cut(s.Fill, "=")
		switch all := s.Click + s.Fill + s.Expect; {
		case strings.TrimSpace(all) == "":
			return fmt.Errorf("step %d of the visit is empty; give it the text to click or to expect", i+1)
		case all != s.Click && all != s.Fill && all != s.Expect:
			return fmt.Errorf("step %d of the visit does several things; make each a step of its own", i+1)
		case s.Fill != "" && (!assigns || strings.TrimSpace(label) == ""):
			return fmt.Errorf("step %d of the visit fills in nothing; write LABEL=VALUE, as in Coupon=SAVE10", i+1)
		}
	}
	return sentence("the visit", v.String())
}

// A Tour is what the built-in browser check does for one change, on top of its
// settings. Every tree gets the same one.
type Tour struct {
	// Dir is the check's folder, from which the paths of files are told.
	Dir string `json:"dir,omitempty"`
	// Only leaves out the pages that the check would open by itself.
	Only   bool    `json:"only,omitempty"`
	Routes []Route `json:"routes,omitempty"`
	Visits []Visit `json:"visits,omitempty"`
	// Marks gives, for a changed template, text by which to know a page made from it.
	Marks map[string]string `json:"marks,omitempty"`
}

// TourVariable hands the built-in check its Tour, as JSON.
const TourVariable = "LOOPPROOF_TOUR"

// A Route is a page that probably shows some of the changed files.
type Route struct {
	// Path has "*" for each part that varies. Such a page is opened only by a link.
	Path string `json:"path"`
	// Renders lists the changed files that the server loads for it, unseen by the browser.
	Renders []string `json:"renders,omitempty"`
}

// Browsed is what the built-in browser check saw, besides its findings.
type Browsed struct {
	// Loaded gives each of the project's files that a page loaded, with the screenshot of
	// such a page. A component counts only if it ran.
	Loaded map[string]string `json:"loaded,omitempty"`
	Played []Played          `json:"played,omitempty"`
}

// Played is how one visit went.
type Played struct {
	// Visit is its ID.
	Visit string `json:"visit"`
	// Fault says which step failed and why, and Output what the page showed then.
	Fault      string `json:"fault,omitempty"`
	Output     string `json:"output,omitempty"`
	Screenshot string `json:"screenshot,omitempty"`
}

// A UIFile is a changed file that is part of a page.
type UIFile struct {
	Path string
	// Within lists the style sheets that include it. A server may send them as one.
	Within []string
}

// A Screenshot is a file that some evidence kept.
type Screenshot struct {
	Evidence string `json:"evidence"`
	File
}
