//go:build unix

package tree

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// sourceTree writes n small files, twenty to a folder, and 150 ignore patterns.
func sourceTree(b *testing.B, n int) string {
	var ignore strings.Builder
	for i := range 15 {
		letter := string(rune('a' + i))
		fmt.Fprintf(&ignore, "*.x%[1]s\n*.%[1]s.bak\nbuild-%[1]s/\n/out/%[1]s\n**/cache%[1]s/**\n%[1]stmp*\n*.%[1]s[0-9]\ndocs/**/*.%[1]sgo\n[Tt]emp%[1]s\n!keep.x%[1]s\n", letter)
	}
	f := files{".gitignore": ignore.String()}
	for i := range n {
		f[fmt.Sprintf("pkg%d/mod%d/file%d.go", i/1000, i/20, i)] = strings.Repeat(fmt.Sprintf("// line of file %d\n", i), 10+i%80)
	}
	return f.write(b, b.TempDir())
}

// cost is the least time that something has taken, which load disturbs least.
type cost struct{ wall, cpu time.Duration }

func (c *cost) measure(work func()) {
	start, used := time.Now(), cpuTime()
	work()
	c.wall, c.cpu = min(c.wall, time.Since(start)), min(c.cpu, cpuTime()-used)
}

// against times a git script and work by turns, after an untimed preparation.
// On a busy machine, cpu-ratio is the figure to trust.
func against(b *testing.B, root, script string, prepare, work func()) {
	ours, theirs := cost{time.Hour, time.Hour}, cost{time.Hour, time.Hour}
	for b.Loop() {
		b.StopTimer()
		prepare()
		theirs.measure(func() { sh(b, root, script) })
		b.StartTimer()
		ours.measure(work)
	}
	b.ReportMetric(theirs.wall.Seconds()*1000, "git-ms")
	b.ReportMetric(ours.wall.Seconds()/theirs.wall.Seconds(), "ratio")
	b.ReportMetric(ours.cpu.Seconds()/theirs.cpu.Seconds(), "cpu-ratio")
}

// BenchmarkDigest does all that status does: open, freeze, scan and name the tree.
// Within a run or a turn, the rules are frozen already.
func BenchmarkDigest(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			root, dir := sourceTree(b, n), b.TempDir()
			// Only the index matters to git status, so the blobs are not written.
			sh(b, root, "git init -q; git ls-files -oz | git update-index --add --info-only -z --stdin; git update-ref HEAD $(git commit-tree -m first $(git write-tree --missing-ok))")
			time.Sleep(time.Second)
			sh(b, root, "git status")
			digest := func() {
				s := must(Open(dir))
				must(s.Scan(b.Context(), root, must(Freeze(root, Options{})))).ID()
				check(b, s.Close())
			}
			digest()
			b.Run("warm", func(b *testing.B) { against(b, root, "git status --porcelain", func() {}, digest) })
			b.Run("frozen", func(b *testing.B) {
				s := reopen(b, dir)
				rules := must(Freeze(root, Options{}))
				against(b, root, "git status --porcelain", func() {}, func() { must(s.Scan(b.Context(), root, rules)).ID() })
			})
			b.Run("cold", func(b *testing.B) {
				against(b, root, "git status --porcelain", func() { check(b, os.RemoveAll(dir)) }, digest)
			})
		})
	}
}

func BenchmarkFirstSnapshot(b *testing.B) {
	root := sourceTree(b, 10_000)
	var s *Store
	against(b, root, "git add -A; git write-tree",
		func() { s = newStore(b); sh(b, root, "rm -rf .git; git init -q") },
		func() { must(s.Snapshot(b.Context(), root, must(Freeze(root, Options{})))) })
}

func BenchmarkSnapshotOfLargeFiles(b *testing.B) {
	s, root := newStore(b), b.TempDir()
	random, content := rand.NewChaCha8([32]byte{}), make([]byte, 10<<20)
	rewrite := func(n int) {
		for i := range n {
			must(random.Read(content[:4096]))
			check(b, os.WriteFile(filepath.Join(root, fmt.Sprint(i)), content, 0o644))
		}
		sh(b, root, "sync -f . || sync")
	}
	snapshot := func() { must(s.Snapshot(b.Context(), root, must(Freeze(root, Options{})))) }
	must(random.Read(content))
	rewrite(200)
	sh(b, root, "git init -q; git config core.compression 0; git add -A")
	snapshot()
	against(b, root, "git add -A; git write-tree", func() { rewrite(10) }, snapshot)
}

// cpuTime is what this process and its finished children have used.
func cpuTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		if syscall.Getrusage(who, &usage) == nil {
			total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		}
	}
	return total
}
