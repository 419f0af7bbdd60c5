package ecosystem

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// An ecosystem is a language's or a task runner's way of doing things.
type ecosystem interface {
	// detect finds its checks. Their Name is only a suffix, for when two collide.
	detect(t *tree, project string) ([]proof.Check, error)
	// classify decides a changed file, or leaves it to the general rules.
	classify(ch *change, p string) (Part, bool)
}

// A taskRunner is an ecosystem whose commands stand for other commands.
type taskRunner interface {
	// follow traces what the call runs, and reports whether it was its own.
	follow(tr *trace, c call) bool
}

var ecosystems = []ecosystem{recipes{shell.Make}, recipes{shell.Just}, golang{}, javascript{}, python{}, rust{}}

var kindOrder = []proof.Kind{proof.KindTest, proof.KindTypecheck, proof.KindLint}

// Detect finds a project's checks from its files, tests first. project is the
// real folder, where it looks for ignored things such as a virtual environment.
// The commands hold no absolute path, so they also work in a copy.
func Detect(files Files, project string) ([]proof.Check, error) {
	t := newTree(files)
	var native, cooked []proof.Check
	for _, e := range ecosystems {
		found, err := e.detect(t, project)
		if err != nil {
			return nil, err
		}
		if _, ok := e.(recipes); ok {
			cooked = append(cooked, found...)
		} else {
			native = append(native, found...)
		}
	}
	checks := preferRecipes(t, native, cooked)
	slices.SortStableFunc(checks, func(a, b proof.Check) int {
		if a.Kind != b.Kind {
			return slices.Index(kindOrder, a.Kind) - slices.Index(kindOrder, b.Kind)
		}
		return strings.Compare(a.Dir, b.Dir)
	})
	return nameChecks(checks), nil
}

// alreadyRun reports whether one of the checks, in c's folder or above, does all that c does.
func alreadyRun(t *tree, checks []proof.Check, c proof.Check) bool {
	work := traceOf(t, c).work
	return len(work) > 0 && slices.ContainsFunc(checks, func(other proof.Check) bool {
		return other.Kind == c.Kind && within(c.Dir, other.Dir) && traceOf(t, other).work.holds(work)
	})
}

// nameChecks gives the plain name to the first check of a kind in a folder.
func nameChecks(checks []proof.Check) []proof.Check {
	taken := set{}
	for i, c := range checks {
		place := ""
		if c.Dir != "" {
			place = "@" + c.Dir
		}
		name := string(c.Kind) + place
		if taken[name] {
			name = string(c.Kind) + "-" + c.Name + place
		}
		taken[name] = true
		checks[i].Name, checks[i].Origin = name, proof.Detected
	}
	return checks
}

// manifests lists the files of that name which belong to the project itself,
// not to a fixture, an example or a dependency.
func manifests(t *tree, name string) []string {
	return filter(t.named(name), func(p string) bool { return !isSample(p) })
}

func isSample(p string) bool {
	parent := dirOf(p)
	return inFolder(p, sampleFolders) || inFolder(parent, testFolders) ||
		hasAnyPrefix(p, ".", "_") && parent != "" || containsAny(parent, "/.", "/_")
}

func isManifest(p string) bool {
	return match.Words("go.mod package.json pyproject.toml setup.cfg Cargo.toml").Has(path.Base(p))
}

func malformed(p string, line int, cause string) error {
	return fmt.Errorf("%s:%d: %s; correct the file, or name the checks in loopproof.json", p, line, cause)
}
