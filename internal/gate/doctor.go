package gate

import (
	"context"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/halt"
	"loopproof/internal/verify/check"
)

// Health is how one check behaved over several runs on the same files.
type Health struct {
	proof.Check
	Runs   int `json:"runs"`
	Passed int `json:"passed"`
	// Runner names the test runner that reported its tests, if one did.
	Runner  string         `json:"runner,omitempty"`
	Tests   *proof.Count   `json:"tests,omitempty"`
	Millis  int64          `json:"mean_duration_ms"`
	Trouble *proof.Trouble `json:"trouble,omitempty"`
	Flaky   []Flake        `json:"flaky"`
}

// A Flake is a test or a check that both passed and failed on the same files.
type Flake struct {
	Name   string `json:"name"`
	Failed int    `json:"failed"`
}

// Measure runs every check that many times on a clean copy of the present
// tree, as a run would. The results are evidence like any other.
func (c *Change) Measure(ctx context.Context, runs int) ([]Health, error) {
	x := check.New(c.examiner.Setup, proof.ChangeRules(), check.BesideCheckout{})
	repeated, err := x.Repeat(ctx, c.work, runs)
	if err != nil {
		return nil, err
	}
	if len(repeated.Checks) == 0 {
		return nil, check.NoChecks(x.Project)
	}
	results := map[string][]*proof.Evidence{}
	for i, e := range repeated.Evidence {
		results[e.Check] = append(results[e.Check], &repeated.Evidence[i])
	}
	var all []Health
	for _, ch := range repeated.Checks {
		all = append(all, health(x.Policy, ch, results[ch.Name]))
	}
	return all, nil
}

// Diagnose gives the reason and the cause with which `doctor` ends, and says why
// each check that cannot run cannot. Such a check outweighs a flaky one. All three
// are empty if every check is steady.
func Diagnose(checks []Health) (reason halt.Reason, cause string, troubles []string) {
	for _, h := range checks {
		if h.Trouble != nil {
			reason, cause, troubles = halt.WorkspaceInvalid, string(proof.CheckErrored), append(troubles, h.Trouble.Message)
		} else if len(h.Flaky) > 0 && reason == "" {
			reason, cause = halt.CheckFlaky, string(proof.CheckFlaky)
		}
	}
	return reason, cause, troubles
}

func health(p proof.Policy, c proof.Check, results []*proof.Evidence) Health {
	h := Health{Check: c, Runs: len(results), Flaky: []Flake{}}
	for _, e := range results {
		h.Tests, h.Millis = e.Tests, h.Millis+e.Millis
		if e.Outcome == proof.Passed {
			h.Passed++
		}
		if e.Result.Trouble != nil {
			h.Trouble = e.Result.Trouble
		}
		if e.Result.Report != nil {
			h.Runner = e.Result.Report.Runner
		}
	}
	h.Millis /= int64(h.Runs)
	for _, name := range p.Unsteady(c, results) {
		flake := Flake{Name: name}
		for _, e := range results {
			if e.Fails(name) {
				flake.Failed++
			}
		}
		h.Flaky = append(h.Flaky, flake)
	}
	return h
}
