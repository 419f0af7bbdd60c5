package tree

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// marked splits a list of paths into all of them, and those not marked "-" as left out.
func marked(list string) (all files, counted []string) {
	all = files{}
	for _, path := range strings.Fields(list) {
		path, out := strings.CutPrefix(path, "-")
		if all[path] = "#"; !out {
			counted = append(counted, path)
		}
	}
	return all, counted
}

const toolsAndSource = `
	-a/__pycache__/m.pyc -m.pyc -.pytest_cache/v -.mypy_cache/x -.loopproof/inbox/1 -.DS_Store -p.egg-info/PKG-INFO
	-node_modules/x/index.js -web/node_modules/y.js -.coverage -.coverage.host.12.ab -coverage.out -coverage/lcov.info -t.tsbuildinfo
	Cargo.toml -target/CACHEDIR.TAG -target/debug/app src/target/mod.rs src/target/debug/mod.rs crates/target/Cargo.toml
	java/pom.xml -java/target/classes/A.class
	-env/pyvenv.cfg -env/bin/python -env/lib/python3/x.py env/main.py venv/create.py bin/tool lib/x.py
	.coveragerc .coverage.toml coverage/report.py build/rules.go dist/index.js vendor/x.go
	testdata/coverage.xml tests/fixtures/node_modules/x/index.js -tests/fixtures/__pycache__/x.pyc`

func TestToolsAreLeftOutAndSourceIsNot(t *testing.T) {
	t.Parallel()
	all, counted := marked(toolsAndSource)
	root := t.TempDir()
	before := must(Freeze(root, Options{}))
	after := must(Freeze(all.write(t, root), Options{}))
	for _, r := range []*Rules{before, after} {
		wantPaths(t, must(newStore(t).Scan(t.Context(), root, r)).Paths(), counted...)
	}
	for path := range all {
		if after.Ignored(path) == setOf(counted...)[path] {
			t.Errorf("Ignored(%q) disagrees with the scan", path)
		}
	}
}

func TestSourceCannotBeDisguisedLater(t *testing.T) {
	t.Parallel()
	root := files{"app/lib/a.py": "", "app/.gitignore": "*.o", "target/b.py": ""}.write(t, t.TempDir())
	r := must(Freeze(root, Options{}))
	files{"app/pyvenv.cfg": "", "target/CACHEDIR.TAG": "", "new/.gitignore": "*", "new/c.py": ""}.write(t, root)
	wantPaths(t, must(newStore(t).Scan(t.Context(), root, r)).Paths(),
		"app/lib/a.py", "app/.gitignore", "target/b.py", "target/CACHEDIR.TAG", "new/.gitignore", "new/c.py")
}

func TestTrackedFilesAlwaysCount(t *testing.T) {
	t.Parallel()
	for _, setup := range []string{
		"git init -q", "git init -q --object-format=sha256", "git init -q; git config index.version 4",
		"git init -q; git config core.splitIndex true; git config splitIndex.maxPercentChange 100",
	} {
		root := files{
			".gitignore": "*.log\nout/\n", "a.log": "", "out/deep/kept": "", "out/dropped": "", "coverage.xml": "",
			"node_modules/v/index.js": "", "\xff%.log": "", "gone.log": "",
		}.write(t, t.TempDir())
		sh(t, root, setup+`
			git add -Af; git commit -qm first; git update-index --split-index 2>/dev/null; git config core.splitIndex >/dev/null || git update-index --no-split-index
			git rm -q --cached out/dropped; echo x >a.log; git add -f a.log; touch intent.log; git add -fN intent.log; rm gone.log`)
		r := must(Freeze(root, Options{}))
		files{"gone.log": "", "new.log": "", "out/deep/new": "", "node_modules/v/new.js": ""}.write(t, root)
		var copied Rules
		check(t, json.Unmarshal(must(json.Marshal(r)), &copied))
		wantPaths(t, must(newStore(t).Scan(t.Context(), root, &copied)).Paths(), ".gitignore", "a.log", "out/deep/kept", "coverage.xml",
			"node_modules/v/index.js", "node_modules/v/new.js", "\xff%.log", "gone.log", "intent.log")
	}
}

