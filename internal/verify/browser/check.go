package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/redact"
)

// The exit codes of a check that does not pass.
const (
	exitFailed  = 1
	exitTrouble = 3
)

// Check opens pages, which are paths such as "/about", and tells log what it
// saw. With no pages it finds them itself. Then it takes the tour. It leaves a
// screenshot of each page in the folder out, and the result beside them. Whatever keeps
// it from judging the pages is the result's trouble, not an error.
func Check(ctx context.Context, site Site, pages []string, tour proof.Tour, out string, log io.Writer) (proof.Result, error) {
	var result proof.Result
	err := site.withSession(ctx, func(s *session) error {
		c := newChecker(s, pages, tour, out, log)
		err := c.run(ctx)
		result = c.result
		return err
	})
	if ctx.Err() != nil {
		return result, ctx.Err()
	}
	if err != nil {
		t, known := errors.AsType[*troubleError](err)
		if !known {
			t = &troubleError{proof.Trouble{Cause: proof.MissingTool, Message: err.Error(), Remedy: "Run the check again."}}
		}
		result = proof.Result{Exit: exitTrouble, Trouble: &t.Trouble}
		fmt.Fprintln(log, t)
	}
	data, err := json.Marshal(result)
	if err != nil {
		return result, err
	}
	return result, os.WriteFile(filepath.Join(out, proof.BrowserResultFile), redact.JSON(data), 0o644)
}

// A checker is one run of Check.
type checker struct {
	*session
	list    *pageList
	tour    proof.Tour
	sources *sources
	out     string
	log     io.Writer
	result  proof.Result
	// taken counts the screenshots.
	taken int
}

func newChecker(s *session, pages []string, tour proof.Tour, out string, log io.Writer) *checker {
	return &checker{
		session: s, list: s.listPages(pages, tour), tour: tour, sources: newSources(s.server, s.Static, tour.Dir), out: out, log: log,
		result: proof.Result{Browsed: &proof.Browsed{Loaded: map[string]string{}}},
	}
}

func (c *checker) run(ctx context.Context) error {
	for i := 0; i < len(c.list.pages); i++ {
		if err := c.checkPage(ctx, c.list.pages[i]); err != nil {
			return err
		}
	}
	if c.list.skipped > 0 {
		fmt.Fprintf(c.log, "%s not opened. List the pages that matter in %s.\n", proof.Plural(c.list.skipped, "more page"), proof.PolicyFile)
	}
	for _, v := range c.tour.Visits {
		if err := c.playVisit(ctx, v); err != nil {
			return err
		}
	}
	return nil
}

// A look is what one opening of a page showed.
type look struct {
	tabState
	screenshot string
	loaded     []string
}

// look opens a page, calls act once it is at rest, and keeps a screenshot of what comes of that.
func (c *checker) look(page string, confirms bool, act func(context.Context, *tab) error) (l look, err error) {
	l.screenshot = screenshotName(c.taken, page)
	c.taken++
	l.tabState, err = c.open(visit{page: page, viewport: DefaultViewport, counted: true, confirms: confirms, inspect: func(ctx context.Context, t *tab) error {
		if err := t.settle(ctx); err != nil {
			return err
		}
		if t.loadedOwnPage() {
			if err := t.awaitReady(ctx, pause); err != nil {
				return err
			}
		}
		picture, err := t.awaitContent(ctx)
		if err == nil {
			err = act(ctx, t)
		}
		if err == nil && confirms {
			picture, _, err = t.screenshot(ctx, nil)
		}
		if l.loaded = nil; err == nil && t.loadedOwnPage() {
			l.loaded, err = t.loadedFiles(ctx, c.sources, c.tour)
		}
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(c.out, l.screenshot), picture, 0o644)
	}})
	return l, err
}

