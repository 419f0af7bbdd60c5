package home

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/testkit/gittest"
	"loopproof/internal/testkit/pgtest"
	"loopproof/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	gittest.Isolate()
	os.Exit(pgtest.Run(m))
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must panics, which fails the test and shows the line.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantCause(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || fault.Of(err).Cause != cause {
		t.Errorf("got %v, want the cause %s", err, cause)
	}
}

// folder returns a new folder, free of links, with each NAME=CONTENT in it.
func folder(t *testing.T, files ...string) string {
	dir := disk.Resolved(t.TempDir())
	for _, file := range files {
		name, content, _ := strings.Cut(file, "=")
		check(t, disk.Replace(filepath.Join(dir, name), disk.Bytes([]byte(content))))
	}
	return dir
}

func openLocal(t *testing.T, dir string) *Home {
	h := must(Open(t.Context(), dir))
	t.Cleanup(func() { _ = h.Close() }) // The test may have closed it.
	return h
}

func snapshot(t *testing.T, h *Home, dir string) *tree.Tree {
	return must(h.Blobs.Snapshot(t.Context(), dir, &tree.Rules{}))
}

func appendEvent(ctx context.Context, h *Home) error {
	return h.Events.Put(ctx, eventlog.Stream{Name: "test"}, "note", "", 1)
}

