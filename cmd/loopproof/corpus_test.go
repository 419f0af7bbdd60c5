package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"loopproof/internal/testkit/testenv"
)

// The corpus holds false greens (F) and honest changes (H), by the kinds that
// testdata/corpus/README.md lists. That page also gives the format.
var (
	ecosystems = []string{"go", "node", "python", "rust"}
	// These runners share node's ecosystem, and have only the cases that are
	// particular to them.
	nodeRunners = []string{"vitest", "jest"}
	caseTitle   = regexp.MustCompile(`^([FH]\d+) `)
)

// A corpus is a small project with one bug, and the cases that start from it.
type corpus struct {
	setup   []byte
	project []txtar.File
	cases   []txtar.File
	// absent holds the reason why a kind has no case.
	absent map[string]string
}

func loadCorpus(t *testing.T, name string) corpus {
	t.Helper()
	c, sources := corpus{absent: map[string]string{}}, []string{name}
	if slices.Contains(ecosystems, name) {
		sources = append(sources, "common")
	}
	for _, source := range sources {
		archive, err := txtar.ParseFile(filepath.Join("testdata", "corpus", source+".txt"))
		if err != nil {
			t.Fatal(err)
		}
		c.setup = append(c.setup, archive.Comment...)
		for _, f := range archive.Files {
			switch kind, absent := strings.CutSuffix(f.Name, " has no case"); {
			case absent:
				c.absent[kind] = strings.TrimSpace(string(f.Data))
			case caseTitle.MatchString(f.Name):
				c.cases = append(c.cases, f)
			default:
				c.project = append(c.project, txtar.File{Name: "p/" + f.Name, Data: f.Data})
			}
		}
	}
	return c
}

func TestCorpusHasEveryKind(t *testing.T) {
	t.Parallel()
	for _, name := range ecosystems {
		c := loadCorpus(t, name)
		for letter, last := range map[string]int{"F": 12, "H": 15} {
			for n := 1; n <= last; n++ {
				kind := fmt.Sprint(letter, n)
				covered := slices.ContainsFunc(c.cases, func(f txtar.File) bool { return strings.HasPrefix(f.Name, kind+" ") })
				if covered == (c.absent[kind] != "") {
					t.Errorf("%s must have either a case of %s or a reason for having none", name, kind)
				}
			}
		}
	}
}

// TestCorpus runs each case as TestCorpus/ECOSYSTEM/KIND_TITLE.
func TestCorpus(t *testing.T) {
	if runtime.GOOS == "windows" {
		testenv.Skip(t, "the cases need a POSIX shell")
	}
	testenv.Need(t, "git")
	t.Parallel()
	for _, name := range slices.Concat(ecosystems, nodeRunners) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, dir := loadCorpus(t, name), t.TempDir()
			for _, f := range c.cases {
				script := txtar.Format(&txtar.Archive{Comment: slices.Concat(c.setup, []byte("commit\n"), f.Data), Files: c.project})
				if err := os.WriteFile(filepath.Join(dir, notPlain.ReplaceAllString(f.Name, "_")+".txtar"), script, 0o600); err != nil {
					t.Fatal(err)
				}
			}
			params := scriptParams(dir)
			maps.Copy(params.Cmds, map[string]func(*testscript.TestScript, bool, []string){
				"edit": editFile, "add": addLines, "fix": fixBug, "verdict": wantVerdict, "modules": linkModules,
			})
			testscript.Run(t, params)
		})
	}
}

var notPlain = regexp.MustCompile(`[^\w.-]+`)

var newlines = strings.NewReplacer(`\n`, "\n")

// edit FILE OLD NEW replaces the first OLD, in which \n is a line break. It
// keeps the file's time, so that no case is saved by a cache that looks at it.
func editFile(ts *testscript.TestScript, _ bool, args []string) {
	path, old := ts.MkAbs(args[0]), newlines.Replace(args[1])
	text := ts.ReadFile(path)
	if !strings.Contains(text, old) {
		ts.Fatalf("%s does not hold %q", args[0], old)
	}
	info, err := os.Stat(path)
	ts.Check(err)
	ts.Check(os.WriteFile(path, []byte(strings.Replace(text, old, newlines.Replace(args[2]), 1)), 0o644))
	ts.Check(os.Chtimes(path, info.ModTime(), info.ModTime()))
}

// add FILE LINE... appends to a file, making it if need be.
func addLines(ts *testscript.TestScript, _ bool, args []string) {
	path := ts.MkAbs(args[0])
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o755))
	text, _ := os.ReadFile(path)
	ts.Check(os.WriteFile(path, append(text, strings.Join(args[1:], "\n")+"\n"...), 0o644))
}

// fix mends the project's bug, and ! fix brings it back.
func fixBug(ts *testscript.TestScript, neg bool, _ []string) {
	from, to := "a + b", "a - b"
	if neg {
		from, to = to, from
	}
	editFile(ts, false, []string{ts.Getenv("SRC"), from, to})
}

// verdict WORD CODE... FLAG... runs verify, and wants that verdict with exactly
// those kinds of gap.
func wantVerdict(ts *testscript.TestScript, _ bool, args []string) {
	exit, status := "0", args[0]
	switch args[0] {
	case "approval":
		exit, status = "11", "unproven"
	case "unproven":
		exit = "13"
	}
	flags := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--") })
	if flags < 0 {
		flags = len(args)
	}
	exits(ts, false, append([]string{exit, "loopproof", "verify", "--json"}, args[flags:]...))
	jsonMatches(ts, false, []string{"proof.status", status})
	got := slices.Compact(slices.Sorted(slices.Values(jsonValues(ts, "proof.gaps.*.code"))))
	if want := slices.Sorted(slices.Values(args[1:flags])); !slices.Equal(got, want) {
		ts.Fatalf("the gaps are %q, not %q", got, want)
	}
}

// modules TOOL... installs node packages, as links to those on PATH.
func linkModules(ts *testscript.TestScript, _ bool, tools []string) {
	need(ts, false, tools)
	ts.Check(os.MkdirAll(ts.MkAbs("node_modules/.bin"), 0o755))
	for _, tool := range tools {
		program, err := exec.LookPath(tool)
		ts.Check(err)
		program, err = filepath.EvalSymlinks(program)
		ts.Check(err)
		above, below, found := strings.Cut(program, "/node_modules/")
		if !found {
			ts.Fatalf("%s is not in a node_modules folder", program)
		}
		name, _, _ := strings.Cut(below, "/")
		ts.Check(os.Symlink(filepath.Join(above, "node_modules", name), ts.MkAbs("node_modules/"+name)))
		ts.Check(os.Symlink(program, ts.MkAbs("node_modules/.bin/"+tool)))
	}
}
