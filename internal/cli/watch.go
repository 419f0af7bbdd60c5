package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"loopproof/internal/report/html"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
	"loopproof/internal/storage/journal"
)

func (a *app) watchCommand() command {
	var web bool
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Follow a run, in the terminal or as a page",
		Long: "Show a run's items, its attempt, what the builder prints, the checks, the time and the money, until it ends. " +
			"It only reads, and Ctrl-C leaves the run going.\n\n" +
			"With --web it serves the report as a live page on loopback, until Ctrl-C. Only the address that it prints opens the page.",
		Example: "  loopproof watch\n  loopproof watch --web",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&web, "web", false, "serve the report as a live page")
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		id, err := a.findRun(ctx, false)
		if err != nil {
			return nil, err
		}
		// Following must outlast Ctrl-C by one reading, for the reply.
		read := func() (*view.Report, error) { return a.readLive(context.WithoutCancel(ctx), id) }
		r, err := read()
		if err == nil && web {
			err = a.watchOnWeb(ctx, read)
		} else if err == nil {
			err = watchInTerminal(ctx, read)
		}
		if err == nil {
			r, err = read()
		}
		if err != nil {
			return nil, err
		}
		out := &reportReply{Proof: &r.Verdict.Proof, Report: r.Data, Items: r.Items, Life: r.Life}
		if out.RunID = id; r.Ending != nil && ctx.Err() == nil {
			out.text = func(p *text.Page) { p.Ending(r) }
		}
		return out, nil
	}}
}

func (a *app) readLive(ctx context.Context, id string) (*view.Report, error) {
	run, err := journal.ReadRun(ctx, a.home, id)
	if err != nil {
		return nil, err
	}
	r := view.ReadRun(ctx, a.home, run)
	if r.Life == journal.Alive || r.Life == journal.Elsewhere {
		r.Live = view.ReadLive(ctx, a.home, run)
	}
	return r, nil
}

func (a *app) watchOnWeb(ctx context.Context, read func() (*view.Report, error)) error {
	var oneAtATime sync.Mutex
	address, stop, err := html.Serve(func(w io.Writer) (bool, error) {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		r, err := read()
		if err != nil {
			return false, err
		}
		return r.Live != nil, html.Report(w, r, r.Details(a.home, nil), a.home.Get)
	})
	if err != nil {
		return err
	}
	defer stop()
	to := stdout
	if a.json {
		to = stderr
	}
	// The address is meant to be copied, so it is not searched for secrets.
	if err := to.exactly([]byte(address + "\n")); err != nil {
		return err
	}
	fmt.Fprintln(stderr, "Open that address. Ctrl-C ends the page, and leaves the run going.")
	<-ctx.Done()
	return nil
}

// watchInTerminal redraws one screen. Elsewhere it prints each line that is new.
func watchInTerminal(ctx context.Context, read func() (*view.Report, error)) error {
	if stderr.isTerminal() {
		fmt.Fprint(stderr, "\x1b[?1049h")
		defer fmt.Fprint(stderr, "\x1b[?1049l")
	}
	var shown []string
	for {
		r, err := read()
		if err != nil || r.Live == nil {
			return err
		}
		page := pageFor(stderr)
		page.Live(r)
		lines := strings.Split(strings.TrimRight(page.String(), "\n"), "\n")
		if _, height, err := term.GetSize(int(stderr.file().Fd())); err == nil {
			// The first line has the totals, and the last ones are the latest.
			lines = append(lines[:1], lines[max(1, len(lines)-max(height, 3)+2):]...)
			fmt.Fprint(stderr, "\x1b[H"+strings.Join(lines, "\x1b[K\n")+"\x1b[J")
		} else {
			for _, line := range lines[min(1, len(shown)):] {
				if !slices.Contains(shown, line) {
					fmt.Fprintln(stderr, line)
				}
			}
		}
		shown = lines
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
	}
}
