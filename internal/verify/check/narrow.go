package check

import (
	"slices"
	"strings"
	"sync"

	"loopproof/internal/config"
	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
)

// narrow leaves out the checks that do not apply to this change: a browser
// check when no page can have changed and, if the rules say so, the checks of
// packages that the change does not reach, and builds that nobody asked for.
func (f *frame) narrow() {
	f.addNewPages()
	reach := sync.OnceValue(f.reach)
	var apply, idle []proof.Check
	for _, c := range f.checks() {
		if f.applies(c, reach) {
			apply = append(apply, c)
		} else {
			idle = append(idle, c)
		}
	}
	idle = slices.DeleteFunc(idle, func(c proof.Check) bool { return f.cites(c, apply) || len(apply) == 0 && f.lastResort(c) })
	isIdle := func(c proof.Check) bool { return slices.Contains(idle, c) }
	f.Policy.Checks, f.Extra = slices.DeleteFunc(slices.Clone(f.Policy.Checks), isIdle), slices.DeleteFunc(f.Extra, isIdle)

	var names []string
	for _, c := range idle {
		if c.Kind != proof.KindBrowser && !f.spares(c) {
			names = append(names, c.Name)
		}
	}
	if names != nil {
		f.Notes = append(f.Notes, "the change does not reach the packages of these checks, so they did not run: "+strings.Join(names, ", "))
	}
}

func (f *frame) applies(c proof.Check, reach func() *ecosystem.Reach) bool {
	if c.Kind != proof.KindBrowser {
		return !f.spares(c) && (!f.Rules.OnlyReached || c.Origin != proof.Detected || reach().Covers(c))
	}
	// With no task, the owner's checks are the objective.
	if !f.Rules.ExcuseOld && !f.Asked && c.Origin != proof.Detected {
		return true
	}
	// Only detection knows that a check is about one package.
	return all.Ecosystems.TouchesUI(c, f.base, f.candidate, f.Changes) && (c.Why == "" || reach().Covers(c))
}

// spares reports whether c is a build that is not worth a person's wait.
func (f *frame) spares(c proof.Check) bool {
	return f.Rules.SpareBuilds && c.Kind == proof.KindBuild && !f.Policy.Building.Requires(c)
}

// reach is the packages that the change can affect. Only a monorepo needs one.
func (f *frame) reach() *ecosystem.Reach {
	if !slices.ContainsFunc(f.checks(), func(c proof.Check) bool { return c.Dir != "" }) {
		return nil
	}
	return all.Ecosystems.Reach(f.base, f.candidate, f.Changes)
}

// lastResort reports whether a check runs when no other would. A page that
// happens to be in a project says nothing about a change to its other code.
func (f *frame) lastResort(c proof.Check) bool {
	code := slices.ContainsFunc(f.Changes, func(changed proof.ChangedFile) bool { return all.Ecosystems.IsCode(changed.Path) })
	return !f.spares(c) && (c.Kind != proof.KindBrowser || c.Origin != proof.Detected || !code)
}

// cites reports whether a criterion rests on c, and on none of the others.
func (f *frame) cites(c proof.Check, others []proof.Check) bool {
	var refs []string
	for _, criterion := range f.Claims.Criteria {
		if !criterion.Withdrawn {
			refs = append(refs, criterion.Cites...)
		}
	}
	family, _, _ := strings.Cut(c.Name, "@")
	standsIn := func(other proof.Check) bool { return strings.HasPrefix(other.Name+"@", family+"@") }
	return slices.Contains(refs, "check:"+c.Name) ||
		c.BuiltIn() && f.visits() != nil && !slices.ContainsFunc(others, proof.Check.BuiltIn) ||
		slices.Contains(refs, "check:"+family) && !slices.ContainsFunc(others, standsIn) ||
		slices.ContainsFunc(f.work.Evidence, func(e proof.Evidence) bool { return e.Check == c.Name && slices.Contains(refs, e.ID) })
}

// addNewPages gives a user interface that the change brings its own check. It
// stands in for a required one that had no way to run.
func (f *frame) addNewPages() {
	reshaped := slices.ContainsFunc(f.Changes, func(c proof.ChangedFile) bool {
		return c.Edit == proof.Added || all.Ecosystems.DecidesPages(c.Path)
	})
	if !reshaped || !slices.Contains(f.Policy.Open, proof.KindBrowser) {
		return
	}
	settings, _, err := config.Read(f.base.ReadFile)
	if err != nil {
		return // The policy came from other settings, and its own checks stand.
	}
	unable := func(c proof.Check) bool { return c.Name == string(proof.KindBrowser) && c.BuiltIn() && c.Why == "" }
	known := slices.DeleteFunc(slices.Concat(config.BrowserChecks(settings, f.base), f.Policy.Checks), unable)
	added := slices.DeleteFunc(config.BrowserChecks(settings, f.candidate), func(c proof.Check) bool {
		return unable(c) || slices.ContainsFunc(known, func(k proof.Check) bool { return k.Name == c.Name })
	})
	if len(added) > 0 {
		f.Policy.Checks, f.Extra = slices.DeleteFunc(slices.Clone(f.Policy.Checks), unable), append(f.Extra, added...)
	}
}
