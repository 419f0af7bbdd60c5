package eventlog

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func onSQLite(t *testing.T) fixture {
	t.Parallel()
	return fixture{t, backends["sqlite"], "sqlite", newPath(t)}
}

// wantExplained also wants the file's name and the remedy in the message.
func wantExplained(f fixture, err, cause error) {
	f.Helper()
	if !errors.Is(err, cause) || !strings.Contains(err.Error(), f.address) || !strings.Contains(err.Error(), sqliteRemedies[cause]) {
		f.Errorf("got the error %v, want %q explained", err, cause)
	}
}

func TestOpenReadOnlyCreatesNothing(t *testing.T) {
	f := onSQLite(t)
	wantErr(f, errOf(OpenReadOnly(f.Context(), f.address)), ErrNotFound)
	wantErr(f, errOf(os.Stat(filepath.Dir(f.address))), fs.ErrNotExist)
}

func TestEveryConnectionIsDurable(t *testing.T) {
	f := onSQLite(t)
	s := f.store()
	s.db.SetMaxIdleConns(0)
	for pragma, want := range map[string]string{"synchronous": "2", "journal_mode": "wal", "fullfsync": "1", "checkpoint_fullfsync": "1"} {
		var got string
		must(f, s.db.QueryRow("PRAGMA "+pragma).Scan(&got))
		equal(f, got, want)
	}
}

func TestFilesThatWeCannotUseAreLeftUntouched(t *testing.T) {
	database := func(statement string) func(fixture) {
		return func(f fixture) {
			db, err := sql.Open("sqlite", f.address)
			must(f, err)
			must(f, errors.Join(errOf(db.Exec(statement)), db.Close()))
		}
	}
	for name, c := range map[string]struct {
		fresh bool
		spoil func(fixture)
		want  error
	}{
		"newer":     {spoil: database(`PRAGMA user_version = 99`), want: ErrNewerSchema},
		"cut short": {spoil: func(f fixture) { must(f, os.Truncate(f.address, 5000)) }, want: ErrCorrupt},
		"foreign":   {fresh: true, spoil: database(`CREATE TABLE theirs (x)`), want: ErrCorrupt},
		"text":      {fresh: true, spoil: func(f fixture) { must(f, os.WriteFile(f.address, []byte("hello\n"), 0o600)) }, want: ErrCorrupt},
	} {
		t.Run(name, func(t *testing.T) {
			f := onSQLite(t)
			must(f, os.MkdirAll(filepath.Dir(f.address), 0o700))
			if !c.fresh {
				must(f, f.store().Close())
			}
			c.spoil(f)
			before, err := os.ReadFile(f.address)
			must(f, err)
			wantExplained(f, errOf(Open(f.Context(), f.address)), c.want)
			wantExplained(f, errOf(OpenReadOnly(f.Context(), f.address)), c.want)
			after, err := os.ReadFile(f.address)
			must(f, err)
			equal(f, bytes.Equal(before, after), true)
		})
	}
}

func TestAValueOfTheWrongTypeIsDamage(t *testing.T) {
	f := onSQLite(t)
	s, _ := tampered(f, `UPDATE events SET time = 'noon' WHERE seq = 2`)
	wantDamage(f, errOf(s.Read(f.Context(), "s", 0)), 2)
}

func TestAFullDiskFailsTheWholeUpdate(t *testing.T) {
	f := onSQLite(t)
	s := f.store()
	s.db.SetMaxOpenConns(1)
	execute(f, s, `PRAGMA max_page_count = 40`)
	wantExplained(f, s.Update(f.Context(), func(tx *Tx) error {
		wantErr(f, errOf(tx.Append("s", Any, bulky(1<<20))), ErrFull)
		wantErr(f, reserve(tx), ErrFull)
		return nil
	}), ErrFull)
	must(f, s.Update(f.Context(), reserve))
	equal(f, reservations(f, s), 1)
}

func TestWaitingForTheLockEnds(t *testing.T) {
	f := onSQLite(t)
	holder, waiter := f.store(), f.store()
	lock := waiter.dialect.(*sqliteFile).lock
	must(f, holder.Update(f.Context(), func(*Tx) error {
		ctx, cancel := context.WithTimeout(f.Context(), 20*time.Millisecond)
		defer cancel()
		wantErr(f, waiter.Update(ctx, reserve), context.DeadlineExceeded)
		lock.timeout = 20 * time.Millisecond
		wantExplained(f, waiter.Update(f.Context(), reserve), ErrLocked)

		late, err := Open(f.Context(), f.address)
		must(f, err)
		equal(f, reservations(f, late), 0)
		return late.Close()
	}))
	lock.timeout = lockTimeout
	must(f, waiter.Update(f.Context(), reserve))
	must(f, holder.Update(f.Context(), reserve))
}

func TestLookupsUseAnIndex(t *testing.T) {
	f := onSQLite(t)
	s := f.store()
	for clause, index := range map[string]string{byKey: "events_by_key", lastOfType: "events_by_type"} {
		var skip int
		var plan string
		must(f, s.db.QueryRow(`EXPLAIN QUERY PLAN `+selectEvents+clause, "s", "k").Scan(&skip, &skip, &skip, &plan))
		if !strings.Contains(plan, index) {
			f.Errorf("%s: %s", clause, plan)
		}
	}
}
