// Package browser serves a project's pages and opens them in Chromium: to check
// that they load, or to capture fixed views of them.
package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"loopproof/internal/core/proof"
)

// DefaultTimeout allows for a dev server that compiles on the first request.
const DefaultTimeout = 2 * time.Minute

// A Site says how to serve some pages, and what to expect of them. Paths start
// at the working directory.
type Site struct {
	// Serve is a shell command that listens on $PORT. Without one, we serve
	// the folder Static ourselves.
	Serve, Static string
	// Ready is a JavaScript expression that is true once a page has loaded.
	Ready string
	// Ignore holds pieces of text. A problem that contains one is no failure.
	Ignore []string
	// Timeout bounds the start of the server and of the browser, and each
	// page. It is off at zero.
	Timeout time.Duration
	// Chromium is the browser's program, or "" to look for one.
	Chromium string
}

// A troubleError means that the pages could not be judged at all, as when Chromium
// is missing.
type troubleError struct{ proof.Trouble }

func (t *troubleError) Error() string { return t.Message + "\n" + t.Remedy }

func newTrouble(cause proof.Cause, remedy, format string, args ...any) error {
	return &troubleError{proof.Trouble{Cause: cause, Message: fmt.Sprintf(format, args...), Remedy: remedy}}
}

// withTimeout runs one step within the site's time limit. If that passes, the error
// is late followed by "within 2m0s".
func (s Site) withTimeout(ctx context.Context, late, remedy string, step func(context.Context) error) error {
	if s.Timeout == 0 {
		return step(ctx)
	}
	remedy = cmp.Or(remedy, "If it needs longer, raise its timeout in "+proof.PolicyFile+".")
	expired := newTrouble(proof.TimedOut, remedy, "%s within %s", late, s.Timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, s.Timeout, expired)
	defer cancel()
	err := step(ctx)
	if err != nil && errors.Is(context.Cause(ctx), expired) {
		return expired
	}
	return err
}

// A session is a site that is being served, and a browser to open it in.
type session struct {
	Site
	server   *server
	chromium *chromium
}

// withSession serves the site and starts a browser, for as long as do runs.
func (s Site) withSession(ctx context.Context, do func(*session) error) error {
	if s.Serve == "" && s.Static == "" {
		return newTrouble(proof.BadArguments,
			`Set proof.browser in `+proof.PolicyFile+` to an end-to-end command, to {"serve": "COMMAND that listens on $PORT"}, or to {"static": "FOLDER"}.`,
			"no end-to-end script, dev server or index.html was found")
	}
	program, err := findChromium(s.Chromium)
	if err != nil {
		return err
	}
	server, err := s.serve(ctx)
	if err != nil {
		return err
	}
	defer server.stop()
	chromium, err := s.launch(ctx, program)
	if err != nil {
		return err
	}
	defer chromium.stop()
	if err := do(&session{s, server, chromium}); err != nil {
		return err
	}
	// If our server has exited, another program may have answered on its port.
	return server.exitError()
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(50 * time.Millisecond):
		return nil
	}
}
