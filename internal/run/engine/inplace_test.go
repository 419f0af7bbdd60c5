package engine_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"loopproof/internal/core/loop"
	"loopproof/internal/run/promote"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/halt"
	jt "loopproof/internal/testkit/journaltest"
)

// An owner edits a project, and remembers what each file should hold: "" if it is deleted.
type owner struct {
	*fixture
	random *rand.Rand
	wrote  map[string]string
	edits  int
}

// edit writes a new file, and writes or deletes one that may exist. The builder writes to
// shared too, so an edit of that is expected only until the next builder starts.
func (o *owner) edit(mayDelete bool) {
	o.edits++
	project := o.options.Project
	for i, name := range []string{fmt.Sprint("new-", o.edits), []string{"notes", "shared", "guide"}[o.random.IntN(3)]} {
		if i == 1 && mayDelete && o.random.IntN(4) == 0 {
			jt.Check(o.t, os.RemoveAll(filepath.Join(project, name)))
			o.wrote[name] = ""
			continue
		}
		o.wrote[name] = fmt.Sprint("edit ", o.edits)
		o.write(project, name, o.wrote[name])
	}
}

func (o *owner) wantAll(when string) {
	o.t.Helper()
	for name, want := range o.wrote {
		if got, _ := os.ReadFile(filepath.Join(o.options.Project, name)); string(got) != want {
			o.t.Errorf("%s, %s holds %q, want %q", when, name, got, want)
		}
	}
}

// The owner edits after every event, and while the run is
// stopped. The seed picks the files, and where the run is interrupted or crashes.
func TestInPlaceNoEditOfTheOwnersIsLost(t *testing.T) {
	t.Parallel()
	// Attempt 2 changes a protected file, and attempt 3 is the worst unless it is proven.
	const builder = `echo $n > answer; echo $n > shared; touch litter-$n; test $n != 2 || echo changed > protected; test $n != 3 || `
	crashes := []string{"evidence", "builder_launched", "builder_finished", "candidate_stored", "verdict", "verdict_signed", "owner_edited", "restore_started", "restore_finished", "run_halted"}
	for seed := range len(crashes) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			converges := seed%2 == 0
			f := newFixture(t, builder+map[bool]string{true: "echo 42 > answer", false: "rm sound"}[converges])
			f.protect()
			f.options.InPlace, f.options.MaxIterations, f.options.NoProgress = new(true), new(3), new(0)
			f.options.Flags.Checks = append(f.options.Flags.Checks, "test -e sound")
			o := &owner{fixture: f, random: rand.New(rand.NewPCG(uint64(seed), 0)), wrote: map[string]string{}}
			for _, name := range []string{"notes", "shared", "guide", "sound"} {
				f.write(f.options.Project, name, "at the start")
			}
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			events, interruptAt, restores := 0, 1+o.random.IntN(40), 0
			f.onEvent = func(s *loop.State, event loop.Event) {
				if events++; events == interruptAt {
					interrupt()
				}
				switch event.(type) {
				case loop.Launched:
					o.wantAll("when a builder starts")
					o.edit(true)
					delete(o.wrote, "shared")
				case loop.Halted:
				case loop.Restoring:
					// An edit here makes the restore begin again, so it must stop some time.
					if restores++; restores%2 == 1 {
						o.edit(false)
					}
				default:
					o.edit(s.Restoring == "")
				}
			}
			repair := f.failWrites(crashes[seed])
			run, err := f.start(ctx)
			for err != nil || run.Halt.Resumable() {
				if err != nil {
					if repair == nil {
						t.Fatal(err)
					}
					repair()
					repair = nil
				}
				o.wantAll("when the run has stopped")
				o.edit(true)
				run, err = f.resume()
			}
			wantHalt(t, run, err, map[bool]halt.Reason{true: halt.Success, false: halt.MaxIterations}[converges])
			o.wantAll("at the end")
			if !slices.ContainsFunc(run.Project.Edits, func(e loop.Edit) bool { return e.Unsure }) {
				wantOnlyTheRunsWorkUndone(o, run, converges)
			}
		})
	}
}

// wantOnlyTheRunsWorkUndone looks at what the run put back, and takes back the rest.
func wantOnlyTheRunsWorkUndone(o *owner, run *journal.Run, converged bool) {
	t, project := o.t, o.options.Project
	if o.read(project, "protected") != "as it was" || o.read(project, "sound") != "at the start" {
		t.Error("the builder's bad work was not put back")
	}
	if !converged {
		return
	}
	jt.Must(promote.Apply(t.Context(), o.home, promote.Request{Run: run, Candidate: run.Outcome(), Project: project}))(t)
	jt.Must(promote.Undo(t.Context(), o.home, project, ""))(t)
	if o.wantAll("after the undo"); o.read(project, "answer") != "0" {
		t.Error("the run's change was not undone")
	}
}
