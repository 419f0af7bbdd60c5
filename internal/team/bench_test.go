package team

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/run/engine"
	"loopproof/internal/storage/allowance"
	"loopproof/internal/storage/home"
	"loopproof/internal/sys/halt"
	"loopproof/internal/testkit/pgtest"
	"loopproof/internal/testkit/testenv"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Run(m)) }

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// withMachines runs a benchmark for each number of machines on one new store.
func withMachines(b *testing.B, bench func(*testing.B, []*home.Home)) {
	for _, n := range []int{1, 4, 16} {
		b.Run(fmt.Sprint("workers=", n), func(b *testing.B) {
			address, machines := pgtest.Address(b), make([]*home.Home, n)
			for i := range machines {
				h, err := home.OpenShared(b.Context(), b.TempDir(), address, false)
				must(b, err)
				b.Cleanup(func() { must(b, h.Close()) })
				h.RetryOutages(func(err error) { b.Error(err) })
				machines[i] = h
			}
			bench(b, machines)
		})
	}
}

// BenchmarkReservations has all machines draw on one allowance.
func BenchmarkReservations(b *testing.B) {
	withMachines(b, func(b *testing.B, machines []*home.Home) {
		var calls atomic.Int64
		var group errgroup.Group
		b.ResetTimer()
		for _, h := range machines {
			account := allowance.Account{Home: h, Project: "project", Scope: "all", Allowance: &budget.Allowance{MaxCalls: b.N}}
			group.Go(func() (err error) {
				for n := calls.Add(1); n <= int64(b.N) && err == nil; n = calls.Add(1) {
					_, err = account.Reserve(b.Context(), budget.Call{ID: fmt.Sprint(n), Phase: "builder"})
				}
				return err
			})
		}
		must(b, group.Wait())
		b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "reservations/s")
	})
}

// BenchmarkJobs times whole jobs, from submission to halt: a clone, a baseline,
// and one attempt that converges. Give it many, as with -benchtime 64x.
func BenchmarkJobs(b *testing.B) {
	testenv.Need(b, "git")
	repo := b.TempDir()
	must(b, os.WriteFile(filepath.Join(repo, "loopproof.json"), []byte(`{"proof": {"test": "test -e made"}}`), 0o644))
	commit := exec.Command("sh", "-c", "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a")
	commit.Dir = repo
	must(b, commit.Run())
	source, err := Source{Repo: repo, Ref: "HEAD"}.Pin(b.Context())
	must(b, err)

	withMachines(b, func(b *testing.B, machines []*home.Home) {
		ctx, stop := context.WithCancel(b.Context())
		var workers errgroup.Group
		var queue *Queue
		for _, h := range machines {
			q, err := OpenQueue(ctx, h)
			must(b, err)
			defer q.Close()
			queue = q
			workers.Go(func() error {
				return Worker{Concurrency: 1, Lease: home.LeaseTerm, Log: slog.New(slog.DiscardHandler)}.Serve(ctx, q)
			})
		}
		defer func() {
			stop()
			must(b, workers.Wait())
		}()
		orders, ids := make([]Order, b.N), make([]string, b.N)
		for i := range orders {
			ids[i] = fmt.Sprint("job-", i)
			orders[i] = Order{Source: source, Options: engine.Options{RunID: ids[i], Builder: loop.Builder{Exec: "touch made"}}}
		}
		b.ResetTimer()
		must(b, queue.Submit(ctx, orders))
		_, err := Wait(ctx, machines[0].Events, ids, func(j Job) {
			if j.Halt.Reason != halt.Success {
				b.Error(j.Halt.Message)
			}
		})
		b.StopTimer()
		must(b, err)
		b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "jobs/s")
	})
}
