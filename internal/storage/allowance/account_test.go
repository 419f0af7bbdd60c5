package allowance

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"loopproof/internal/core/budget"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/home"
	"loopproof/internal/sys/fault"
	"loopproof/internal/testkit/pgtest"
)

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newHome(t *testing.T) *home.Home {
	h, err := home.Open(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, h.Close()) })
	return h
}

func wantReserve(t *testing.T, a Account, call budget.Call, cause string) {
	t.Helper()
	if _, err := a.Reserve(t.Context(), call); fault.Of(err).Cause != cause {
		t.Fatalf("reserving %v: got %v, want the cause %q", call, err, cause)
	}
}

func builder(id string) budget.Call { return budget.Call{ID: id, Phase: "builder"} }

func limit(n int) *budget.Allowance {
	return &budget.Allowance{MaxCalls: n, PhaseLimits: map[string]int{"builder": n}}
}

func under(t rapid.TB, a Account, p budget.Policy, workspace string) Account {
	a, err := a.ForPolicy(p, workspace)
	must(t, err)
	return a
}

func TestARunsCallsAreListedAcrossScopes(t *testing.T) {
	own := Account{Home: newHome(t), Project: t.TempDir(), Scope: "own"}
	adapter := under(t, own, budget.Policy{Scope: "other", Allowance: *limit(1), File: filepath.Join(own.Project, "policy.json")}, "")
	want := []budget.Call{{ID: "r/1", Phase: "builder", Run: "r"}, {ID: "r/2", Phase: "builder", Run: "r"}}
	wantReserve(t, own, want[0], "")
	wantReserve(t, own, budget.Call{ID: "q/1", Phase: "builder", Run: "q"}, "")
	wantReserve(t, adapter, want[1], "")
	wantReserve(t, adapter, budget.Call{ID: "r/3", Phase: "builder", Run: "r"}, "allowance_exhausted")
	// The adapter's exhausted allowance is not the project's.
	wantReserve(t, own, builder("later"), "")
	if _, err := own.Reserve(t.Context(), want[0]); !errors.Is(err, ErrRepeated) {
		t.Errorf("a repeated call gave %v", err)
	}
	if got, err := own.Calls(t.Context(), "r"); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestAPolicyIsKnownFromOneWorkspaceToTheNext(t *testing.T) {
	run := Account{Home: newHome(t), Project: t.TempDir()}
	for _, c := range [][2]string{{"lighthouse", ""}, {"renamed", "allowance_exhausted"}} {
		workspace := t.TempDir()
		p := budget.Policy{Scope: c[0], Allowance: *limit(1), File: filepath.Join(workspace, "policy.json"), StoreDir: t.TempDir()}
		wantReserve(t, under(t, run, p, workspace), builder(c[0]), c[1])
	}
}

func TestAnAmendmentGovernsARunInProgress(t *testing.T) {
	run := Account{Home: newHome(t), Project: t.TempDir(), Scope: "s", Allowance: limit(1), Frozen: true}
	wantReserve(t, run, builder("1"), "")
	owner := Account{Home: run.Home, Project: run.Project, Scope: "s", Allowance: limit(2)}
	edited := owner
	edited.Frozen = true
	wantReserve(t, edited, builder("2"), "policy_changed")
	_, err := owner.Amend(t.Context(), Amendment{Reason: "one more"})
	must(t, err)
	wantReserve(t, run, builder("2"), "")
	wantReserve(t, run, builder("3"), "allowance_exhausted")
}

func TestLimitsThatWereOnceLiftedHoldForALaterRun(t *testing.T) {
	a := Account{Home: newHome(t), Project: t.TempDir(), Scope: "s"}
	_, err := a.Amend(t.Context(), Amendment{Reason: "no limits for now", Unlimited: true})
	must(t, err)
	a.Allowance, a.Frozen = limit(1), true
	wantReserve(t, a, builder("1"), "")
	wantReserve(t, a, builder("2"), "allowance_exhausted")
}

func TestAPolicyFromTheChannelCannotLeaveItsStore(t *testing.T) {
	if _, err := (Account{}).ForPolicy(budget.Policy{Scope: "../up", Allowance: *limit(1)}, ""); fault.Of(err).Cause != "bad_policy" {
		t.Errorf("got %v", err)
	}
}

func TestADamagedRecordIsNeverAFreshAllowance(t *testing.T) {
	for _, edit := range []string{
		`DELETE FROM events WHERE type = 'terms'`,
		`DELETE FROM counters`,
		`DELETE FROM counters WHERE name = 'calls'`,
		`UPDATE counters SET value = 0`,
		`DELETE FROM streams`,
	} {
		a := Account{Home: newHome(t), Project: t.TempDir(), Scope: "s", Allowance: limit(1)}
		wantReserve(t, a, builder("1"), "")
		db, err := sql.Open("sqlite", filepath.Join(a.Home.Dir, "events.db"))
		must(t, err)
		_, err = db.Exec(edit)
		must(t, errors.Join(err, db.Close()))
		a.Allowance = nil
		wantReserve(t, a, builder("2"), "store_damaged")
	}
}

func TestMachinesThatSharePostgresShareTheLimit(t *testing.T) {
	t.Parallel()
	address := pgtest.New(t).Address()
	var machines sync.WaitGroup
	var granted atomic.Int32
	for m := range 8 {
		machines.Go(func() {
			events, err := eventlog.OpenPostgres(t.Context(), address)
			if err != nil {
				t.Error(err)
				return
			}
			defer events.Close()
			a := Account{Home: &home.Home{Events: events}, Project: t.TempDir(), Scope: "s", Allowance: limit(11)}
			for n := range 3 {
				if _, err := a.Reserve(t.Context(), builder(fmt.Sprint(m, "/", n))); err == nil {
					granted.Add(1)
				} else if fault.Of(err).Cause != "allowance_exhausted" {
					t.Error(err)
				}
			}
		})
	}
	if machines.Wait(); granted.Load() != 11 {
		t.Errorf("%d calls were granted of 11", granted.Load())
	}
}

// A crashingContext is a context that kills its user at a chosen step: the store consults
// it before every statement, and before it commits.
type crashingContext struct {
	context.Context
	steps int
}

type crash struct{}

func (f *crashingContext) Err() error {
	// The database driver asks too, from goroutines of its own.
	if pc, _, _, _ := runtime.Caller(1); !strings.HasPrefix(runtime.FuncForPC(pc).Name(), "loopproof/") {
		return nil
	}
	if f.steps--; f.steps < 0 {
		panic(crash{})
	}
	return nil
}

// survives runs fn, and reports whether that needed no more than so many steps.
func survives(steps int, fn func(context.Context)) (ok bool) {
	defer func() {
		if r := recover(); r != nil && r != (crash{}) {
			panic(r)
		}
	}()
	fn(&crashingContext{context.Background(), steps})
	return true
}

func used(t rapid.TB, a Account) int {
	s, err := a.Standing(context.Background())
	must(t, err)
	return s.Used
}

func TestACrashAtEveryStepOfAReservationSpendsOneCallOrNone(t *testing.T) {
	t.Parallel()
	h, spentUnseen := newHome(t), 0
	for step, done := 0, false; !done; step++ {
		dir := t.TempDir()
		a := under(t, Account{Home: h}, budget.Policy{Scope: fmt.Sprint("s", step), Allowance: *limit(1), File: filepath.Join(dir, "p"), StoreDir: dir}, "")
		done = survives(step, func(ctx context.Context) {
			_, err := a.Reserve(ctx, builder("1"))
			must(t, err)
		})
		retry := ""
		if used(t, a) == 1 {
			retry = "call_repeated"
			spentUnseen++
		} else if done {
			t.Fatal("a granted call was not counted")
		}
		wantReserve(t, a, builder("1"), retry)
		wantReserve(t, a, builder("2"), "allowance_exhausted")
	}
	if spentUnseen < 2 {
		t.Error("no crash fell between filing the call and recording it")
	}
}

func TestACrashAtEveryStepOfAnImportLeavesNothing(t *testing.T) {
	t.Parallel()
	a := Account{Home: newHome(t), Project: t.TempDir(), Scope: "s", Allowance: limit(5)}
	in := Import{Source: Source{Calls: []SourceCall{{Call: builder("1")}, {Call: builder("2")}, {Call: builder("3")}}}, Used: 3}
	importing := func(ctx context.Context) {
		_, _, err := a.Import(ctx, in)
		must(t, err)
	}
	for step := 0; !survives(step, importing); step++ {
		if terms, err := a.History(t.Context()); used(t, a) != 0 || len(terms) != 0 || err != nil {
			t.Fatalf("step %d left %d calls and the terms %v (%v)", step, used(t, a), terms, err)
		}
	}
	if n := used(t, a); n != 3 {
		t.Errorf("%d calls were imported", n)
	}
}

// Callers crash, retry under the same id, rename the scope and wipe the
// adapter's store, in any order.
func TestNoLaunchWithoutAReservationNoRefundAndNoSecondLaunch(t *testing.T) {
	t.Parallel()
	h, root, round := newHome(t), t.TempDir(), 0
	rapid.Check(t, func(t *rapid.T) {
		round++
		dir, most := filepath.Join(root, fmt.Sprint(round)), rapid.IntRange(0, 5).Draw(t, "limit")
		must(t, os.Mkdir(dir, 0o700))
		names := []string{fmt.Sprint("s", round), fmt.Sprint("renamed", round)}
		viaAdapter := rapid.Bool().Draw(t, "adapter")
		account := func(scope string) Account {
			if viaAdapter {
				return under(t, Account{Home: h}, budget.Policy{Scope: scope, Allowance: *limit(most), File: filepath.Join(dir, "p"), StoreDir: dir}, "")
			}
			return Account{Home: h, Project: dir, Scope: scope, Allowance: limit(most)}
		}
		launched, counted := map[string]bool{}, 0
		for range rapid.IntRange(1, 12).Draw(t, "calls") {
			scope, id := names[0], fmt.Sprint(rapid.IntRange(1, 7).Draw(t, "id"))
			// Renaming and wiping are seen through once the state has a call.
			if len(launched) > 0 {
				scope = rapid.SampledFrom(names).Draw(t, "scope")
				if rapid.IntRange(0, 4).Draw(t, "wipe") == 0 {
					must(t, os.RemoveAll(filepath.Join(dir, scope)))
				}
			}
			var err error
			steps := rapid.OneOf(rapid.IntRange(0, 150), rapid.Just(1000)).Draw(t, "steps")
			finished := survives(steps, func(ctx context.Context) { _, err = account(scope).Reserve(ctx, builder(id)) })
			if !finished {
				// The next caller finds whatever the crash left, and records it.
				_, err = account(scope).Reserve(context.Background(), budget.Call{ID: "probe", Phase: "unlisted"})
			}
			now := used(t, account(scope))
			switch cause := fault.Of(err).Cause; {
			case cause == "" && launched[id]:
				t.Fatalf("call %s was launched twice", id)
			case cause == "" && now != counted+1:
				t.Fatalf("call %s was launched, and the count went from %d to %d", id, counted, now)
			case cause == "":
				launched[id] = true
			case cause == "allowance_exhausted" && now == most, cause == "call_repeated", cause == "bad_phase" && !finished:
			default:
				t.Fatalf("with %d of %d used: %v", now, most, err)
			}
			if now < counted || now > most || now < len(launched) {
				t.Fatalf("the count went from %d to %d, with %d launched and a limit of %d", counted, now, len(launched), most)
			}
			counted = now
		}
	})
}
