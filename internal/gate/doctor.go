package gate

import (
	"context"

	"loopproof/internal/check"
	"loopproof/internal/proof"
)

// Health is how one check behaved over several runs on the same files.
type Health struct {
	proof.Check
	Runs   int `json:"runs"`
	Passed int `json:"passed"`
	// Runner names who reported its tests, if anyone did.
	Runner  string         `json:"runner,omitempty"`
	Tests   *proof.Count   `json:"tests,omitempty"`
	Millis  int64          `json:"mean_duration_ms"`
	Trouble *proof.Trouble `json:"trouble,omitempty"`
	Flaky   []Flake        `json:"flaky"`
}

// A Flake both passed and failed.
type Flake struct {
	Name   string `json:"name"`
	Failed int    `json:"failed"`
}

// Measure runs every check that many times on a clean copy of the present
// tree, as a run would. The results are evidence like any other.
func (c *Change) Measure(ctx context.Context, runs int) ([]Health, error) {
	x := c.examiner
	x.Live = false
	results := map[string][]*proof.Evidence{}
	var checks []proof.Check
	err := Hold(ctx, x, func() error {
		for range runs {
			round, err := x.Repeat(ctx, c.work)
			if err != nil {
				return err
			}
			checks = round.Checks
			for i, e := range round.Evidence {
				results[e.Check] = append(results[e.Check], &round.Evidence[i])
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(checks) == 0 {
		return nil, check.NoChecks(x.Project)
	}
	var all []Health
	for _, ch := range checks {
		all = append(all, health(x.Policy, ch, results[ch.Name]))
	}
	return all, nil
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
