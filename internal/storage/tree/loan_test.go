//go:build unix

package tree

import (
	"os"
	"path/filepath"
	"testing"

	"loopproof/internal/sys/disk"
)

func TestNothingThatABorrowerDoesReachesTheNextCopy(t *testing.T) {
	t.Parallel()
	want := files{"node_modules/x/a.js": "aaa", "node_modules/x/b.js": "#!bbb", ".env": "key"}
	project := files{".gitignore": ".env\n"}.write(t, want.write(t, t.TempDir()))
	r, top := must(Freeze(project, Options{})), disk.Resolved(t.TempDir())
	l := Loan{From: filepath.Join(top, "ignored"), To: filepath.Join(top, "scratch"), Origin: project}
	// Each sync is a new process's, as after a crash.
	sync := func(src, dst string) {
		s := newStore(t)
		defer s.Lend(l)()
		must(s.SyncIgnored(t.Context(), src, dst, r))
		wantFiles(t, dst, want)
	}
	shared := func(dir, path string) bool {
		return os.SameFile(must(os.Stat(filepath.Join(l.From, path))), must(os.Stat(filepath.Join(dir, path))))
	}
	must(newStore(t).SyncIgnored(t.Context(), project, l.From, r))
	sync(l.From, l.To)
	if shared(l.To, "node_modules/x/a.js") == canClone(top) || shared(l.To, ".env") {
		t.Fatal("dependencies, and only they, are to be linked where there are no clones")
	}
	for _, damage := range []string{
		"echo more >> node_modules/x/a.js",
		"cp -p node_modules/x/a.js ../ref; printf AAA > node_modules/x/a.js; touch -r ../ref node_modules/x/a.js; rm -r node_modules",
		"chmod 600 node_modules/x/b.js",
		// What the project has installed since does not matter to a file that was only removed.
		"rm -r node_modules " + project + "/node_modules",
	} {
		sh(t, l.To, damage)
		workspace := t.TempDir()
		sync(l.From, workspace)
		if shared(workspace, "node_modules/x/a.js") {
			t.Fatal("a copy outside the loan borrowed a file")
		}
		sync(l.From, l.To)
	}
}
