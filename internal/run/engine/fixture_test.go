package engine_test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"loopproof/internal/config"
	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/run/engine"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
	jt "loopproof/internal/testkit/journaltest"
	"loopproof/internal/testkit/testenv"
)

// A fixture is a project whose check wants 42 in the file answer, with a state
// folder of its own. It is also the run's Watcher.
type fixture struct {
	t       *testing.T
	home    *home.Home
	options engine.Options
	// log gets a line from each launch of the builder, with its call id, and
	// the line "check" from each run of the check.
	log string
	// onEvent, if set, is called just after each event is recorded.
	onEvent func(*loop.State, loop.Event)
}

// newFixture takes the builder's shell script, in which $n is the attempt.
func newFixture(t *testing.T, builder string) *fixture {
	t.Helper()
	if runtime.GOOS == "windows" {
		testenv.Skip(t, "the builders are sh scripts")
	}
	t.Parallel()
	dir := jt.Must(filepath.EvalSymlinks(t.TempDir()))(t)
	f := &fixture{t: t, home: jt.Home(t, filepath.Join(dir, "state")), log: filepath.Join(dir, "log")}
	logCall := fmt.Sprintf(`grep -o 'r/[0-9]*/builder[-0-9]*' "$LOOPPROOF_REQUEST" >> '%s'`, f.log)
	f.options = engine.Options{
		RunID: "r", Project: filepath.Join(dir, "project"),
		Builder: loop.Builder{Exec: logCall + "; n=$LOOPPROOF_ITERATION; " + builder},
		Flags:   config.Flags{Checks: []string{fmt.Sprintf("echo check >> '%s'; grep -q 42 answer", f.log)}},
	}
	jt.Check(t, os.Mkdir(f.options.Project, 0o755))
	f.write(f.options.Project, "answer", "0")
	f.write(dir, "log", "")
	return f
}

func (f *fixture) Planned(*loop.State, budget.Standing) {}
func (f *fixture) Doing(string)                         {}

func (f *fixture) Recorded(s *loop.State, e loop.Event) {
	if f.onEvent != nil {
		f.onEvent(s, e)
	}
}

func (f *fixture) start(ctx context.Context) (*journal.Run, error) {
	return engine.Start(ctx, f.home, f.options, f)
}

func (f *fixture) resume() (*journal.Run, error) {
	return engine.Resume(f.t.Context(), f.home, engine.Options{RunID: "r"}, f)
}

// stored reads the run back from the store.
func (f *fixture) stored() *journal.Run {
	return jt.Must(journal.OpenRun(f.t.Context(), f.home, "r"))(f.t)
}

func (f *fixture) write(dir, name, text string) {
	jt.Check(f.t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
}

func (f *fixture) read(dir, name string) string {
	return strings.TrimSpace(string(jt.Must(os.ReadFile(filepath.Join(dir, name)))(f.t)))
}

// readStored reads a file of a stored tree.
func (f *fixture) readStored(id proof.TreeID, name string) string {
	files := f.home.Blobs.Files(jt.Must(f.home.Tree(id))(f.t))
	return strings.TrimSpace(string(jt.Must(files.ReadFile(name))(f.t)))
}

// commands lists the launches and the checks so far, in order. Checks in a row
// count as one, since how often they are repeated is the examiner's matter.
func (f *fixture) commands() []string {
	return slices.CompactFunc(strings.Fields(f.read("", f.log)), func(a, b string) bool { return a == "check" && b == "check" })
}

// launches lists the call ids that the builder has really been started with.
func (f *fixture) launches() []string {
	return slices.DeleteFunc(f.commands(), func(line string) bool { return line == "check" })
}

// reserved lists the call ids that the allowance has counted.
func (f *fixture) reserved() (ids []string) {
	account := jt.Must(engine.LoadAccount(f.home, f.options.Project, ""))(f.t)
	for _, call := range jt.Must(account.Calls(f.t.Context(), "r"))(f.t) {
		ids = append(ids, call.ID)
	}
	return ids
}

// failWrites has the store refuse every event of a type, as a full disk would,
// until the function that it returns is called.
func (f *fixture) failWrites(eventType string) (repair func()) {
	exec := func(statement string) {
		db := jt.Must(sql.Open("sqlite", filepath.Join(f.home.Dir, "events.db")))(f.t)
		defer db.Close()
		jt.Must(db.Exec(statement))(f.t)
	}
	exec(`CREATE TRIGGER fail BEFORE INSERT ON events WHEN NEW.type = '` + eventType + `' BEGIN SELECT RAISE(ABORT, 'no room'); END`)
	return func() { exec(`DROP TRIGGER fail`) }
}

func wantHalt(t *testing.T, run *journal.Run, err error, reason halt.Reason) {
	t.Helper()
	if jt.Check(t, err); run.Halt == nil || run.Halt.Reason != reason {
		t.Fatalf("halted with %+v, want %s", run.Halt, reason)
	}
}

func wantRefusal(t *testing.T, err error, cause string) {
	t.Helper()
	if fault.Of(err).Cause != cause {
		t.Fatalf("got %v, want the cause %s", err, cause)
	}
}

func wantList(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: %q, want %q", what, got, want)
	}
}
