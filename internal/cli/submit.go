package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"loopproof/internal/core/proof"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
	"loopproof/internal/run/engine"
	"loopproof/internal/team"
)

// localOnly are run's flags that mean nothing for a job.
var localOnly = []string{"in-place", "workflow", "resume", "dry-run", "exit-zero"}

type submitFlags struct {
	runFlags
	source    team.Source
	tasksFile string
	wait      bool
}

func (a *app) submitCommand() command {
	var s submitFlags
	cmd := &cobra.Command{
		Use:   "submit --repo ADDRESS [TASK]",
		Short: "Queue runs for the workers",
		Long: "Pin a commit, queue a run of it for each task, and print the runs' ids. It needs a shared store, and takes the " +
			"flags of `loopproof run`.\n\n" +
			"With --wait it exits 0 if every run converged, and else as the first that did not.",
		Example: "  loopproof submit --repo git@example.com:shop/api.git \"fix the checkout test\"\n" +
			"  loopproof submit --repo git@example.com:shop/api.git --tasks todo.txt --wait",
		Annotations: refuses("workdir"),
		Args:        atMostOne("task"),
	}
	f := cmd.Flags()
	f.StringVar(&s.source.Repo, "repo", "", "the repository's `address`, without credentials (required)")
	f.StringVar(&s.source.Ref, "ref", "HEAD", "the `revision` to start from: a branch, a tag or a full commit id")
	f.StringVar(&s.source.Subdir, "subdir", "", "the project's `folder` in the repository")
	f.StringVar(&s.tasksFile, "tasks", "", "a `file` with one task a line, each for a run of its own")
	f.BoolVar(&s.wait, "wait", false, "wait until every run has halted")
	s.register(cmd)
	for _, name := range localOnly {
		f.Lookup(name).Hidden = true
	}
	return command{Command: cmd, run: func(ctx context.Context, args []string) (reply, error) {
		runs, err := s.runs(cmd, args, a.runID)
		if err := cmp.Or(err, engine.RefuseNested()); err != nil {
			return nil, err
		}
		if err := a.openTeam(ctx, false); err != nil {
			return nil, err
		}
		ids, err := a.submit(ctx, s.source, runs)
		if err != nil {
			return nil, err
		}
		if s.wait {
			fmt.Fprintln(stderr, "Waiting for", strings.Join(ids, ", "))
			return a.await(ctx, ids)
		}
		jobs, err := team.Read(ctx, a.home.Events, ids...)
		out := newJobsReply(jobs)
		out.text = func(p *text.Page) { p.Line("%s", strings.Join(ids, "\n")) }
		return out, err
	}}
}

func (a *app) submit(ctx context.Context, source team.Source, runs []engine.Options) (ids []string, err error) {
	if source, err = team.Submit(ctx, a.home, source, runs, owner()); err != nil {
		return nil, err
	}
	for _, o := range runs {
		ids = append(ids, o.RunID)
	}
	fmt.Fprintf(stderr, "Queued %s of %s at %.12s.\n", proof.Plural(len(ids), "run"), view.Clean(source.Repo), source.Commit)
	return ids, nil
}

// runs checks the flags, and returns the runs that they ask for.
func (s *submitFlags) runs(cmd *cobra.Command, args []string, runID string) ([]engine.Options, error) {
	for _, name := range localOnly {
		if cmd.Flags().Changed(name) {
			return nil, usagef("--%s is for `loopproof run`, and not for a job, which is a new run in a worker's own clone", name)
		}
	}
	switch err := s.parse(cmd, args); {
	case err != nil:
		return nil, err
	case s.source.Repo == "":
		return nil, usagef("submit needs --repo, the address that the workers clone")
	case s.source.Subdir != "" && !filepath.IsLocal(s.source.Subdir):
		return nil, usagef("--subdir must lie inside the repository")
	case s.tasksFile != "" && s.Task != "":
		return nil, usagef("give one task or --tasks, not both")
	}
	s.RunID = runID
	runs, err := team.Runs(s.Options, s.tasksFile)
	for _, o := range runs {
		err = cmp.Or(err, validRunID(o.RunID))
	}
	return runs, err
}
