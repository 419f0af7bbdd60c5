package engine_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"loopproof/internal/core/loop"
	"loopproof/internal/run/engine"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/halt"
	jt "loopproof/internal/testkit/journaltest"
)

const (
	firstCall  = "r/000001/builder"
	secondCall = "r/000002/builder"

	claim = `{"say": {"criterion": {"text": "it is 42", "cites": ["check:test"]}}}`

	// rightSecondTime writes 41, then 42.
	rightSecondTime = `echo $((40 + n)) > answer`
	// worseSecondTime writes 1, then 2 with a change to a protected file.
	worseSecondTime = `echo $n > answer; test $n = 1 || echo changed > protected`
)

// request is a script that sends a request on the run's channel, and goes on
// without the reply.
func request(name, body string) string {
	return `f="$LOOPPROOF_CHANNEL/` + name + `"; echo '` + body + `' > "$f.part"; mv "$f.part" "$f.request"; `
}

// awaitReply is a script that waits for the reply to such a request.
func awaitReply(name string) string {
	return `until test -e "$LOOPPROOF_CHANNEL/` + name + `.reply"; do sleep 0.01; done; `
}

// protect makes a run of two attempts, with a file that neither may change.
func (f *fixture) protect() {
	f.write(f.options.Project, "protected", "as it was")
	f.options.Flags.Protect, f.options.MaxIterations = []string{"protected"}, new(2)
}

func TestACallIsReservedAndRecordedBeforeItIsLaunched(t *testing.T) {
	f := newFixture(t, rightSecondTime)
	var intents []string
	f.onEvent = func(_ *loop.State, event loop.Event) {
		if e, ok := event.(loop.Launched); ok {
			wantList(t, "launched before "+e.CallID+" was recorded", f.launches(), intents...)
			intents = append(intents, e.CallID)
			wantList(t, "reserved", f.reserved(), intents...)
			if last := f.stored().Last(); last == nil || last.CallID != e.CallID {
				t.Errorf("the store does not hold the intent for %s", e.CallID)
			}
		}
	}
	run, err := f.start(t.Context())
	wantHalt(t, run, err, halt.Success)
	wantList(t, "intents", intents, firstCall, secondCall)
	wantList(t, "launched", f.launches(), firstCall, secondCall)
	if got, project := f.readStored(run.Halt.Candidate, "answer"), f.read(f.options.Project, "answer"); got != "42" || project != "0" {
		t.Errorf("the candidate holds %s, and the project %s", got, project)
	}
}

func TestARefusedReservationLaunchesNothing(t *testing.T) {
	f := newFixture(t, rightSecondTime)
	f.write(f.options.Project, "loopproof.json", `{"allowance": {"max_calls": 1}}`)
	run, err := f.start(t.Context())
	wantHalt(t, run, err, halt.BudgetExceeded)
	run, err = f.resume()
	wantHalt(t, run, err, halt.BudgetExceeded)
	wantList(t, "launched", f.launches(), firstCall)
}

// A write that fails also stands for a crash at that point: the resume sees the
// same record.
func TestAFailedWriteStopsTheRunAndAResumeFinishesIt(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		event string
		// ran is what had been started when the write failed. reserved and
		// launched are as they stand after the resume.
		ran, reserved, launched []string
	}{
		{"evidence", []string{"check"}, nil, nil},
		{"baseline", []string{"check"}, nil, nil},
		{"restore_finished", []string{"check"}, nil, nil},
		// The first reservation stays spent, and is never launched.
		{"builder_launched", []string{"check"}, []string{firstCall, firstCall + "-2"}, []string{firstCall + "-2"}},
		{"builder_finished", []string{"check", firstCall}, nil, nil},
		{"candidate_stored", []string{"check", firstCall}, nil, nil},
		{"verdict", []string{"check", firstCall, "check"}, nil, nil},
		{"verdict_signed", []string{"check", firstCall, "check"}, nil, nil},
		{"run_halted", []string{"check", firstCall, "check"}, nil, nil},
	} {
		t.Run(c.event, func(t *testing.T) {
			f := newFixture(t, "echo 42 > answer")
			repair := f.failWrites(c.event)
			if _, err := f.start(t.Context()); err == nil || !strings.Contains(err.Error(), "cannot record the run") {
				t.Fatalf("got %v", err)
			}
			wantList(t, "started", f.commands(), c.ran...)
			repair()

			run, err := f.resume()
			wantHalt(t, run, err, halt.Success)
			if c.reserved == nil {
				c.reserved, c.launched = []string{firstCall}, []string{firstCall}
			}
			wantList(t, "reserved", f.reserved(), c.reserved...)
			wantList(t, "launched", f.launches(), c.launched...)
			if spent := run.Spent(); spent.Calls != len(c.reserved) {
				t.Errorf("the run counts %d calls", spent.Calls)
			}
		})
	}
}

