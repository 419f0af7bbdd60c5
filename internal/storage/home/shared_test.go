package home

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/sys/disk"
	"loopproof/internal/testkit/gittest"
	"loopproof/internal/testkit/pgtest"
)

// openMachine opens the shared state at address, as a machine that is new to it.
func openMachine(t *testing.T, address string) *Home {
	h := must(OpenShared(t.Context(), folder(t), address, false))
	t.Cleanup(func() { check(t, h.Close()) })
	return h
}

func TestARunHasOneOwner(t *testing.T) {
	t.Parallel()
	address, ctx := pgtest.Address(t), t.Context()
	here, there := openMachine(t, address), openMachine(t, address)
	first := must(here.Own(ctx, "r", time.Hour, nil))
	if _, err := here.Own(ctx, "r", time.Hour, nil); !errors.Is(err, eventlog.ErrHeld) {
		t.Errorf("a second owner on this machine got %v", err)
	}
	waiting, giveUp := context.WithCancel(ctx)
	if _, err := there.Own(waiting, "r", time.Hour, func(eventlog.Lease) { giveUp() }); !errors.Is(err, context.Canceled) {
		t.Errorf("another machine got %v", err)
	}
	check(t, appendEvent(ctx, first.Home))

	first.Release()
	second := must(there.Own(ctx, "r", time.Hour, func(eventlog.Lease) { t.Fatal("a released run was waited for") }))
	defer second.Release()
	wantCause(t, StoreFault(appendEvent(ctx, first.Home)), "run_taken_over")
	check(t, appendEvent(ctx, second.Home))
}

func TestAnOwnerThatDiedHereIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	h := openMachine(t, pgtest.Address(t))
	check(t, h.Events.Acquire(t.Context(), eventlog.Lease{Name: RunLease("r"), Token: "dead", Term: time.Hour}, "", nil))
	check(t, disk.Replace(filepath.Join(h.RunDir("r"), "owner"), disk.Bytes([]byte("dead"))))
	owner := must(h.Own(t.Context(), "r", time.Hour, func(eventlog.Lease) { t.Fatal("it was waited for") }))
	defer owner.Release()
	check(t, appendEvent(t.Context(), owner.Home))
}

func TestAnOwnerThatIsReplacedIsCancelled(t *testing.T) {
	t.Parallel()
	h := openMachine(t, pgtest.Address(t))
	owner := must(h.Own(t.Context(), "r", 50*time.Millisecond, nil))
	defer owner.Release()
	token := must(os.ReadFile(filepath.Join(h.RunDir("r"), "owner")))
	check(t, h.Events.Acquire(t.Context(), eventlog.Lease{Name: RunLease("r"), Token: "next", Term: time.Hour}, string(token), nil))
	select {
	case <-owner.Context.Done():
	case <-time.After(time.Minute):
	}
	if cause := context.Cause(owner.Context); !errors.Is(cause, eventlog.ErrFenced) {
		t.Fatalf("got %v", cause)
	}
}

func TestLiveWorkersShareNoRunFolder(t *testing.T) {
	t.Parallel()
	h := &Home{Dir: folder(t), shared: "shared/key"}
	start := func() (string, *os.File) {
		worker, lock, err := h.ForWorker(t.Context())
		check(t, err)
		t.Cleanup(func() { _ = lock.Close() }) // The test may have closed it.
		return worker.RunDir("r"), lock
	}
	first, lock := start()
	if second, _ := start(); second == first {
		t.Fatalf("both have %s", first)
	}
	check(t, lock.Close())
	if restarted, _ := start(); restarted != first {
		t.Fatalf("a worker that restarts has %s, not %s", restarted, first)
	}
}

func TestOnlyWhatGitCannotSupplyIsUploaded(t *testing.T) {
	t.Parallel()
	for script, wantUnchanged := range map[string]bool{"": true, "git update-ref refs/remotes/origin/main HEAD": false} {
		address, local, project := pgtest.Address(t), openLocal(t, folder(t)), folder(t, "same=unchanged", "edited=before")
		gittest.Sh(t, project, "git init -q; git add .; git commit -qm first; printf uncommitted >draft; "+script)
		base := snapshot(t, local, project)
		gittest.Sh(t, project, "printf after >edited")
		candidate := snapshot(t, local, project)

		uploader := openMachine(t, address).NewUploader(local)
		uploader.SkipPublished(t.Context(), project, "HEAD")
		uploader.Add(blob.SumOf([]byte("lost here")))
		check(t, uploader.AddTree(base, candidate.ID()))
		check(t, uploader.Send(t.Context()))

		there := openMachine(t, address)
		if changes := must(there.Changes(IDOf(base), IDOf(candidate))); len(changes) != 1 || EditOf(changes[0]) != proof.Modified {
			t.Errorf("another machine sees %v", changes)
		}
		for content, want := range map[string]bool{"before": true, "after": true, "uncommitted": true, "unchanged": wantUnchanged, "lost here": false} {
			if got, err := there.Get(blob.SumOf([]byte(content)).String()); (string(got) == content) != want {
				t.Errorf("after %q: another machine gets %q as %q, %v", script, content, got, err)
			}
		}
	}
}
