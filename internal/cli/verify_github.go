package cli

import (
	"cmp"
	"fmt"
	"os"

	"loopproof/internal/report/github"
	"loopproof/internal/report/markdown"
	"loopproof/internal/report/view"
	"loopproof/internal/storage/git"
	"loopproof/internal/storage/home"
)

const stepSummaryVar = "GITHUB_STEP_SUMMARY"

// takeStepSummary returns the file of the step's summary, or "", and hides it from the
// checks. A test runner would add to it each time, on the base too.
func takeStepSummary() string {
	defer os.Unsetenv(stepSummaryVar)
	return os.Getenv(stepSummaryVar)
}

// tellGitHub adds annotations to the reply, and the verdict to the step's summary.
func (a *app) tellGitHub(out *verdictReply, summary string) error {
	project, err := home.FindProject(a.workdir)
	if err != nil {
		return err
	}
	annotations, err := view.AnnotationsOf(a.home, out.Proof)
	if err != nil {
		return err
	}
	out.exact = github.Annotations(annotations, cmp.Or(git.Find(project), &git.Repo{}).Prefix)
	if summary == "" {
		return nil
	}
	f, err := os.OpenFile(summary, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return fmt.Errorf("cannot write to $%s: %w", stepSummaryVar, err)
	}
	_, err = f.WriteString(harmless(markdown.Verdict(view.VerdictFor(out.Proof, view.Reader{CI: true}))))
	return cmp.Or(err, f.Close())
}