func TestIncludeAndExclude(t *testing.T) {
	t.Parallel()
	all, counted := marked(`dist/a.js dist/sub/b.js -out/x.txt out/img/y.png -held/t.go -src/secret_test.go src/a.go -dist/secret_test.go coverage.xml`)
	all[".gitignore"] = "dist/\nout/\n!coverage.xml"
	root := all.write(t, t.TempDir())
	sh(t, root, "git init -q; git add held")
	o := Options{Include: []string{"./dist/", "{out/img,other}/*.png", ".git/**"}, Exclude: []string{"held", "**/secret_*"}}
	wantPaths(t, scanPaths(t, root, o), append(counted, ".gitignore")...)
	for _, glob := range []string{"[", "", "../x"} {
		if _, err := Freeze(root, Options{Exclude: []string{glob}}); err == nil {
			t.Errorf("the glob %q was accepted", glob)
		}
	}
}

func TestEveryIgnoreSource(t *testing.T) {
	t.Parallel()
	all, counted := marked(`-x.global keep.global -x.info -x.top -anchored sub/anchored -x.mid -x.own -self/x nested/x.top -nested/x.inner`)
	top := t.TempDir()
	root := all.write(t, filepath.Join(top, "mid", "project"))
	files{
		".gitignore": "*.top\n/mid/project/anchored\n!keep.global", "mid/.gitignore": "*.mid", "global": "*.global",
		"mid/project/.gitignore": "*.own", "mid/project/self/.gitignore": "*", "mid/project/nested/.gitignore": "*.inner",
	}.write(t, top)
	sh(t, top, `git init -q; git init -q mid/project/nested; git config core.excludesFile "$PWD/global"; echo '*.info' >.git/info/exclude`)
	counted = append(counted, ".gitignore", "nested/.gitignore")
	wantPaths(t, scanPaths(t, root, Options{}), counted...)

	elsewhere := onDiskFiles(t, root).write(t, t.TempDir())
	wantPaths(t, must(newStore(t).Scan(t.Context(), elsewhere, must(Freeze(root, Options{})))).Paths(), counted...)
}

func TestRepositoryThatIgnoresTheWholeProjectHasNoSay(t *testing.T) {
	t.Parallel()
	home := files{".gitignore": "*", "code/app/main.go": "", "code/app/.gitignore": "*.o", "code/app/a.o": ""}.write(t, t.TempDir())
	sh(t, home, "git init -q; git add -f .gitignore")
	wantPaths(t, scanPaths(t, filepath.Join(home, "code", "app"), Options{}), "main.go", ".gitignore")
}

func TestSubmodulesCountAndWorktreesDoNot(t *testing.T) {
	t.Parallel()
	lib := files{"l.log": "", ".gitignore": "*.tmp"}.committed(t)
	root := files{".gitignore": "*.log\nthird/", "a": ""}.committed(t)
	sh(t, root, "git submodule -q add -f "+lib+" third/lib; touch third/x third/lib/new.log third/lib/x.tmp; git worktree add -q .claude/worktrees/early")
	r := must(Freeze(root, Options{}))
	sh(t, root, "git worktree add -q .claude/worktrees/late")
	wantPaths(t, must(newStore(t).Scan(t.Context(), root, r)).Paths(),
		".gitignore", ".gitmodules", "a", "third/lib/l.log", "third/lib/.gitignore", "third/lib/new.log")
	wantPaths(t, scanPaths(t, filepath.Join(root, ".claude", "worktrees", "late"), Options{}), ".gitignore", "a")
}

func TestCachedFreezeSeesChanges(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	all, _ := marked(toolsAndSource)
	root := all.committed(t)
	for _, script := range []string{"", "echo a >src/target/.gitignore", "echo b >src/target/.gitignore", "git rm -rq --cached .", "echo '*.go' >.git/info/exclude", "git add -f build"} {
		settle()
		must(s.Scan(t.Context(), root, must(Freeze(root, Options{}))))
		sh(t, root, script)
		_, rules, err := s.Capture(t.Context(), root, Options{})
		check(t, err)
		if got, want := must(json.Marshal(rules)), must(json.Marshal(must(Freeze(root, Options{})))); string(got) != string(want) {
			t.Fatalf("after %q:\n got %s\nwant %s", script, got, want)
		}
	}
}

