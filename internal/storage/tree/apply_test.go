package tree

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"loopproof/internal/storage/blob"
	"loopproof/internal/testkit/testenv"
)

// anyFiles draws from few names, so that files, folders and links often swap.
func anyFiles(t *rapid.T, label string) files {
	name := rapid.SampledFrom([]string{"a", "b", "a.b", "-r", "sp ace", "new\nline", "é", "\xff", `q"\`})
	line := rapid.SampledFrom([]string{"one\n", "two\n", "three\n", "\n", "crlf\r\n", "\xfe\n", "-- a\n", "no end"})
	f, t0 := files{}, &Tree{}
	for range rapid.IntRange(0, 8).Draw(t, label) {
		path := strings.Join(rapid.SliceOfN(name, 1, 3).Draw(t, "path"), "/")
		f[path] = rapid.SampledFrom([]string{"", "", "#!", "-> ../x"}).Draw(t, "kind")
		if !strings.HasPrefix(f[path], "->") {
			f[path] += strings.Join(rapid.SliceOfN(line, 0, 20).Draw(t, "lines"), "")
		}
		t0 = t0.With([]Entry{{Path: path}}, nil)
	}
	for path := range f {
		if _, ok := t0.Lookup(path); !ok {
			delete(f, path)
		}
	}
	return f
}

func TestCheckoutTurnsAnyTreeIntoAnyOther(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	rapid.Check(t, func(rt *rapid.T) {
		from, to := anyFiles(rt, "from"), anyFiles(rt, "to")
		a, b, root := from.stored(t, s), to.stored(t, s), from.write(rt, t.TempDir())
		check(rt, s.Checkout(t.Context(), root, &Rules{}, must(s.Load(b.ID()))))
		wantFiles(rt, root, to)
		check(rt, s.Apply(t.Context(), root, Diff(a, b)))
		wantFiles(rt, root, to)
		check(rt, s.Apply(t.Context(), root, Diff(b, a)))
		wantFiles(rt, root, from)
	})
}

func TestGitAppliesPatches(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "git")
	s := newStore(t)
	rapid.Check(t, func(rt *rapid.T) {
		from, to := anyFiles(rt, "from"), anyFiles(rt, "to")
		for path := range from {
			for other := range to {
				if strings.HasPrefix(other, path+"/") && strings.HasPrefix(from[path], "->") {
					delete(to, other) // git refuses some of its own patches that turn a link into a folder
				}
			}
		}
		var patch strings.Builder
		check(rt, s.Patch(&patch, Diff(from.stored(t, s), to.stored(t, s))))
		if patch.Len() > 0 {
			root := from.write(rt, t.TempDir())
			apply := exec.Command("git", "apply")
			apply.Dir, apply.Stdin = root, strings.NewReader(patch.String())
			if out, err := apply.CombinedOutput(); err != nil {
				rt.Fatalf("%v: %s", err, out)
			}
			wantFiles(rt, root, to)
		}
	})
}

func TestPatchNamesWhatItCannotShow(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	var patch strings.Builder
	check(t, s.Patch(&patch, Diff(&Tree{}, files{"bin": "a\x00b", "huge": strings.Repeat("line\n", maxPatched/4)}.stored(t, s))))
	if got := patch.String(); strings.Count(got, "Binary files /dev/null and b/") != 2 || len(got) > 400 {
		t.Fatalf("got %.500q", got)
	}
}

func TestApplyTouchesNothingUnlessItCanFinish(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	outside := files{"f": "theirs"}.write(t, t.TempDir())
	start := files{"a": "old", "dir/named": "", "dir/.env": "mine", "link": "-> " + outside, "file": ""}
	e := files{"x": "new"}.stored(t, s).entries[0]
	for path, want := range map[string]string{
		"dir": `"dir/.env"`, "link/f": "in the way", "file/f": "in the way", "../f": "cannot be in a tree", "/f": "cannot be in a tree",
		".git/config": "cannot be in a tree", "a/b": "contradict", "missing": "not in the store",
	} {
		root, entry := start.write(t, t.TempDir()), e
		if path == "missing" {
			entry.Sum = blob.Sum{1}
		}
		err := s.Apply(t.Context(), root, []Change{{Path: "a", New: &e}, {Path: "dir/named", Old: &e}, {Path: path, New: &entry}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", path, err, want)
		}
		wantFiles(t, root, start)
	}
	check(t, s.Apply(t.Context(), start.write(t, t.TempDir()), []Change{{Path: "link/f", Old: &e}}))
	wantFiles(t, outside, files{"f": "theirs"})
}

func TestApplyKeepsPermissionsAndRenewsTimes(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	from := files{"private": "a", "shared": "a", "ro/script": "#!a", "ro/gone/x": "", "empty/": ""}
	to := files{"private": "#!b", "shared": large("b"), "ro/script": "b", "empty/": ""}
	root := from.write(t, t.TempDir())
	sh(t, root, "touch -t 200001010000 shared; ln shared ../hardlink; chmod 640 private; chmod 666 shared; chmod 555 ro/script ro/gone ro")
	defer sh(t, root, "chmod 755 ro")
	check(t, os.WriteFile(tempBeside(filepath.Join(root, "private")), []byte("left by a crash"), 0o600))
	check(t, s.ApplyGuarded(t.Context(), root, Diff(from.stored(t, s), to.stored(t, s))))
	wantFiles(t, root, to)
	for path, want := range map[string]fs.FileMode{"private": 0o750, "shared": 0o666, "ro/script": 0o444, "ro": 0o555} {
		if info := must(os.Stat(filepath.Join(root, path))); info.Mode().Perm() != want || time.Since(info.ModTime()) > time.Hour {
			t.Errorf("%s: %v at %v, want %v and now", path, info.Mode(), info.ModTime(), want)
		}
	}
	if got := sh(t, root, "cat ../hardlink"); got != "a" {
		t.Errorf("wrote through a hard link: %.20q", got)
	}
}

func TestCheckoutLeavesIgnoredFiles(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	root := files{".gitignore": ".env", "dir/.env": "k", "dir/a": "", "pkg/m.py": "", "pkg/__pycache__/m.pyc": ""}.write(t, t.TempDir())
	check(t, s.Checkout(t.Context(), root, must(Freeze(root, Options{})), files{"pkg": "file"}.stored(t, s)))
	wantFiles(t, root, files{"dir/.env": "k", "pkg": "file"})
}

func TestCheckoutDropsStaleBytecode(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	kept := files{"b/same.py": "1", "b/__pycache__/same.pyc": "", "c/__pycache__/tracked": ""}
	root := kept.write(t, files{"a/m.py": "1", "a/__pycache__/m.pyc": "", "c/m.py": "1"}.write(t, t.TempDir()))
	r := must(Freeze(root, Options{Include: []string{"c/__pycache__/tracked"}}))
	two := Entry{Size: 1, Sum: must(s.Put([]byte("2")))}
	a, c := two, two
	a.Path, c.Path = "a/m.py", "c/m.py"
	check(t, s.Checkout(t.Context(), root, r, must(s.Snapshot(t.Context(), root, r)).With([]Entry{a, c}, nil)))
	kept["a/m.py"], kept["c/m.py"] = "2", "2"
	wantFiles(t, root, kept)
}
