package tree

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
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

// against times work and a git script by turns, each after its own untimed
// preparation, and reports the ratio of their best times, which load disturbs least.
func against(b *testing.B, root, script string, prepare, work func()) {
	ours, theirs := time.Hour, time.Hour
	for b.Loop() {
		b.StopTimer()
		prepare()
		start := time.Now()
		sh(b, root, script)
		theirs = min(theirs, time.Since(start))
		b.StartTimer()
		start = time.Now()
		work()
		ours = min(ours, time.Since(start))
	}
	b.ReportMetric(theirs.Seconds()*1000, "git-ms")
	b.ReportMetric(ours.Seconds()/theirs.Seconds(), "ratio")
}

// BenchmarkDigest does all that status does: open, freeze, scan and name the tree.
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
				must(s.Scan(b.Context(), root, must(s.Freeze(root, Options{})))).ID()
				check(b, s.Close())
			}
			digest()
			b.Run("warm", func(b *testing.B) { against(b, root, "git status --porcelain", func() {}, digest) })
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
		func() { must(s.Snapshot(b.Context(), root, must(s.Freeze(root, Options{})))) })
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
	snapshot := func() { must(s.Snapshot(b.Context(), root, must(s.Freeze(root, Options{})))) }
	must(random.Read(content))
	rewrite(200)
	sh(b, root, "git init -q; git config core.compression 0; git add -A")
	snapshot()
	against(b, root, "git add -A; git write-tree", func() { rewrite(10) }, snapshot)
}
