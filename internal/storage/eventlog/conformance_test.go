package eventlog

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"loopproof/internal/testkit/pgtest"
)

// A backend is a kind of database. Each must pass the whole suite.
type backend struct {
	// locate returns the address of a store that does not exist yet.
	locate             func(testing.TB) string
	open, openReadOnly func(context.Context, string) (*Store, error)
}

var backends = map[string]backend{
	"sqlite":   {locate: newPath, open: Open, openReadOnly: OpenReadOnly},
	"postgres": {locate: pgtest.Address, open: OpenPostgres, openReadOnly: OpenPostgresReadOnly},
}

func newPath(tb testing.TB) string {
	return filepath.Join(tb.TempDir(), "state #1 %20 é", "events.db")
}

// A fixture is one store of one backend.
type fixture struct {
	*testing.T
	backend
	name, address string
}

func conform(t *testing.T, test func(fixture)) {
	t.Parallel()
	for name, b := range backends {
		t.Run(name, func(t *testing.T) { test(fixture{t, b, name, b.locate(t)}) })
	}
}

// store opens the store, with an empty stream "s" in it.
func (f fixture) store() *Store {
	s, err := f.open(f.Context(), f.address)
	must(f, err)
	f.Cleanup(func() { must(f, s.Close()) })
	if err := s.Create(f.Context(), Stream{Name: "s"}); !errors.Is(err, ErrExists) {
		must(f, err)
	}
	return s
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func wantErr(tb testing.TB, err, want error) {
	tb.Helper()
	if !errors.Is(err, want) {
		tb.Errorf("got the error %v, want %q", err, want)
	}
}

func equal[T any](tb testing.TB, got, want T) {
	tb.Helper()
	if !reflect.DeepEqual(got, want) {
		tb.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func errOf[T any](_ T, err error) error { return err }

func note(key string) Event { return Event{Type: "note", Key: key, Body: json.RawMessage(`{}`)} }

func TestEventsComeBackAsWritten(t *testing.T) {
	conform(t, func(f fixture) {
		s, ctx := f.store(), f.Context()
		when := time.Date(2020, 1, 2, 3, 4, 5, 6, time.FixedZone("", 3600))
		given := []Event{
			{Type: "a", Version: 2, Key: "007", Time: when, Body: json.RawMessage("{ \"b\":1.0,\n\"a\":\"<\\u0000é\xff\" }"), Seq: 9, Hash: "x"},
			{Type: "b"},
			note("007"),
		}
		stored, err := s.Append(ctx, "s", 0, given...)
		must(f, err)
		equal(f, given[1], Event{Type: "b"})
		equal(f, stored[0].Body, given[0].Body)
		equal(f, stored[0].Time, when.UTC())
		equal(f, stored[1].Time.IsZero(), false)

		reader, err := f.openReadOnly(ctx, f.address)
		must(f, err)
		defer reader.Close()
		for after, want := range map[int64][]Event{Any: stored, 0: stored, 1: stored[1:], 2: stored[2:], 3: nil, 9: nil} {
			got, err := reader.Read(ctx, "s", after)
			must(f, err)
			equal(f, got, want)
		}
		stream, err := reader.Stream(ctx, "s")
		must(f, err)
		equal(f, stream, Stream{Name: "s", Created: stream.Created, Updated: stored[2].Time, Seq: 3, Head: stored[2].Hash, Tick: 3})
		wantErr(f, errOf(reader.Append(ctx, "s", Any, note(""))), ErrReadOnly)
	})
}

func TestFindAndLast(t *testing.T) {
	conform(t, func(f fixture) {
		s, ctx := f.store(), f.Context()
		stored, err := s.Append(ctx, "s", 0, note("k"), note(""), note("k"), Event{Type: "other"})
		must(f, err)
		must(f, s.Create(ctx, Stream{Name: "t"}))
		must(f, errOf(s.Append(ctx, "t", 0, note("k"), Event{Type: "elsewhere"})))
		for key, want := range map[string][]Event{"k": {stored[0], stored[2]}, "K": nil, "": nil} {
			got, err := s.Find(ctx, "s", key)
			must(f, err)
			equal(f, got, want)
		}
		last, err := s.Last(ctx, "s", "note")
		must(f, err)
		equal(f, last, stored[2])
		wantErr(f, errOf(s.Last(ctx, "s", "elsewhere")), ErrNotFound)
	})
}

func TestRefusalsWriteNothingAndSpareTheTransaction(t *testing.T) {
	conform(t, func(f fixture) {
		s := f.store()
		must(f, s.Update(f.Context(), func(tx *Tx) error {
			wantErr(f, tx.Create(Stream{Name: "s"}), ErrExists)
			wantErr(f, errOf(tx.Append("s", 1, note(""))), ErrConflict)
			wantErr(f, errOf(tx.Append("s", -2, note(""))), ErrConflict)
			for _, err := range []error{
				errOf(tx.Append("x", Any, note(""))), errOf(tx.Read("x", 0)), errOf(tx.Find("x", "k")), errOf(tx.Last("x", "note")),
				errOf(tx.Stream("x")), errOf(tx.Counter("x", "n")), errOf(tx.Add("x", "n", 1)),
			} {
				wantErr(f, err, ErrNotFound)
			}
			for _, bad := range []Event{{}, {Type: "a", Body: json.RawMessage(`{`)}, {Type: "a", Time: time.Now().AddDate(999, 0, 0)}} {
				if _, err := tx.Append("s", 0, note(""), bad); err == nil {
					f.Errorf("stored %+v", bad)
				}
			}
			if tx.Create(Stream{}) == nil {
				f.Error("created a stream with no name")
			}
			return errOf(tx.Append("s", 0, note("")))
		}))
		events, err := s.Read(f.Context(), "s", 0)
		must(f, err)
		equal(f, len(events), 1)
	})
}

func TestStreamsAreListedInOrderOfCreation(t *testing.T) {
	conform(t, func(f fixture) {
		s, ctx := f.store(), f.Context()
		for i, stream := range []Stream{
			{Name: "b", Kind: "run", Project: "p", Scope: "x"}, {Name: "c", Kind: "turn", Project: "p"}, {Name: "a", Kind: "run", Project: "q", Scope: "x"},
		} {
			stream.Created = time.Now().AddDate(-i, 0, 0)
			must(f, s.Create(ctx, stream))
		}
		must(f, errOf(s.Append(ctx, "b", 0, note(""))))
		for filter, want := range map[Filter]string{
			{}: "acbs", {Limit: 2}: "ac", {Kind: "run"}: "ab", {Project: "p"}: "cb", {Scope: "x", Limit: 1}: "a",
			{Kind: "run", Project: "p", Scope: "x"}: "b", {Kind: "none"}: "",
		} {
			streams, err := s.Streams(ctx, filter)
			must(f, err)
			got := ""
			for _, stream := range streams {
				got += stream.Name
			}
			equal(f, got, want)
		}
	})
}

func TestTicksOrderEventsAcrossStreamsWhateverTheirTimes(t *testing.T) {
	conform(t, func(f fixture) {
		s, ctx := f.store(), f.Context()
		must(f, s.Create(ctx, Stream{Name: "t"}))
		for i, name := range []string{"s", "t", "t", "s"} {
			stored, err := s.Append(ctx, name, Any, Event{Type: "a", Time: time.Now().AddDate(-i, 0, 0)})
			must(f, err)
			equal(f, stored[0].Tick, Tick(i+1))
		}
	})
}

func TestABodyThatCannotBeReadIsRefused(t *testing.T) {
	e, err := Encode("note", "", 1)
	must(t, err)
	e.Stream, e.Seq = "s", 2
	wantDamage(t, errOf(Decode[string](e)), 2)
	e.Version++
	wantErr(t, errOf(Decode[int](e)), ErrNewerSchema)
}

func TestCounters(t *testing.T) {
	conform(t, func(f fixture) {
		s := f.store()
		must(f, s.Update(f.Context(), func(tx *Tx) error {
			for _, step := range [][2]int64{{0, 0}, {5, 5}, {-2, 3}, {0, 3}} {
				got, err := tx.Add("s", "n", step[0])
				must(f, err)
				equal(f, got, step[1])
			}
			must(f, errOf(tx.Add("s", "low", math.MinInt64)))
			if errOf(tx.Add("s", "n", math.MaxInt64)) == nil || errOf(tx.Add("s", "low", -1)) == nil {
				f.Error("a counter overflowed")
			}
			return nil
		}))
		for name, want := range map[string]int64{"n": 3, "low": math.MinInt64, "unused": 0} {
			got, err := s.Counter(f.Context(), "s", name)
			must(f, err)
			equal(f, got, want)
		}
	})
}

func TestAnUnfinishedUpdateWritesNothing(t *testing.T) {
	conform(t, func(f fixture) {
		s := f.store()
		for _, ending := range []string{"error", "panic", "cancellation", "dropped error"} {
			func() {
				ctx, cancel := context.WithCancel(f.Context())
				defer cancel()
				defer func() { equal(f, recover() != nil, ending == "panic") }()
				err := s.Update(ctx, func(tx *Tx) error {
					must(f, reserve(tx))
					switch ending {
					case "error":
						return errExhausted
					case "panic":
						panic(ending)
					case "cancellation":
						cancel()
					default:
						_ = tx.exec(`nonsense`)
					}
					return nil
				})
				if err == nil {
					f.Errorf("%s: Update succeeded", ending)
				}
			}()
			equal(f, reservations(f, s), 0)
		}
		wantErr(f, s.View(f.Context(), reserve), ErrReadOnly)
	})
}

func TestAViewIsConsistentAndHoldsNoWriterUp(t *testing.T) {
	conform(t, func(f fixture) {
		s := f.store()
		must(f, s.View(f.Context(), func(tx *Tx) error {
			must(f, s.Update(f.Context(), reserve))
			events, err := tx.Read("s", 0)
			equal(f, len(events), 0)
			return err
		}))
		equal(f, reservations(f, s), 1)
	})
}

func TestANewerSchemaIsRefused(t *testing.T) {
	conform(t, func(f fixture) {
		s, ctx := f.store(), f.Context()
		must(f, s.Update(ctx, func(tx *Tx) error { return s.dialect.setSchemaVersion(ctx, tx.sql, len(migrations)+1) }))
		wantErr(f, s.Update(ctx, reserve), ErrNewerSchema)
		wantErr(f, errOf(s.Read(ctx, "s", 0)), ErrNewerSchema)
		wantErr(f, errOf(f.open(ctx, f.address)), ErrNewerSchema)
		wantErr(f, errOf(f.openReadOnly(ctx, f.address)), ErrNewerSchema)
	})
}

func TestTamperingIsExposed(t *testing.T) {
	const second = ` WHERE stream = 's' AND seq = 2`
	for statement, at := range map[string]int64{
		`UPDATE events SET body = '[]'` + second:                        2,
		`UPDATE events SET body = NULL` + second:                        2,
		`UPDATE events SET type = 'x'` + second:                         2,
		`UPDATE events SET version = 7` + second:                        2,
		`UPDATE events SET key = 'x'` + second:                          2,
		`UPDATE events SET time = time + 1` + second:                    2,
		`UPDATE events SET prev = ''` + second:                          2,
		`UPDATE events SET hash = prev` + second:                        2,
		`UPDATE events SET stream = 't'` + second:                       2,
		`UPDATE events SET seq = 9` + second:                            2,
		`DELETE FROM events` + second:                                   2,
		`DELETE FROM events WHERE seq = 1`:                              1,
		`DELETE FROM events WHERE seq = 3`:                              3,
		`DELETE FROM events`:                                            1,
		`UPDATE events SET seq = -seq; UPDATE events SET seq = 4 + seq`: 1,

		`INSERT INTO events SELECT stream, 4, type, version, key, time, body, hash, hash, 4 FROM events WHERE seq = 3`: 4,
		`DELETE FROM events WHERE seq = 3; UPDATE streams SET seq = 2, head = (SELECT hash FROM events WHERE seq = 2)`: 0,

		`UPDATE streams SET scope = 'x'`:   0,
		`UPDATE streams SET project = 'x'`: 0,
		`UPDATE streams SET ordinal = 9`:   0,
		`UPDATE streams SET tick = 9`:      0,
		`DELETE FROM streams`:              0,
	} {
		t.Run(statement, func(t *testing.T) {
			conform(t, func(f fixture) {
				s, stored := tampered(f, statement)
				events, err := s.Read(f.Context(), "s", 0)
				wantDamage(f, err, at)
				equal(f, events, append([]Event(nil), stored[:max(at-1, 0)]...))
			})
		})
	}
}

func TestEveryWayInSeesDamage(t *testing.T) {
	conform(t, func(f fixture) {
		s, stored := tampered(f, `UPDATE events SET version = 7 WHERE seq = 3`)
		ctx := f.Context()
		for _, err := range []error{
			errOf(s.Read(ctx, "s", 2)), errOf(s.Read(ctx, "s", 3)), errOf(s.Find(ctx, "s", "k")),
			errOf(s.Last(ctx, "s", "note")), errOf(s.Append(ctx, "s", Any, note(""))),
		} {
			wantDamage(f, err, 3)
		}

		forged := stored[2]
		forged.Version = 7
		execute(f, s, `UPDATE events SET hash = $1 WHERE seq = 3`, forged.sum())
		wantDamage(f, errOf(s.Read(ctx, "s", 0)), 3)

		for _, statement := range []string{`UPDATE counters SET value = 0`, `DELETE FROM counters`} {
			execute(f, s, statement)
			wantDamage(f, errOf(s.Counter(ctx, "s", "used")), 0)
			wantDamage(f, s.Update(ctx, reserve), 0)
		}

		must(f, s.Create(ctx, Stream{Name: "t"}))
		execute(f, s, `UPDATE streams SET kind = 'x' WHERE name = 's'`)
		streams, err := s.Streams(ctx, Filter{})
		wantDamage(f, err, 0)
		equal(f, slices.IndexFunc(streams, func(s Stream) bool { return s.Name == "t" }), 0)
		equal(f, len(streams), 1)

		execute(f, s, `DELETE FROM streams`)
		wantDamage(f, s.Create(ctx, Stream{Name: "s"}), 0)
	})
}

// tampered stores three events, and then runs the statement.
func tampered(f fixture, statement string) (*Store, []Event) {
	s := f.store()
	for range 3 {
		must(f, s.Update(f.Context(), reserve))
	}
	stored, err := s.Read(f.Context(), "s", 0)
	must(f, err)
	execute(f, s, statement)
	return s, stored
}

func execute(f fixture, s *Store, statement string, args ...any) {
	f.Helper()
	must(f, errOf(s.db.Exec(statement, args...)))
}

func wantDamage(tb testing.TB, err error, seq int64) {
	tb.Helper()
	if damage, ok := errors.AsType[*DamageError](err); !ok || damage.Stream != "s" || damage.Seq != seq {
		tb.Errorf("got %v, want damage at %d", err, seq)
	}
}
