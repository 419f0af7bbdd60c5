package tree

import (
	"maps"
	"os"
	"path/filepath"
	"testing"
)

func TestSyncIgnored(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	copied := files{
		".env": "key", "gen/a.go": "gen", "gen/empty/": "", "src/b.log": "log", "uploads/": "", "node_modules/x/cli.js": "#!node",
		"node_modules/x/target/t.js": "", "node_modules/x/coverage.xml": "", "node_modules/.bin/x": "-> ../x/cli.js",
		"env/pyvenv.cfg": "", "env/bin/python": "-> /usr/bin/python3", "gen/ro/f": "",
	}
	counted := files{".gitignore": ".env\ngen/\n*.log\n/target\n", "src/a.go": "a", "old/c.go": "c", "gen/tracked": "t"}
	src := copied.write(t, counted.committed(t))
	files{
		"src/__pycache__/a.pyc": "", "target/CACHEDIR.TAG": "", "node_modules/.cache/c": "", "node_modules/x/.git/HEAD": "",
		".loopproof/x": "", "gen/held.txt": "", "held/t": "",
	}.write(t, src)
	sh(t, src, "git worktree add -q gen/wt; mkfifo gen/pipe; chmod 600 .env; touch -t 200101010000 .env; chmod 555 gen/ro")
	r := must(Freeze(src, Options{Exclude: []string{"held", "**/held.txt"}}))
	want := files{"src/a.go": "edited", "gen/tracked": "edited", "src/__pycache__/own.pyc": ""}
	dst := want.write(t, t.TempDir())
	defer sh(t, dst, "chmod 755 gen/ro "+src+"/gen/ro")
	maps.Copy(want, copied)
	settle()

	for _, damage := range []string{
		"",
		"cp -p .env ../ref; printf KEY >.env; touch -r ../ref .env",
		"rm -r node_modules/x uploads; mkdir -p gen/extra/deep held new/node_modules; touch gen/extra/f src/c.log held/t new/node_modules/n",
		"rm .env; mkdir .env; touch .env/x; rm -r gen/empty; touch gen/empty; chmod +x gen/a.go",
		"rm -r node_modules; ln -s " + src + "/src node_modules",
		"mkdir -p v/bin; touch v/pyvenv.cfg v/bin/python; chmod 755 gen/ro; touch gen/ro/extra; chmod 500 gen/ro",
	} {
		sh(t, dst, damage)
		before := fingerprint(t, src)
		must(s.SyncIgnored(t.Context(), src, dst, r))
		if wantFiles(t, dst, want); fingerprint(t, src) != before {
			t.Fatalf("after %q, the source changed", damage)
		}
		for _, path := range []string{".env", "gen/ro"} {
			a, b := must(lstat(filepath.Join(src, path))), must(lstat(filepath.Join(dst, path)))
			if a.mode != b.mode || a.inode == b.inode || a.kind() == kindFile && a.mtime != b.mtime {
				t.Fatalf("after %q, %s is %+v, not a copy of %+v", damage, path, b, a)
			}
		}
	}

	before := fingerprint(t, dst)
	if must(s.SyncIgnored(t.Context(), src, dst, r)); fingerprint(t, dst) != before {
		t.Fatal("a repeat wrote again")
	}
	sh(t, src, "printf new >.env; rm src/b.log")
	must(s.SyncIgnored(t.Context(), src, dst, r))
	want[".env"] = "new"
	delete(want, "src/b.log")
	wantFiles(t, dst, want)
}

func TestSyncIgnoredNeverWritesThroughALinkThatCounts(t *testing.T) {
	t.Parallel()
	src := files{".gitignore": "*.log", "dir/a.log": "a", "dir/sub/b.log": "b"}.write(t, t.TempDir())
	outside := files{"c.log": "c", "sub/d.log": "d"}.write(t, t.TempDir())
	dst := files{"dir": "-> " + outside}.write(t, t.TempDir())
	must(newStore(t).SyncIgnored(t.Context(), src, dst, must(Freeze(src, Options{}))))
	wantFiles(t, outside, files{"c.log": "c", "sub/d.log": "d"})
	must(os.Readlink(filepath.Join(dst, "dir")))
}

func TestSyncIgnoredListsWhatItKeepsEqual(t *testing.T) {
	t.Parallel()
	s, dst := newStore(t), t.TempDir()
	src := files{".gitignore": "deps", "source": "", "link": "-> source", "deps/file": "", "deps/link": "-> file"}.write(t, t.TempDir())
	settle()
	for range 2 {
		copies := must(s.SyncIgnored(t.Context(), src, dst, must(Freeze(src, Options{}))))
		wantPaths(t, copies.Files, "deps/file")
		wantPaths(t, copies.Links, "deps/link")
	}
}
