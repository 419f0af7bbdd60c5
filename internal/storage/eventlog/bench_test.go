package eventlog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
)

const writesPerProcess = 50

func init() {
	roles["spend"] = func(ctx context.Context, b backend, address string) error {
		s, err := b.open(ctx, address)
		if err != nil {
			return err
		}
		for i := 0; i < writesPerProcess && err == nil; i++ {
			err = s.Update(ctx, spend)
		}
		return errors.Join(err, s.Close())
	}
}

func spend(tx *Tx) error {
	return errors.Join(errOf(tx.Find("s", "new")), errOf(tx.Add("s", "used", 1)), errOf(tx.Append("s", Any, note("k"))))
}

func filled(b *testing.B, name string, events int) string {
	path := backends[name].locate(b)
	s, err := backends[name].open(b.Context(), path)
	must(b, err)
	must(b, s.Create(b.Context(), Stream{Name: "s"}))
	must(b, errOf(s.Append(b.Context(), "s", 0, slices.Repeat([]Event{note("k")}, events)...)))
	must(b, s.Close())
	return path
}

// BenchmarkOpenWriteClose is what a hook or a reservation pays.
func BenchmarkOpenWriteClose(b *testing.B) {
	for _, events := range []int{10, 100_000} {
		b.Run(fmt.Sprint("after-", events), func(b *testing.B) {
			path := filled(b, "sqlite", events)
			for b.Loop() {
				s, err := Open(b.Context(), path)
				must(b, err)
				must(b, errors.Join(s.Update(b.Context(), spend), s.Close()))
			}
		})
	}
}

func BenchmarkOpenReadClose(b *testing.B) {
	path := filled(b, "sqlite", 10)
	for b.Loop() {
		s, err := OpenReadOnly(b.Context(), path)
		must(b, err)
		must(b, errors.Join(errOf(s.Read(b.Context(), "s", 0)), s.Close()))
	}
}

func BenchmarkWriters(b *testing.B) {
	for _, name := range []string{"sqlite", "postgres"} {
		for _, n := range []int{1, 4, 16, 64} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				address := filled(b, name, 0)
				for b.Loop() {
					race(b, n, "spend", name, address)
				}
				b.ReportMetric(float64(b.N*n*writesPerProcess)/b.Elapsed().Seconds(), "writes/s")
			})
		}
	}
}
