package tree

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/git"
	"loopproof/internal/sys/disk"
	"loopproof/internal/testkit/testenv"
)

// changedSince also checks that the repository is untouched, that the base is
// stored whole, and that the cached answer is the same.
func changedSince(t *testing.T, root, ref string, o Options) []string {
	t.Helper()
	s, top := newStore(t), git.Find(must(disk.RealDir(root))).Top
	before := fingerprint(t, top)
	first, err := s.FromGit(t.Context(), root, ref, o)
	check(t, err)
	base, rules := first.Base, first.Rules
	again, err := s.FromGit(t.Context(), root, ref, o)
	if check(t, err); again.Base.ID() != base.ID() || fingerprint(t, top) != before {
		t.Fatalf("the base went from %s to %s, or the project was written to", base.ID(), again.Base.ID())
	}
	check(t, s.Checkout(t.Context(), t.TempDir(), rules, must(s.Load(base.ID()))))
	return changedPaths(base, first.Present)
}

func TestFromGit(t *testing.T) {
	t.Parallel()
	const recheckout = "git add -A; git commit -qm attributes; rm a d/f; git checkout -q .; "
	pointer := fmt.Sprintf(`printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 5\n' >big; `, blob.SumOf([]byte("asset")))
	const submodule = "git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm lib; "
	for name, c := range map[string]struct{ script, want string }{
		"clean":              {"touch x.log", ""},
		"edits":              {"echo 2 >a; chmod +x d/f; rm link; touch new", "a d/f link new"},
		"assume-unchanged":   {"git update-index --assume-unchanged a; echo 2 >a", "a"},
		"skip-worktree":      {"git update-index --skip-worktree a d/f; echo 2 >a; rm d/f", "a d/f"},
		"lying filter":       {`git config filter.lfs.clean 'touch ran; git show HEAD:a'; echo 'a filter=lfs' >.git/info/attributes; echo 2 >a`, "a"},
		"fsmonitor and hook": {`git config core.fsmonitor 'touch ran'; printf '#!/bin/sh\ntouch ran' >.git/h; chmod +x .git/h; mkdir -p .git/hooks; mv .git/h .git/hooks/post-index-change; printf '$Id$\r\n' >a`, "a"},
		"fileMode off":       {"git config core.fileMode false; chmod +x a", "a"},
		"replaced object":    {"old=$(git rev-parse HEAD:a); echo 2 >a; git replace $old $(git hash-object -w a)", "a"},
		"later ignores":      {"echo x >>.gitignore; echo y >.git/info/exclude; echo z >.git/mine; git config core.excludesFile .git/mine; mkdir n; echo '*' >n/.gitignore; touch x y z n/f", ".gitignore n/.gitignore n/f x y z"},
		"nested repository":  {"git init -q n; echo '*' >n/.git/info/exclude; touch n/f", "n/f"},
		"tracked then":       {"git rm -q --cached kept.log; echo 2 >kept.log", "kept.log"},
		"tracked now":        {"touch x.log; git add -f x.log", "x.log"},
		"excluded":           {"echo 2 >held", ""},
		"autocrlf":           {"git config core.autocrlf true; rm a d/f; git checkout -q .; printf '2\r\n' >d/f", "d/f"},
		"crlf unasked":       {`printf '1\r\n' >d/f`, "d/f"},
		"crlf asked later":   {`echo '* text' >.gitattributes; printf '1\r\n' >d/f`, ".gitattributes d/f"},
		"eol and ident":      {"echo '* text eol=crlf ident' >.gitattributes; seq 900000 >d/f; " + recheckout + "grep -q 'Id: ' a", ""},
		"text in an ident":   {"echo 'a ident' >.gitattributes; " + recheckout + `echo '$Id: code $' >a`, "a"},
		"lfs":                {pointer + "cp big big2; echo 'big* filter=lfs' >.gitattributes; " + recheckout + "printf asset >big; printf other >big2", "big2"},
		"sparse":             {"git sparse-checkout set e; git update-index --skip-worktree a; rm a", "a"},
		"sparse index":       {"git sparse-checkout set --sparse-index e", ""},
		"submodule":          {submodule + "cd lib; echo 2 >a; git commit -qam moved; touch new x.log", "lib/a lib/new"},
		"submodule unknown":  {submodule + "git update-index --cacheinfo 160000,1111111111111111111111111111111111111111,lib; git commit -qm lost", ""},
		"submodule deinit":   {submodule + "git submodule -q deinit lib", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := files{".gitignore": "*.log\n", "a": "$Id$\n", "d/f": "1\n", "link": "-> a", "kept.log": "", "run": "#!", "held": ""}.committed(t)
			sh(t, root, c.script)
			wantPaths(t, changedSince(t, root, "HEAD", Options{Exclude: []string{"held"}}), strings.Fields(c.want)...)
		})
	}
}