func TestAFailedWriteEndsTheBuilder(t *testing.T) {
	f := newFixture(t, request("a", claim)+"sleep 60; echo 42 > answer")
	f.failWrites("statement")
	run, err := f.start(t.Context())
	if err == nil || !strings.Contains(err.Error(), "cannot record the run") {
		t.Fatalf("got %v", err)
	}
	if f.read(run.Plan.Workspace, "answer") != "0" {
		t.Error("the builder went on")
	}
	entries := f.stored().Entries
	if last := loop.TypeOf(entries[len(entries)-1].Event); last != "builder_launched" {
		t.Errorf("%s was recorded after the failed write", last)
	}
}

func TestRequestsThatOverlapAreAllRecorded(t *testing.T) {
	script, awaits := "echo 42 > answer; ", ""
	for name, body := range map[string]string{
		"a": `{"verify": true}`, "b": `{"status": true}`, "c": claim,
		"d": `{"reserve": {"call_id": "own", "phase": "builder"}}`,
	} {
		script, awaits = script+request(name, body), awaits+awaitReply(name)
	}
	f := newFixture(t, script+awaits)
	run, err := f.start(t.Context())
	wantHalt(t, run, err, halt.Success)
	wantList(t, "reserved", f.reserved(), firstCall, "own")
	if claims := f.stored().Claims.Criteria; len(claims) != 1 {
		t.Errorf("the claims are %+v", claims)
	}
}

func TestTheWorkspaceIsStoredBeforeItIsReplaced(t *testing.T) {
	f := newFixture(t, worseSecondTime)
	f.protect()
	f.options.InPlace = new(true)
	project, restores := f.options.Project, 0
	f.onEvent = func(_ *loop.State, event loop.Event) {
		switch e := event.(type) {
		case loop.Sealed:
			if e.Iteration == 2 {
				f.write(project, "late", "written after the candidate was stored")
			}
		case loop.Restoring:
			restores++
			for _, name := range []string{"answer", "protected", "late"} {
				if stored, there := f.readStored(e.Replaced, name), f.read(project, name); stored != there {
					t.Errorf("%s was stored as %q, and holds %q", name, stored, there)
				}
			}
		}
	}
	run, err := f.start(t.Context())
	wantHalt(t, run, err, halt.MaxIterations)
	if restores != 1 || f.read(project, "answer") != "1" || f.read(project, "protected") != "as it was" {
		t.Errorf("after %d restores, the project does not hold the best attempt", restores)
	}
}

func TestTheWorkspaceIsNotReplacedWithoutARecord(t *testing.T) {
	f := newFixture(t, worseSecondTime)
	f.protect()
	repair := f.failWrites("restore_started")
	run, err := f.start(t.Context())
	if err == nil || f.read(run.Plan.Workspace, "answer") != "2" {
		t.Fatalf("the workspace holds %s (%v)", f.read(run.Plan.Workspace, "answer"), err)
	}
	repair()
	run, err = f.resume()
	wantHalt(t, run, err, halt.MaxIterations)
	if got := f.read(run.Plan.Workspace, "answer"); got != "1" {
		t.Errorf("after the resume, the workspace holds %s", got)
	}
}

