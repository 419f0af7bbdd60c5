// Package journaltest records small runs for tests, without running anything.
package journaltest

import (
	"crypto/ed25519"
	"os"
	"path/filepath"
	"testing"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/halt"
)

// Key signs the verdicts.
var Key = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

// Contents holds what the run's stored files say, by a part of each one's name.
var Contents = map[string]string{
	"untouched.txt": "a file that no attempt changed\n",
	"answer.txt":    "the answer is forty-two\n",
	"prompt.md":     "PRIVATE: what the builder was told\n",
	"builder.log":   "PRIVATE: what the builder logged\n",
	"ev_1.json":     `{"exit":0,"tail":"what the check printed"}`,
	"coverage.txt":  "what the check measured\n",
}

// Must ends the test on an error: Must(os.Open(name))(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

// Check ends the test on an error.
func Check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Home opens a state folder until the test ends.
func Home(tb testing.TB, dir string) *home.Home {
	h := Must(home.Open(tb.Context(), dir))(tb)
	tb.Cleanup(func() { _ = h.Close() })
	return h
}

// Record keeps a run that converges in one attempt. Its project is a new
// folder, which it leaves holding the candidate.
func Record(tb testing.TB, h *home.Home, id string) *journal.Run {
	ctx, project := tb.Context(), tb.TempDir()
	rules := Must(tree.Freeze(project, tree.Options{}))(tb)
	with := func(name string) proof.TreeID {
		Check(tb, os.WriteFile(filepath.Join(project, name), []byte(Contents[name]), 0o644))
		return home.IDOf(Must(h.Blobs.Snapshot(ctx, project, rules))(tb))
	}
	put := func(name string) proof.File {
		return proof.File{Name: name, SHA256: Must(h.Put([]byte(Contents[name])))(tb), Size: int64(len(Contents[name]))}
	}
	base, candidate := with("untouched.txt"), with("answer.txt")
	run := Must(journal.CreateRun(ctx, h, loop.Plan{
		RunID: id, Project: project, Scope: "answers", Base: base, First: base, Rules: Must(h.PutRules(rules))(tb), Limits: loop.DefaultLimits(),
	}))(tb)
	for _, e := range []loop.Event{
		loop.Baselined{Verdict: proof.Unjudged(base, nil, "there is no answer")},
		loop.Launched{Iteration: 1, CallID: id + "/000001/builder", Prompt: put("prompt.md").SHA256},
		loop.Built{Iteration: 1, Tail: "PRIVATE: what the builder printed", Files: []proof.File{put("builder.log")}},
		loop.Stored{Iteration: 1, Tree: candidate},
		loop.Checked{Iteration: 1, Evidence: proof.Evidence{
			ID: "ev_1", Outcome: proof.Passed, Source: proof.Ran, Tree: candidate, Blob: put("ev_1.json").SHA256, Files: []proof.File{put("coverage.txt")},
		}},
		loop.Judged{Iteration: 1, Verdict: proof.Verdict{Status: proof.Proven, Tree: candidate, Base: base}, Reverted: candidate},
	} {
		Check(tb, run.Append(ctx, e))
	}
	Check(tb, run.Append(ctx, Must(run.Seal(Key))(tb)))
	Check(tb, run.Append(ctx, loop.Halted{Reason: halt.Success, Message: "every gate passed", Candidate: candidate}))
	return run
}
