package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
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
// saw. With no pages it finds them itself. It leaves a screenshot of each in
// the folder out, and the result beside them. Whatever keeps it from judging
// the pages is the result's trouble, not an error.
func Check(ctx context.Context, site Site, pages []string, out string, log io.Writer) (proof.Result, error) {
	var result proof.Result
	err := site.withSession(ctx, func(s *session) error {
		list := s.listPages(pages)
		for i := 0; i < len(list.pages); i++ {
			page := list.pages[i]
			seen, err := s.checkPage(list, i, out)
			logPage(log, page, seen, err == nil)
			if err != nil {
				return err
			}
			for _, p := range failures(seen) {
				result.Exit = exitFailed
				result.Findings = append(result.Findings, proof.Finding{Key: page + ": " + p.Message, File: page, Rule: string(p.Rule), Text: page + ": " + p.String()})
			}
		}
		if list.skipped > 0 {
			fmt.Fprintf(log, "%s not opened. List the pages that matter in %s.\n", proof.Plural(list.skipped, "more page"), proof.PolicyFile)
		}
		return nil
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

func (s *session) checkPage(r *pageList, index int, out string) ([]Problem, error) {
	page := r.pages[index]
	seen, err := s.open(visit{page: page, viewport: DefaultViewport, inspect: func(ctx context.Context, t *tab) error {
		if err := t.settle(ctx); err != nil {
			return err
		}
		if t.loadedOwnPage() {
			if err := t.awaitReady(ctx, pause); err != nil {
				return err
			}
		}
		picture, err := t.awaitContent(ctx)
		if err != nil {
			return err
		}
		return errors.Join(os.WriteFile(filepath.Join(out, screenshotName(index, page)), picture, 0o644), r.addLinks(ctx, t))
	}})
	away := !s.server.owns(seen.address)
	switch {
	case err != nil:
	case index >= r.required && (away || needsLogin(seen.status) || seen.kind != "text/html" && seen.status < 400):
		return []Problem{{Rule: BadStatus, Message: "not checked: it leads to another site, a sign-in or a download", Warning: true}}, nil
	case away:
		return []Problem{{Rule: BadStatus, Message: "the page leads away from the server under check, to " + seen.address}}, nil
	}
	return seen.problems, err
}

// awaitContent gives a blank page time to draw, unless it is known to have failed.
func (t *tab) awaitContent(ctx context.Context) ([]byte, error) {
	for deadline := time.Now().Add(settleTimeout); ; {
		picture, blank, err := t.screenshot(ctx)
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
