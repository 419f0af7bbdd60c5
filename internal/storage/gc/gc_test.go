package gc

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A state is a home that a test fills, as one process, and collects, as another.
type state struct {
	*testing.T
	*home.Home
}

func newState(t *testing.T) state {
	t.Parallel()
	s := state{t, must(home.Open(t.Context(), t.TempDir()))}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// record appends an event that names a digest somewhere in its body.
func (s state) record(stream eventlog.Stream, typ string, age time.Duration, digest string) {
	body := must(json.Marshal(map[string]any{"deep": []string{"see " + digest}}))
	err := s.Events.Update(s.Context(), func(tx *eventlog.Tx) error {
		if err := tx.Create(stream); err != nil && !errors.Is(err, eventlog.ErrExists) {
			return err
		}
		_, err := tx.Append(stream.Name, eventlog.Any, eventlog.Event{Type: typ, Version: 1, Time: time.Now().Add(-age), Body: body})
		return err
	})
	if err != nil {
		s.Fatal(err)
	}
}

// exit stands for the end of the process that saved the blobs.
func (s state) exit() {
	if err := s.Blobs.Close(); err != nil {
		s.Fatal(err)
	}
	s.Blobs = must(tree.Open(filepath.Join(s.Dir, "blobs")))
}

func (s state) collect(now time.Time) error {
	other := must(home.Open(s.Context(), s.Dir))
	defer other.Close()
	_, err := Collect(s.Context(), other, Options{Now: now})
	return err
}

// wantLeft collects, and compares which of the texts are still stored.
func (s state) wantLeft(now time.Time, left map[string]bool) {
	s.Helper()
	if err := s.collect(now); err != nil {
		s.Fatal(err)
	}
	for text, want := range left {
		if s.Blobs.Has(blob.SumOf([]byte(text))) != want {
			s.Errorf("%q is stored: %t", text, !want)
		}
	}
}

func (s state) put(text string) string { return must(s.Put([]byte(text))) }

func (s state) putTree(text string) string {
	dir := s.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "f"), []byte(text), 0o600); err != nil {
		s.Fatal(err)
	}
	return must(s.Blobs.Snapshot(s.Context(), dir, &tree.Rules{})).ID().String()
}

func TestAnyEventKeepsWhatItLeadsTo(t *testing.T) {
	s := newState(t)
	s.put("named by nothing")
	s.putTree("in a tree named by nothing")
	list := must(s.PutJSON([]string{s.put("picture"), s.putTree("in a tree")}))
	s.record(eventlog.Stream{Name: "new/1", Kind: "new"}, "unheard_of", 10*History, list)
	s.exit()
	s.wantLeft(time.Now(), map[string]bool{"picture": true, "in a tree": true, "named by nothing": false, "in a tree named by nothing": false})
}

func TestWhatALiveProcessHasYetToRecordStays(t *testing.T) {
	s := newState(t)
	s.putTree("just saved")
	s.wantLeft(time.Now(), map[string]bool{"just saved": true})
	s.exit()
	s.wantLeft(time.Now(), map[string]bool{"just saved": false})

	// A server that waits between calls holds nothing up, until it saves again.
	s.putTree("one call")
	s.Blobs.AllRecorded()
	s.wantLeft(time.Now(), map[string]bool{"one call": false})
	s.putTree("the next call")
	s.wantLeft(time.Now(), map[string]bool{"the next call": true})
}

func TestOldHistoryOfACheckoutExpires(t *testing.T) {
	s := newState(t)
	checkout := eventlog.Stream{Name: "checkout/1", Kind: "checkout"}
	for _, e := range []struct {
		typ, text string
		age       time.Duration
	}{
		{"evidence", "old", 2 * History}, {"approval", "approved", 2 * History}, {"approval", "approved too", 2 * History},
		{"rare", "last of its type", 2 * History}, {"evidence", "recent", time.Hour}, {"evidence", "latest", 0},
	} {
		s.record(checkout, e.typ, e.age, s.putTree(e.text))
	}
	s.exit()
	s.wantLeft(time.Now(), map[string]bool{"old": false, "approved": true, "last of its type": true, "recent": true, "latest": true})

	var pass journal.Collection
	if err := json.Unmarshal(must(s.Events.Read(t.Context(), "gc", 0))[0].Body, &pass); err != nil || pass.At.Sub(pass.ExpiredBefore) != History {
		t.Fatalf("the record of the pass is %+v: %v", pass, err)
	}
}

func TestEachProjectsNewestTurnNeverExpires(t *testing.T) {
	s := newState(t)
	for _, name := range []string{"a 1", "b 1", "a 2"} {
		s.record(eventlog.Stream{Name: name, Kind: "turn", Project: name[:1]}, "begun", 0, s.putTree(name))
	}
	s.exit()
	s.wantLeft(time.Now(), map[string]bool{"a 1": true})
	s.wantLeft(time.Now().Add(2*History), map[string]bool{"a 1": false, "a 2": true, "b 1": true})
}

func TestADamagedListStopsTheSweep(t *testing.T) {
	s := newState(t)
	list := must(s.PutJSON([]string{s.put("picture"), strings.Repeat("padding", 1<<18)}))
	s.record(eventlog.Stream{Name: "new/1"}, "any", 0, list)
	s.exit()
	if err := os.Truncate(filepath.Join(s.Dir, "blobs", "large", list), 5); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if err := s.collect(time.Now()); !errors.Is(err, blob.ErrCorrupt) || !s.Blobs.Has(blob.SumOf([]byte("picture"))) {
			t.Fatalf("got %v", err)
		}
	}
}

func TestADiscardAndADecisionExcludeEachOther(t *testing.T) {
	s := newState(t)
	scope := journal.Scope{Events: s.Events, Name: "s"}
	if err := errors.Join(scope.Decide(t.Context(), journal.Decision{RunID: "decided"}), scope.Discard(t.Context(), journal.Discard{RunID: "gone"})); err != nil {
		t.Fatal(err)
	}
	if err := scope.Discard(t.Context(), journal.Discard{RunID: "decided"}); !errors.Is(err, journal.ErrRunInUse) {
		t.Errorf("got %v", err)
	}
	for _, err := range []error{scope.Decide(t.Context(), journal.Decision{RunID: "gone"}), scope.Record(t.Context(), &journal.Promotion{RunID: "gone"})} {
		if _, ok := errors.AsType[*journal.DiscardedError](err); !ok {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzDigests(f *testing.F) {
	f.Add(`{"a": "`, "text")
	f.Add(`\u001b`, "")
	f.Fuzz(func(t *testing.T, before, after string) {
		sum := blob.SumOf([]byte(after))
		if !slices.Contains(slices.Collect(digests([]byte(before+sum.String()+`"`+after))), sum) {
			t.Fatal("the digest was missed")
		}
	})
}