func TestLocate(t *testing.T) {
	dir := folder(t)
	t.Chdir(dir)
	check(t, os.Symlink(folder(t), "link"))
	for _, c := range []struct{ own, xdg, want string }{
		{"state", dir, filepath.Join(dir, "state")},
		{"link/new", "", filepath.Join(must(os.Readlink("link")), "new")},
		{"", dir, filepath.Join(dir, "loopproof")},
	} {
		t.Setenv("LOOPPROOF_HOME", c.own)
		t.Setenv("XDG_STATE_HOME", c.xdg)
		if got := must(Locate()); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	// A relative folder would put the state inside whichever project is current.
	t.Setenv("XDG_STATE_HOME", "relative")
	if got := must(Locate()); disk.Holds(dir, got) {
		t.Errorf("a relative XDG_STATE_HOME gave %s", got)
	}
}

func TestReadingCreatesNoState(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(folder(t), "state")
	if _, err := OpenReadOnly(t.Context(), dir); !errors.Is(err, eventlog.ErrNotFound) || disk.Exists(dir) {
		t.Fatalf("got %v; created: %t", err, disk.Exists(dir))
	}
	name := must(openLocal(t, dir).PutJSON([]int{1, 2}))
	reader := must(OpenReadOnly(t.Context(), dir))
	defer reader.Close()
	var got []int
	if check(t, reader.GetJSON(name, &got)); !slices.Equal(got, []int{1, 2}) {
		t.Errorf("read %v", got)
	}
	if err := appendEvent(t.Context(), reader); !errors.Is(err, eventlog.ErrReadOnly) {
		t.Errorf("a reader's write gave %v", err)
	}
}

func TestAStateThatCannotBeUsedNamesItsCause(t *testing.T) {
	t.Parallel()
	for dir, cause := range map[string]string{
		filepath.Join(folder(t, "file="), "file", "state"): "home_unwritable",
		filepath.Join(folder(t), "caf\xe9"):                "path_not_utf8",
		folder(t, "blobs/format=loopproof blobs 2\n"):      "store_newer",
	} {
		_, err := Open(t.Context(), dir)
		wantCause(t, err, cause)
	}
}

func TestLostEventsAreNoticedAndRemembered(t *testing.T) {
	t.Parallel()
	removeEvents := func(t *testing.T, dir string) {
		for _, file := range must(filepath.Glob(filepath.Join(dir, "events.db*"))) {
			check(t, os.Remove(file))
		}
	}
	for name, lose := range map[string]func(t *testing.T, dir, backup string){
		"deleted": func(t *testing.T, dir, _ string) { removeEvents(t, dir) },
		"an older copy": func(t *testing.T, dir, backup string) {
			removeEvents(t, dir)
			check(t, os.Rename(filepath.Join(backup, "events.db"), filepath.Join(dir, "events.db")))
		},
	} {
		// Five new events take the count past where it had been.
		for _, laterEvents := range []int{0, 5} {
			t.Run(fmt.Sprint(name, " then ", laterEvents), func(t *testing.T) {
				dir, backup := folder(t), folder(t)
				write := func(events int) {
					h := openLocal(t, dir)
					for range events {
						check(t, appendEvent(t.Context(), h))
					}
					check(t, h.Close())
				}
				checkLost := func() error {
					h := openLocal(t, dir)
					defer h.Close()
					return h.CheckNoEventsLost(t.Context())
				}
				write(1)
				check(t, os.CopyFS(backup, os.DirFS(dir)))
				write(2)
				check(t, checkLost())

				lose(t, dir, backup)
				write(laterEvents)
				wantCause(t, checkLost(), "record_lost")
				wantCause(t, checkLost(), "record_lost")
				check(t, os.Remove(filepath.Join(dir, "events.lost")))
				check(t, checkLost())
			})
		}
	}
}

func TestAMissedEventIsDated(t *testing.T) {
	h := openLocal(t, folder(t))
	t.Setenv("LOOPPROOF_HOME", h.Dir)
	before, after := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	if h.MissedSince(before) {
		t.Fatal("a new state has missed an event")
	}
	if check(t, MarkMissed()); !h.MissedSince(before) || h.MissedSince(after) {
		t.Fatalf("missed since before: %t; since after: %t", h.MissedSince(before), h.MissedSince(after))
	}
}

func TestAWorkspaceMovesWithItsState(t *testing.T) {
	t.Parallel()
	const recorded = "/old/runs/r1/workspace/app"
	local := &Home{Dir: folder(t)}
	shared := &Home{Dir: folder(t, "shared/key/runs/r1/workspace/app/file="), shared: "shared/key"}
	local.Copies, shared.Copies = local.Dir, shared.Dir
	for _, c := range []struct {
		home               *Home
		id, recorded, want string
	}{
		{local, "r1", recorded, filepath.Join(local.Dir, "runs/r1/workspace/app")},
		{local, "r2", recorded, recorded},
		{shared, "r1", recorded, filepath.Join(shared.Dir, "shared/key/runs/r1/workspace/app")},
		{shared, "r2", "/far/runs/r2/workspace/app", "/far/runs/r2/workspace/app"},
	} {
		got := c.home.Relocate(c.id, c.recorded)
		if got != c.want || InRun(c.home.Dir, got) != (got != c.recorded) {
			t.Errorf("%s of %s: got %s, want %s; in a run: %t", c.recorded, c.id, got, c.want, InRun(c.home.Dir, got))
		}
	}
}

func TestALockHasOneHolderUntilItIsClosed(t *testing.T) {
	t.Parallel()
	path := filepath.Join(folder(t), "new", "lock")
	first := must(Lock(t.Context(), path, 0))
	if _, err := Lock(t.Context(), path, 0); !errors.Is(err, ErrBusy) {
		t.Fatalf("a second holder got %v", err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Lock(cancelled, path, time.Hour); !errors.Is(err, ErrBusy) {
		t.Fatalf("a cancelled wait got %v", err)
	}
	time.AfterFunc(30*time.Millisecond, func() { _ = first.Close() })
	check(t, must(Lock(t.Context(), path, time.Minute)).Close())
}

func TestAProjectsLockHoldsAcrossStatesAndLeavesNoFile(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		testenv.Skip(t, "Windows cannot lock a folder")
	}
	project, one, other := folder(t), &Home{Dir: folder(t)}, &Home{Dir: folder(t)}
	defer must(one.LockProject(t.Context(), project, 0)).Close()
	if _, err := other.LockProject(t.Context(), project, 0); !errors.Is(err, ErrBusy) {
		t.Errorf("another state got %v", err)
	}
	if files := must(os.ReadDir(project)); len(files) > 0 {
		t.Errorf("the project now holds %v", files)
	}
}

func TestCopiesGetAPlainPathThatIsChosenOnce(t *testing.T) {
	top := disk.Resolved(t.TempDir())
	t.Setenv("HOME", top)
	t.Setenv("USERPROFILE", top)
	for _, name := range []string{"Application Support", "José", "a,b", "50%", "it's", "a$b", ".local"} {
		state, chosen := filepath.Join(top, name), make(chan string)
		for range 4 {
			go func() { chosen <- settleCopies(t.Context(), state) }()
		}
		first := <-chosen
		for range 3 {
			if other := <-chosen; other != first || !plain(first) {
				t.Errorf("%s: the copies are in %s and in %s", name, first, other)
			}
		}
	}
	if state := filepath.Join(top, "state"); plain(top) && settleCopies(t.Context(), state) != state {
		t.Error("the copies left a state folder whose path is plain")
	}
}

func TestCopiesAvoidAHomeWhosePathIsNotPlain(t *testing.T) {
	userHome := filepath.Join(t.TempDir(), "A Person")
	if err := os.Mkdir(userHome, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", userHome)
	t.Setenv("USERPROFILE", userHome)
	if got := placesForCopies(); len(got) != 1 || got[0] != disk.Resolved(machineWide()) {
		t.Errorf("got %q", got)
	}
}