func (c *checker) checkPage(ctx context.Context, page listedPage) error {
	l, err := c.look(page.path, false, c.list.addLinks)
	away, failed := !c.server.owns(l.address), failures(l.problems)
	noSuchPage := l.status == http.StatusNotFound || len(failed) == 1 && failed[0].Rule == BlankPage
	switch {
	case err != nil:
	case page.origin != required && (away || needsLogin(l.status) || l.kind != "text/html" && l.status < 400):
		l.problems = []Problem{{Rule: BadStatus, Message: "not checked: it leads to another site, a sign-in or a download", Warning: true}}
	case page.origin == guessed && noSuchPage:
		l.problems, l.loaded = []Problem{{Rule: BadStatus, Message: "not checked: there seems to be no such page", Warning: true}}, nil
	case away:
		l.problems = []Problem{{Rule: BadStatus, Message: "the page leads away from the server under check, to " + l.address}}
	}
	c.record(ctx, page.path, l, err == nil)
	return err
}

// playVisit keeps a visit's own failure out of the findings, since that is the
// criterion's. What else goes wrong on its pages is the check's, as on any page.
func (c *checker) playVisit(ctx context.Context, v proof.Visit) error {
	var played proof.Played
	l, err := c.look(v.Path, true, func(ctx context.Context, t *tab) (err error) {
		played, err = t.play(ctx, v)
		return err
	})
	if err != nil {
		return err
	}
	l.problems = slices.DeleteFunc(l.problems, func(p Problem) bool {
		if p.Rule == BlankPage {
			played.Fault = cmp.Or(played.Fault, fmt.Sprintf("the visit to %s failed: %s", v.Path, p))
		}
		return p.Rule == BlankPage || p.Rule == BadStatus
	})
	played.Visit, played.Screenshot = v.ID(), l.screenshot
	c.result.Browsed.Played = append(c.result.Browsed.Played, played)
	c.record(ctx, v.Path, l, false)
	if played.Fault == "" {
		fmt.Fprintln(c.log, "played ", v)
	} else {
		fmt.Fprintln(c.log, strings.TrimSpace("FAIL    "+played.Fault+"\n"+played.Output))
	}
	return nil
}

// record adds what a page showed to the result, and to the log.
func (c *checker) record(ctx context.Context, page string, l look, saysOK bool) {
	for i, p := range l.problems {
		if len(p.stack) > 0 {
			l.problems[i].Detail = " (" + c.sources.place(ctx, p.stack) + ")"
		}
	}
	logPage(c.log, page, l.problems, saysOK)
	for _, p := range failures(l.problems) {
		found := proof.Finding{Key: page + ": " + p.Message, File: page, Rule: string(p.Rule), Text: page + ": " + p.String()}
		if c.result.Exit = exitFailed; !slices.ContainsFunc(c.result.Findings, func(f proof.Finding) bool { return f.Key == found.Key }) {
			c.result.Findings = append(c.result.Findings, found)
		}
	}
	for _, p := range l.loaded {
		if _, known := c.result.Browsed.Loaded[p]; !known {
			c.result.Browsed.Loaded[p] = l.screenshot
		}
	}
}

// awaitContent gives a blank page time to draw, unless it is known to have failed.
func (t *tab) awaitContent(ctx context.Context) ([]byte, error) {
	for deadline := time.Now().Add(settleTimeout); ; {
		picture, blank, err := t.screenshot(ctx, nil)
		if err != nil || !blank || !t.loadedOwnPage() {
			return picture, err
		}
		if t.ready != "" || len(failures(t.state().problems)) > 0 || time.Now().After(deadline) {
			t.report(BlankPage, "the page is blank")
			return picture, nil
		}
		if err := t.settle(ctx); err != nil {
			return nil, err
		}
	}
}

func logPage(log io.Writer, page string, problems []Problem, finished bool) {
	if finished && len(failures(problems)) == 0 {
		fmt.Fprintln(log, "ok     ", page)
	}
	for _, p := range problems {
		label := "FAIL   "
		if p.Warning {
			label = "warning"
		}
		fmt.Fprintf(log, "%s %s: %s\n", label, page, p)
	}
}

// screenshotName is as in "2-docs-intro.png".
func screenshotName(index int, page string) string {
	const longest = 60
	words := strings.FieldsFunc(strings.ToLower(strings.TrimSuffix(page, ".html")), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	name := "index"
	if len(words) > 0 {
		name = strings.Join(words, "-")
	}
	return fmt.Sprintf("%d-%.*s.png", index+1, longest, name)
}
