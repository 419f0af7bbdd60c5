package tree

import (
	"path/filepath"
	"regexp"
	"testing"
)

// objectTimes finds the times of object files. Git renews those of a borrowed
// object that it would have written, to keep it from being pruned.
var objectTimes = regexp.MustCompile(`(/objects/\w+/\S+ \{\d+) \d+ \d+`)

// workspace copies a project as a run does.
func workspace(t *testing.T, project string) string {
	s, dst, r := newStore(t), filepath.Join(t.TempDir(), "new"), must(Freeze(project, Options{}))
	check(t, s.Checkout(t.Context(), dst, r, must(s.Snapshot(t.Context(), project, r))))
	must(s.SyncIgnored(t.Context(), project, dst, r))
	check(t, CloneGit(t.Context(), project, dst))
	check(t, CloneGit(t.Context(), project, dst))
	return dst
}

func TestCloneGit(t *testing.T) {
	t.Parallel()
	const start = "git init -q $format p; cd p; echo 1 >a; mkdir d; echo 1 >d/f; git add .; git commit -qm one; git tag -am v1 v1; git branch side; git commit -qm two --allow-empty; "
	for name, script := range map[string]string{
		"plain":     start + "git remote add origin ../nowhere",
		"sha256":    "format=--object-format=sha256; " + start,
		"detached":  start + "git checkout -q --detach",
		"split":     start + "git update-index --split-index",
		"sparse":    start + "git sparse-checkout set --sparse-index other",
		"worktree":  start + "git worktree add -q ../w; cd ../w",
		"shallow":   start + `git clone -q --depth 1 "file://$PWD" ../s; cd ../s`,
		"submodule": start + "git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm lib; echo 2 >lib/a",
		"no commit": "git init -q p; cd p",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			top := t.TempDir()
			project := sh(t, top, script+"\necho 2 >a; echo s >staged; git add staged; echo u >untracked; git config user.name 'A \"B\"'; pwd")
			const view = "git status --porcelain; git log --format=%H 2>&1 || true; git for-each-ref refs/heads refs/tags; git branch --show-current; git config user.name"
			want := sh(t, project, view)
			before := fingerprint(t, top)
			dst := workspace(t, project)
			if fingerprint(t, top) != before {
				t.Errorf("cloning wrote to the project")
			}
			if got := sh(t, dst, view); got != want {
				t.Errorf("got:\n%s\nwant:\n%s", got, want)
			}
			if remotes := sh(t, dst, "git remote; if [ -d lib ]; then cd lib; git remote; echo own >a; git commit -qam x; cd ..; fi; git commit -qm own; git branch -f side; git tag own"); remotes != "" {
				t.Errorf("remotes: %s", remotes)
			}
			if objectTimes.ReplaceAllString(fingerprint(t, top), "$1") != objectTimes.ReplaceAllString(before, "$1") {
				t.Errorf("work in the clone changed the project")
			}
			if got := sh(t, project, view); got != want {
				t.Errorf("the project now shows:\n%s", got)
			}
		})
	}
}

func TestCloneGitOfASubfolder(t *testing.T) {
	t.Parallel()
	top := files{".gitignore": "*.log", "other": "", "app/a": "1", "app/b": "1"}.committed(t)
	files{"app/a": "2", "app/x.log": ""}.write(t, top)
	if got := sh(t, workspace(t, filepath.Join(top, "app")), "git status --porcelain; git ls-files; git rev-list --count HEAD"); got != " M a\na\nb\n1" {
		t.Fatalf("got %q", got)
	}
}
