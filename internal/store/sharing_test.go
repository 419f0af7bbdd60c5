package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"loopproof/internal/pgtest"
)

func blobsOf(f fixture, s *Store, names ...string) map[string][]byte {
	found := map[string][]byte{}
	must(f, s.GetBlobs(f.Context(), names, func(name string, content io.Reader) (err error) {
		found[name], err = io.ReadAll(content)
		return err
	}))
	return found
}

func TestBlobsComeBackWhateverTheirSize(t *testing.T) {
	conform(t, func(f fixture) {
		s, want, names := f.store(), map[string][]byte{}, []string{}
		sizes := []int{partSize - 1, partSize, partSize + 1, 2 * partSize}
		for size := range namesAtOnce + 1 {
			sizes = append(sizes, size)
		}
		for _, size := range sizes {
			name := fmt.Sprint(size)
			want[name], names = bytes.Repeat([]byte("\x00\xffa"), size)[:size], append(names, name)
		}
		must(f, s.PutBlobs(f.Context(), names, func(name string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(want[name])), nil }))
		must(f, s.PutBlobs(f.Context(), names, func(string) (io.ReadCloser, error) { return nil, errors.New("it was sent twice") }))
		got := blobsOf(f, s, append(names, "absent")...)
		equal(f, len(got), len(want))
		for name := range want {
			equal(f, bytes.Equal(got[name], want[name]), true)
		}
	})
}

func TestHalfABlobIsNone(t *testing.T) {
	conform(t, func(f fixture) {
		s, half := f.store(), bytes.NewReader(make([]byte, (partsAtOnce+2)*partSize))
		wantErr(f, s.PutBlobs(f.Context(), []string{"b"}, func(string) (io.ReadCloser, error) {
			return io.NopCloser(io.MultiReader(half, iotest.ErrReader(io.ErrClosedPipe))), nil
		}), io.ErrClosedPipe)
		equal(f, len(blobsOf(f, s, "b")), 0)
	})
}

func TestASilentHolderIsOutlastedAndFenced(t *testing.T) {
	conform(t, func(f fixture) {
		s, ctx := f.store(), f.Context()
		first, second := Lease{Name: "r", Token: "1", Holder: "one", Term: 10 * time.Millisecond}, Lease{Name: "r", Token: "2", Term: time.Hour}
		must(f, s.Acquire(ctx, first, "", nil))
		must(f, s.Under(first).Update(ctx, reserve))
		must(f, s.Acquire(ctx, second, "", func(l Lease) { equal(f, l.Holder, "one") }))
		wantErr(f, s.Under(first).Update(ctx, reserve), ErrFenced)
		wantErr(f, s.Keep(ctx, first), ErrFenced)
		must(f, s.Under(second).Update(ctx, reserve))
		equal(f, reservations(f, s), 2)

		// Neither a holder that is known to be dead, nor one that has left, is waited for.
		third := Lease{Name: "r", Token: "3", Term: time.Hour}
		must(f, s.Acquire(ctx, third, second.Token, nil))
		ended, end := context.WithCancel(ctx)
		end()
		must(f, s.Keep(ended, third))
		must(f, s.Acquire(ctx, first, "", nil))
	})
}

func TestEachBeatBuysAWholeTerm(t *testing.T) {
	conform(t, func(f fixture) {
		s, ctx, vigil := f.store(), f.Context(), Vigil{Name: "r"}
		must(f, s.Acquire(ctx, Lease{Name: "r", Token: "1", Term: 2 * time.Hour}, "", nil))
		looks := func(most int) (n int) {
			for silent := false; !silent && n < most; n++ {
				var err error
				silent, err = vigil.Look(ctx, s, time.Hour)
				must(f, err)
			}
			return n
		}
		equal(f, looks(2*LooksPerTerm), 2*LooksPerTerm)
		execute(f, s, `UPDATE leases SET beat = beat + 1`)
		equal(f, looks(100), 1+2*LooksPerTerm)
	})
}

func TestACommitInDoubtIsNotRepeated(t *testing.T) {
	conform(t, func(f fixture) {
		s := f.store()
		once := new(patience).once(reserve)
		wantErr(f, s.Update(f.Context(), func(tx *Tx) error { return errors.Join(once(tx), ErrUnreachable) }), ErrUnreachable)
		for range 2 {
			must(f, s.Update(f.Context(), once))
			equal(f, reservations(f, s), 1)
		}
	})
}

func TestAPatientStoreWaitsOutACrash(t *testing.T) {
	t.Parallel()
	server := pgtest.New(t)
	f := fixture{t, backends["postgres"], "postgres", server.Address()}
	s, crash := f.store(), sync.OnceFunc(server.Stop)
	must(f, s.Patient(time.Hour, func(error) { must(f, server.Start()) }).Update(f.Context(), func(tx *Tx) error {
		defer crash()
		return reserve(tx)
	}))
	equal(f, reservations(f, s), 1)
	server.Stop()
	wantErr(f, s.Patient(0, func(error) {}).Update(f.Context(), reserve), ErrUnreachable)
}

func TestWithholdTakesOnlyThePassword(t *testing.T) {
	gone := map[string]string{"PGPASSWORD": "a b&c", "DB_PASS": "a b&c", "DATABASE_URL": "postgres://me:a%20b%26c@db.invalid/d", "DSN": "host=h password=a b&c"}
	kept := map[string]string{"OTHER_PASSWORD": "another", "TEST_URL": "postgres://me:another@db.invalid/d", "MOTTO": "a b&c"}
	for _, variables := range []map[string]string{gone, kept} {
		for name, value := range variables {
			t.Setenv(name, value)
		}
	}
	config, err := parseAddress(Withhold("postgres://me@db.invalid/d?sslmode=disable"))
	must(t, err)
	equal(t, config.Password, "a b&c")
	for name := range gone {
		equal(t, os.Getenv(name), "")
	}
	for name, value := range kept {
		equal(t, os.Getenv(name), value)
	}
}