func TestWithoutGit(t *testing.T) {
	root := files{".gitignore": "*.log", "kept.log": ""}.committed(t)
	files{"other.log": ""}.write(t, root)
	t.Setenv("PATH", t.TempDir())
	wantPaths(t, scanPaths(t, root, Options{}), ".gitignore", "kept.log")
	dst := t.TempDir()
	if check(t, CloneGit(t.Context(), root, dst)); len(must(os.ReadDir(dst))) > 0 {
		t.Fatal("CloneGit wrote something")
	}
}

func TestRulesOfAnotherVersionAreRefused(t *testing.T) {
	t.Parallel()
	if err := json.Unmarshal([]byte(`{"version":3}`), &Rules{}); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Fatalf("got %v", err)
	}
}

func TestStoredRulesKeepTheirNamesAndTheirBytes(t *testing.T) {
	t.Parallel()
	root := files{".rspec_status": "", "m.pyc": "", "a.tmp": ""}.write(t, t.TempDir())
	for stored, want := range map[string][]string{
		`{"version":1,"exclude":["x"]}`: {".rspec_status", "a.tmp"},
		`{"version":2,"tool_files":{"byproducts":[{"names":"*.tmp","kind":"output"}]}}`: {".rspec_status", "m.pyc"},
		string(must(json.Marshal(must(Freeze(root, Options{}))))):                       {"a.tmp"},
	} {
		var r Rules
		check(t, json.Unmarshal([]byte(stored), &r))
		wantPaths(t, must(newStore(t).Scan(t.Context(), root, &r)).Paths(), want...)
		if again := string(must(json.Marshal(&r))); again != stored {
			t.Errorf("%s was written again as %s", stored, again)
		}
	}
	if json.Unmarshal([]byte(`{"version":2}`), &Rules{}) == nil {
		t.Error("rules without their names were read")
	}
}

func TestRulesOfVersion1LeaveOutWhatTheyAlwaysDid(t *testing.T) {
	t.Parallel()
	all, counted := marked(toolsAndSource)
	root := all.write(t, t.TempDir())
	var r Rules
	check(t, json.Unmarshal([]byte(`{"version":1}`), &r))
	wantPaths(t, must(newStore(t).Scan(t.Context(), root, &r)).Paths(), counted...)
}

func TestNamesThatNeedAPlaceOrAMark(t *testing.T) {
	t.Parallel()
	all, counted := marked(`-spec/examples.txt -gem/spec/examples.txt api-spec/examples.txt examples.txt fixtures/spec/examples.txt
		-.bundle/config -vendor/bundle/ruby/a.rb vendor/a.rb bundle/a.rb
		-coverage/.resultset.json -coverage/index.html -coverage/assets/a.js site/coverage/index.html fixtures/coverage/.resultset.json`)
	root := all.write(t, t.TempDir())
	wantPaths(t, scanPaths(t, root, Options{}), counted...)

	// A folder that held source at the start is not hidden by a mark that comes later.
	r := must(Freeze(root, Options{}))
	files{"site/coverage/.resultset.json": ""}.write(t, root)
	wantPaths(t, must(newStore(t).Scan(t.Context(), root, r)).Paths(), counted...)
}

func FuzzRulesJSON(f *testing.F) {
	f.Add(`{"version":1,"ignores":[{"dir":"a/","text":"*%FF"}],"tracked":["a/b"],"repositories":["c/"],"include":["x/**"]}`, "a/b")
	f.Fuzz(func(t *testing.T, text, path string) {
		var first, second Rules
		if first.UnmarshalJSON([]byte(text)) != nil {
			return
		}
		if check(t, second.UnmarshalJSON(must(first.MarshalJSON()))); first.Ignored(path) != second.Ignored(path) {
			t.Fatal("a round trip changed the rules")
		}
	})
}
