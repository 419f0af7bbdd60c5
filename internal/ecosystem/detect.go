package ecosystem

import (
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// Kinds are the kinds of check that are detected, in the order in which they are listed.
var Kinds = []proof.Kind{proof.KindTest, proof.KindTypecheck, proof.KindLint, proof.KindBuild}

// Detect finds a project's checks from its files, tests first. project is the
// real folder, where it looks for ignored things such as a virtual environment.
// The commands hold no absolute path, so they also work in a copy.
func (r *Registry) Detect(files Files, project string) ([]proof.Check, error) {
	t := r.Open(files)
	var native, tasks []proof.Check
	for _, d := range r.Members {
		if d.Detect == nil {
			continue
		}
		found, err := d.Detect(t, project)
		switch {
		case err != nil:
			return nil, err
		case d.WrapsOthers:
			tasks = append(tasks, found...)
		default:
			native = append(native, found...)
		}
	}
	checks := preferTasks(t, native, withoutInstalls(t, native, tasks))
	slices.SortStableFunc(checks, func(a, b proof.Check) int {
		if a.Kind != b.Kind {
			return slices.Index(Kinds, a.Kind) - slices.Index(Kinds, b.Kind)
		}
		return strings.Compare(a.Dir, b.Dir)
	})
	return nameChecks(checks), nil
}

// AlreadyRun reports whether one of the checks, in c's folder or above, does all that c does.
func (t *Tree) AlreadyRun(checks []proof.Check, c proof.Check) bool {
	work := t.TraceOf(c).Work
	return slices.ContainsFunc(checks, func(other proof.Check) bool {
		if other.Kind != c.Kind || !slash.Within(c.Dir, other.Dir) {
			return false
		}
		if c.Kind == proof.KindBuild {
			return t.Runs(other, c)
		}
		return len(work) > 0 && t.TraceOf(other).Work.Holds(work)
	})
}

// nameChecks gives the plain name to the first check of a kind in a folder.
func nameChecks(checks []proof.Check) []proof.Check {
	taken := match.Set{}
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

// preferTasks settles between the task runners' checks and the others. A task
// stands in for the checks whose tools it runs itself, since it knows the flags
// that the project needs.
func preferTasks(t *Tree, native, tasks []proof.Check) []proof.Check {
	var kept []proof.Check
	for _, c := range tasks {
		wrappers := match.Filter(native, func(n proof.Check) bool { return len(t.TraceOf(n).TaskFiles) > 0 })
		if !t.AlreadyRun(slices.Concat(wrappers, kept), c) {
			kept = append(kept, c)
		}
	}
	return append(kept, match.Filter(native, func(n proof.Check) bool {
		return !t.AlreadyRun(kept, n) && !slices.ContainsFunc(kept, func(c proof.Check) bool {
			return c.Kind == n.Kind && runsToolsOf(t.TraceOf(c), t.TraceOf(n))
		})
	})...)
}

// runsToolsOf reports whether one trace runs each of another's tools, in the
// same folder. Test runners of one language stand in for each other.
func runsToolsOf(outer, inner *Trace) bool {
	return len(inner.Tasks) == 0 && len(inner.Calls) > 0 && !slices.ContainsFunc(inner.Calls, func(c shell.Call) bool {
		wanted, known := outer.Tree.ToolOf(c)
		return !known || !slices.ContainsFunc(outer.Calls, func(other shell.Call) bool {
			used, _ := outer.Tree.ToolOf(other)
			return other.Dir == c.Dir && (used == wanted || used.Kind == proof.KindTest && wanted.Kind == proof.KindTest && used.Ecosystem == wanted.Ecosystem)
		})
	})
}
