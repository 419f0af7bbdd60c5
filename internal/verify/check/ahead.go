package check

import (
	"context"
	"maps"
	"os/exec"
	"runtime"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// An earlyRun runs linters and type checkers while the tests before them still do. Only a
// pass counts, and only if no file or folder of the tree was written meanwhile: a test may put a file
// in a linter's way. Any other check runs again when its turn comes. A nil earlyRun runs nothing.
type earlyRun struct {
	needs    []proof.Need
	starting func(proof.Need)
	watch    tree.Watch
	cancel   context.CancelFunc
	// passes may be read once done is closed.
	passes map[proof.Check]proof.Evidence
	done   chan struct{}
}

func (b *workbench) startAhead(ctx context.Context, needs []proof.Need) *earlyRun {
	readers := b.readersAmong(needs)
	if len(readers) == 0 {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	r := &earlyRun{readers, b.Starting, tree.NewWatch(b.root, withFolders(b.tree.Paths())), cancel, map[proof.Check]proof.Evidence{}, make(chan struct{})}
	quiet := *b.Examiner
	quiet.Starting, quiet.yields, quiet.scratch = nil, true, &scratch{dir: b.scratch.dir}
	go func() {
		defer close(r.done)
		for _, n := range readers {
			// A report could only be one that the tests wrote.
			if e, _, err := quiet.run(ctx, n, b.root, b.anchored[n.Check.Name]); err == nil && e.Outcome == proof.Passed && e.Result.Report == nil {
				r.passes[n.Check] = e
			}
		}
	}()
	return r
}

// withFolders adds the folders that hold some files. A folder is written to when a name in it comes or goes.
func withFolders(files []string) []string {
	folders := match.Set{}
	for _, file := range files {
		for folder := range slash.Upwards(slash.Dir(file)) {
			folders[folder] = true
		}
	}
	return slices.AppendSeq(slices.Clip(files), maps.Keys(folders))
}

// readersAmong picks the checks that only read, that have not been seen to fail, and that
// follow nothing but test runners and other such checks. Sandboxes cannot share their caches at one time.
func (b *workbench) readersAmong(needs []proof.Need) (readers []proof.Need) {
	if len(needs) < 2 || !needs[0].Usual() || runtime.NumCPU() < 2 || b.Policy.Sandboxed() {
		return nil
	}
	files, tested := all.Ecosystems.Open(b.Home.Blobs.Files(b.tree)), false
	for _, n := range needs {
		failed := func(e proof.Evidence) bool { return e.Check == n.Check.Name && e.Outcome != proof.Passed }
		switch {
		case b.plan != nil && len(b.buildsBefore(n.Check)) > 0:
			return readers
		case files.OnlyTests(n.Check):
			tested = true
		case !files.OnlyReads(n.Check):
			return readers
		case tested && !slices.ContainsFunc(b.f.Evidence, failed):
			readers = append(readers, n)
		}
	}
	return readers
}

// passed waits for a check's early result, and reports whether there is one that counts.
func (r *earlyRun) passed(n proof.Need) (proof.Evidence, bool) {
	if r == nil || !slices.Contains(r.needs, n) {
		return proof.Evidence{}, false
	}
	if r.starting != nil {
		r.starting(n)
	}
	<-r.done
	e, ok := r.passes[n.Check]
	return e, ok && len(r.watch.Touched()) == 0
}

// stop returns once nothing of it runs.
func (r *earlyRun) stop() {
	if r != nil {
		r.cancel()
		<-r.done
	}
}

// atLowPriority keeps a command from slowing the tests, some of which may measure time.
func atLowPriority(argv []string) []string {
	if nice, err := exec.LookPath("nice"); err == nil && runtime.GOOS != "windows" {
		return append([]string{nice, "-n", "19"}, argv...)
	}
	return argv
}
