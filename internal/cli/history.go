package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"loopproof/internal/report/history"
	"loopproof/internal/report/html"
	"loopproof/internal/report/markdown"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/journal"
	"loopproof/internal/team"
)

type historyReply struct {
	pageReply
	History *history.History `json:"history"`
}

func (a *app) historyCommand() command {
	var page pageFlags
	var q history.Query
	cmd := &cobra.Command{
		Use:   "history",
		Short: "Show a scope's runs, decisions and promotions side by side",
		Long: "Join the runs, decisions and promotions of this project's scopes, with the runs of other checkouts in the same " +
			"scopes. --scope or --run-id narrows it to one scope. It only reads, and starts no process.",
		Example: "  loopproof history\n  loopproof history --scope lighthouse --html history.html",
		Args:    cobra.NoArgs,
	}
	page.register(cmd)
	cmd.Flags().StringVar(&q.Scope, "scope", "", "show only the scope with this `name`")
	cmd.Flags().IntVar(&q.Limit, "limit", 0, "show only the latest `n` runs (default: all)")
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		switch {
		case q.Limit < 0:
			return nil, usagef("--limit cannot be negative; 0 shows every run")
		case q.Scope != "" && a.runID != "":
			return nil, usagef("--scope and --run-id each name a scope: give one")
		}
		read, err := a.readHistory(ctx, q)
		if err != nil {
			return nil, err
		}
		h := view.HistoryOf(read)
		out := &historyReply{History: h.Data}
		return out, out.show(page, func(p *text.Page) { p.History(h) }, func() string { return markdown.History(h) },
			func(w io.Writer) error { return html.History(w, h, a.home.Get) })
	}}
}

func (a *app) readHistory(ctx context.Context, q history.Query) (_ *history.History, err error) {
	if q.Project, err = a.openToRead(ctx); errors.Is(err, eventlog.ErrNotFound) {
		return &history.History{}, nil
	} else if err != nil {
		return nil, err
	}
	if _, inWorkspace := a.home.RunAt(q.Project); q.Scope == "" && (inWorkspace || a.runID != "") {
		id, err := a.chosenRun(ctx, q.Project)
		if err != nil {
			return nil, err
		}
		run, err := journal.ReadRun(ctx, a.home, id)
		if err != nil {
			return nil, err
		}
		q.Scope = run.Plan.Scope
	}
	h, err := history.Read(ctx, a.home, q)
	if err != nil {
		return nil, err
	}
	jobs, err := team.Unstarted(ctx, a.home, q.Project, q.Scope)
	if err != nil {
		h.Warnings = append(h.Warnings, "jobs that never started may be missing: "+err.Error())
	}
	for _, j := range jobs {
		h.Unstarted = append(h.Unstarted, summarise(j))
	}
	return h, nil
}
