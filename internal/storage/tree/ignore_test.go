package tree

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func pick(r *rand.Rand, most int, parts ...string) (s string) {
	for range 1 + r.IntN(most) {
		s += parts[r.IntN(len(parts))]
	}
	return s
}

// gluedStars finds "a**/", where gits before 2.52 depart from their manual.
var gluedStars = regexp.MustCompile(`[^/*]\*\*+(/|\\/|\s*$)|\*\*\\/`)

func randomPattern(r *rand.Rand) string {
	for {
		line := pick(r, 1, "", "", "", "!", "/", "**/", "!/", "#", `\!`) +
			pick(r, 3, "a", "a", "b", "b", "B", "*", "*", "?", "/", "/", "/**/", "/**", "**", ".", " ", `\ `, `\`, `\*`, "é", "-", "[", "]",
				"[ab]", "[!a]", "[^b]", "[a-c]", "[A-C]", "[B]", "[]a]", "[a-]", `[\]-b]`, "[b-a]", "[a/]", "[[:alpha:]]", "[[:upper:]]",
				"[![:punct:]]", "[[:space:]-a]", "[[:nope:]]", "[[:a]", "[[::]]") +
			pick(r, 1, "", "", "", "/", " ", "\r", "*")
		if !strings.Contains(line, "/") || !gluedStars.MatchString(line) {
			return line
		}
	}
}

// Each folder of one repository is a case with its own ignore files, so a
// single git process answers for hundreds of them.
func TestIgnoredAgreesWithGit(t *testing.T) {
	t.Parallel()
	for seed, fold := range []bool{false, true} {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		root := t.TempDir()
		sh(t, root, fmt.Sprintf("git init -q; git config core.ignoreCase %t", fold))
		ignores := files{}
		var paths []string
		for n := range 600 {
			dir := fmt.Sprintf("%d/", n)
			for _, file := range []string{".gitignore", "a/.gitignore"} {
				for range r.IntN(5) {
					ignores[dir+file] += randomPattern(r) + "\n"
				}
			}
			for range 60 {
				path := dir + pick(r, 3, "", "", "a/", "a/", "b/", "ab/", "B/") + pick(r, 2, "a", "a", "b", "b", "B", "c", " ", "*", "é", "-", "]", "[", "!", "a.", ":", `\`)
				if path != dir+"a" {
					paths = append(paths, path)
				}
			}
		}
		ignores.write(t, root)
		check(t, os.WriteFile(filepath.Join(root, ".git", "paths"), []byte(strings.Join(paths, "\x00")), 0o644))
		byGit := setOf(strings.Split(sh(t, root, "git check-ignore -z --stdin < .git/paths"), "\x00")...)
		if len(byGit) < len(paths)/50 {
			t.Fatalf("git ignores only %d of %d paths, which tests little", len(byGit), len(paths))
		}
		rules := must(Freeze(root, Options{}))
		for _, path := range paths {
			if dir, _, _ := strings.Cut(path, "/"); rules.Ignored(path) != byGit[path] {
				t.Fatalf("ignoreCase %t: git says %t for %q, given %q and a/ %q", fold, byGit[path], path, ignores[dir+"/.gitignore"], ignores[dir+"/a/.gitignore"])
			}
		}
	}
}

func TestManyStarsDoNotExplode(t *testing.T) {
	t.Parallel()
	f := compileIgnore("", "", strings.Repeat("*a", 50)+"*b?\n"+strings.Repeat("**/a/", 50)+"b*/?*", false)
	name := strings.Repeat("a", 250)
	if p := f.match(strings.Repeat("a/", 200)+name, false); p != nil {
		t.Fatalf("line %d matched", p.line)
	}
}

// The pattern groups and literal shortcuts must never change an answer.
func FuzzIgnoreFile(f *testing.F) {
	f.Add("*.o\n!/a/**/b[0-9]\n[[:alpha:]]*/\nx\\ ", "a/c/b1", true)
	f.Add("a*\n"+strings.Repeat("b\n", 70)+"!*c", "ab", false)
	f.Add("[\\", "\\", false)
	f.Add("**/cache/**\n!docs/**/*.go\n/out/a", "docs/cache/x.go", false)
	f.Fuzz(func(t *testing.T, text, path string, dir bool) {
		if checkPath(path) != nil {
			return
		}
		name, want := path[strings.LastIndexByte(path, '/')+1:], -1
		for n, line := range strings.Split(strings.TrimPrefix(text, "\xef\xbb\xbf"), "\n") {
			if p, ok := parsePattern(line, false); ok {
				if (dir || !p.dirOnly) && (p.anchored && matchSegments(p.segments, path) || !p.anchored && p.segments[0].match(name)) {
					want = n
				}
			}
		}
		if p := compileIgnore("", "", text, false).match(path, dir); p == nil && want >= 0 || p != nil && p.line != want {
			t.Fatalf("got %+v, want line %d", p, want)
		}
	})
}