func TestAnInterruptedBuildersWorkIsKeptAndJudged(t *testing.T) {
	f := newFixture(t, "echo 42 > answer; "+request("a", claim)+"sleep 60")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	f.onEvent = func(_ *loop.State, event loop.Event) {
		if _, ok := event.(loop.Stated); ok {
			interrupt()
		}
	}
	run, err := f.start(ctx)
	wantHalt(t, run, err, halt.ExecutionFailure)
	if got := f.readStored(run.Halt.Candidate, "answer"); run.Halt.Cause != string(loop.Interrupted) || got != "42" {
		t.Fatalf("halted with %+v, on a candidate that holds %s", run.Halt, got)
	}
	run, err = f.resume()
	wantHalt(t, run, err, halt.Success)
	wantList(t, "started", f.commands(), "check", firstCall, "check")
}

// failsOnce is a builder that writes 41 and fails. A later one adds 1 to what it finds.
const failsOnce = `test $n = 1 && echo 41 > answer && exit 1; echo $(($(cat answer) + 1)) > answer`

func TestAResumeGoesOnFromWhatIsStoredOrEdited(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		meanwhile func(f *fixture, workspace string)
		note      string
	}{
		"untouched": {func(*fixture, string) {}, ""},
		"edited":    {func(f *fixture, workspace string) { f.write(workspace, "note", "mine") }, "mine"},
		"deleted":   {func(f *fixture, workspace string) { jt.Check(f.t, os.RemoveAll(workspace)) }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, failsOnce)
			run, err := f.start(t.Context())
			wantHalt(t, run, err, halt.ExecutionFailure)
			c.meanwhile(f, run.Plan.Workspace)

			run, err = f.resume()
			wantHalt(t, run, err, halt.Success)
			wantList(t, "launched", f.launches(), firstCall, secondCall)
			if c.note != "" && f.readStored(run.Halt.Candidate, "note") != c.note {
				t.Error("the edit was lost")
			}
		})
	}
}

func TestAResumeChangesNeitherThePlanNorAnAnswer(t *testing.T) {
	f := newFixture(t, failsOnce)
	run, err := f.start(t.Context())
	wantHalt(t, run, err, halt.ExecutionFailure)
	looser := f.options
	looser.Flags.Checks = []string{"true"}
	_, err = engine.Resume(t.Context(), f.home, looser, f)
	wantRefusal(t, err, "plan_changed")

	// The flags that it started with may be repeated.
	run, err = engine.Resume(t.Context(), f.home, f.options, f)
	wantHalt(t, run, err, halt.Success)
	again, err := f.resume()
	if wantHalt(t, again, err, halt.Success); len(again.Entries) != len(run.Entries) {
		t.Errorf("a converged run grew from %d events to %d", len(run.Entries), len(again.Entries))
	}
	_, err = f.start(t.Context())
	wantRefusal(t, err, "run_id_in_use")
	wantList(t, "launched", f.launches(), firstCall, secondCall)
}

func TestADryRunLaunchesAndRecordsNothing(t *testing.T) {
	f := newFixture(t, "echo 42 > answer")
	run, err := engine.DryRun(t.Context(), f.home, f.options, f)
	if jt.Check(t, err); run.Baseline == nil || run.Baseline.Holds() {
		t.Errorf("the baseline is %+v", run.Baseline)
	}
	wantList(t, "started", f.commands(), "check")
	wantList(t, "reserved", f.reserved())
	jt.Check(t, journal.CheckRunIDFree(t.Context(), f.home.Events, "r"))
}

func TestAPlanIsNeverRunWithoutItsDriver(t *testing.T) {
	f := newFixture(t, "")
	plan := loop.Plan{RunID: "r", Project: f.options.Project, Workspace: f.options.Project, Builder: f.options.Builder, Workflow: &loop.Workflow{}}
	jt.Must(journal.CreateRun(t.Context(), f.home, plan))(t)
	_, err := f.resume()
	wantRefusal(t, err, "no_driver")
	wantList(t, "started", f.commands())
}