func TestFromGitInASubfolder(t *testing.T) {
	t.Parallel()
	top := files{".gitignore": "*.log", ".gitattributes": "*.bat eol=crlf", "other": "", "[app]/a": "1", "[app]/b.bat": "1\n", "a/x": ""}.committed(t)
	files{".gitignore": "new", "other": "2", "[app]/a": "2", "[app]/b.bat": "1\r\n", "[app]/x.log": "", "[app]/new": "", "later/f": ""}.write(t, top)
	sh(t, top, "git commit -qam second")
	wantPaths(t, changedSince(t, filepath.Join(top, "[app]"), "HEAD~", Options{}), "a", "new")
	wantPaths(t, changedSince(t, filepath.Join(top, "later"), "HEAD", Options{}), "f")
}

func TestUserSettingsApplyAndGitVariablesDoNot(t *testing.T) {
	root, other := files{"a": ""}.committed(t), files{"b": ""}.committed(t)
	files{"x.swp": "", "new": ""}.write(t, root)
	t.Setenv("XDG_CONFIG_HOME", files{"git/ignore": "*.swp"}.write(t, t.TempDir()))
	t.Setenv("GIT_DIR", filepath.Join(other, ".git"))
	t.Setenv("GIT_INDEX_FILE", os.DevNull)
	wantPaths(t, changedSince(t, root, "HEAD", Options{}), "new")
}

func TestPartialCloneIsNotFetchedInto(t *testing.T) {
	t.Parallel()
	origin, dir := files{"a": "1"}.committed(t), t.TempDir()
	sh(t, origin, `echo 2 >a; git commit -qam second; git config uploadpack.allowFilter true; git clone -q --filter=blob:none "file://$PWD" `+dir)
	before := fingerprint(t, dir)
	if _, err := newStore(t).FromGit(t.Context(), dir, "HEAD~", Options{}); err == nil || !strings.Contains(err.Error(), "partial clone") || fingerprint(t, dir) != before {
		t.Fatalf("got %v", err)
	}
}

func TestTheBaseIsAsGitChecksItOut(t *testing.T) {
	t.Parallel()
	const (
		wrap   = "git config filter.wrap.clean base64; git config filter.wrap.smudge 'base64 -d'; "
		assign = "echo 'a filter=wrap' >.gitattributes; "
		commit = "git add -A; git add --renormalize .; git commit -qm stored; "
		lfs    = "git lfs install --local >/dev/null; git lfs track a >/dev/null; " + commit + "echo 2 >a; "
	)
	for name, c := range map[string]struct {
		script, want, changed, unfair string
		sandboxed                     bool
	}{
		"filter":           {script: wrap + assign + commit, want: "1\n"},
		"filter, edited":   {script: wrap + assign + commit + "echo 2 >a", want: "1\n", changed: "a"},
		"filter, removed":  {script: wrap + assign + commit + "rm a", want: "1\n", changed: "a"},
		"project's filter": {script: wrap + assign + "echo 'base64 -d' >unwrap; git config filter.wrap.smudge 'sh unwrap'; " + commit, want: "1\n"},
		"filter fails":     {script: wrap + assign + commit + "git config filter.wrap.smudge false", want: "MQo=\n", changed: "a", unfair: `"wrap" failed`},
		"filter, sandbox":  {script: wrap + assign + commit + "git config filter.wrap.smudge 'touch ran'", want: "MQo=\n", changed: "a", unfair: "sandbox", sandboxed: true},
		"filter added":     {script: "git config filter.wrap.smudge 'cat a'; " + assign + "echo 2 >a", want: "1\n", changed: ".gitattributes a"},
		"private filter":   {script: "git config filter.lie.smudge 'cat a'; echo 'a filter=lie' >.git/info/attributes; echo 2 >a", want: "1\n", changed: "a", unfair: "outside the commit"},
		"only cleans":      {script: "git config filter.strip.smudge cat; echo 'a filter=strip' >.git/info/attributes; echo 2 >a", want: "1\n", changed: "a"},
		"line ends":        {script: "echo 'a eol=crlf' >.gitattributes; " + commit + "echo 2 >a", want: "1\r\n", changed: "a"},
		"encoding":         {script: `echo 'a working-tree-encoding=UTF-16LE' >.gitattributes; printf '1\0' >a; ` + commit, want: "1\x00"},
		"lfs":              {script: lfs, want: "1\n", changed: "a"},
		"lfs, object lost": {script: lfs + "rm -r .git/lfs/objects", changed: "a", unfair: `"lfs" failed`},
		"lfs, not set up":  {script: lfs + "git config --remove-section filter.lfs", changed: "a", unfair: "LFS"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if strings.HasPrefix(name, "lfs") {
				testenv.Need(t, "git-lfs")
			}
			s, root := newStore(t), files{"a": "1\n"}.committed(t)
			sh(t, root, c.script)
			got := must(s.FromGit(t.Context(), root, "HEAD", Options{RunFilters: !c.sandboxed}))
			wantPaths(t, changedPaths(got.Base, got.Present), strings.Fields(c.changed)...)
			if text := string(must(s.Files(got.Base).ReadFile("a"))); c.want != "" && text != c.want {
				t.Errorf("the base has %q, want %q", text, c.want)
			}
			if !strings.Contains(got.Unfair, c.unfair) || c.unfair == "" && got.Unfair != "" {
				t.Errorf("got the reason %q, want %q", got.Unfair, c.unfair)
			}
		})
	}
}
