package check

import (
	"encoding/json"
	"slices"
	"strings"

	"loopproof/internal/config"
	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/sys/match"
)

// visits lists what the criteria would have played. A withdrawn one is played too,
// since the judge asks whether it held.
func (f *frame) visits() (visits []proof.Visit) {
	for _, c := range f.Claims.Criteria {
		if c.Visit != nil && !slices.ContainsFunc(visits, func(v proof.Visit) bool { return v.ID() == c.Visit.ID() }) {
			visits = append(visits, *c.Visit)
		}
	}
	return visits
}

// planTours tells the judge which parts of pages changed, and each built-in browser
// check where to look for them.
func (f *frame) planTours() {
	ui := all.Ecosystems.UIChange(f.base, f.candidate, f.Changes)
	if !f.Baseless {
		f.UI, f.OnlyLooks = ui.Files, ui.OnlyLooks
	}
	joined := f.joinPageChecks()
	for _, checks := range [][]proof.Check{f.Policy.Checks, f.Extra} {
		for i, c := range checks {
			if c.BuiltIn() {
				checks[i].Tour = f.tour(ui, c, slices.Contains(joined, c))
			}
		}
	}
}

func (f *frame) tour(ui *ecosystem.UIChange, c proof.Check, only bool) string {
	var tour proof.Tour
	if !f.Baseless && len(f.Changes) > 0 {
		tour = ui.Tour(c.Dir)
	}
	tour.Dir, tour.Only, tour.Visits = c.Dir, only, f.visits()
	data, _ := json.Marshal(tour) //nolint:errchkjson // It holds only strings.
	return strings.TrimPrefix(string(data), "{}")
}

// joinPageChecks adds the built-in check where a project's own end-to-end tests take its
// place, but cannot do what the request needs: play a visit, or say which files were loaded.
func (f *frame) joinPageChecks() []proof.Check {
	looks := f.Asked && f.OnlyLooks && !slices.ContainsFunc(f.Changes, proof.ChangedFile.Judges)
	if !looks && f.visits() == nil || slices.ContainsFunc(f.checks(), proof.Check.BuiltIn) {
		return nil
	}
	settings, _, err := config.Read(f.base.ReadFile)
	if err != nil {
		return nil // The policy came from other settings, and its own checks stand.
	}
	joined := config.PageChecks(settings, f.base)
	if reached := match.Filter(joined, f.reach().Covers); len(reached) > 0 {
		joined = reached
	}
	f.Policy.Checks = slices.Concat(f.Policy.Checks, joined)
	return joined
}

// findUnconcerned spares a check the original and probe trees if none of the changed check
// files is its own: a browser check when a unit test changed, or another package's check.
func (f *frame) findUnconcerned() {
	changed := match.Filter(f.Changes, func(c proof.ChangedFile) bool { return c.Role.CheckFile() })
	if len(changed) == 0 {
		return
	}
	var reach *ecosystem.Reach
	if f.Rules.OnlyReached && slices.ContainsFunc(f.checks(), func(c proof.Check) bool { return c.Dir != "" }) {
		reach = all.Ecosystems.Reach(f.base, f.candidate, changed)
	}
	f.Unconcerned = map[proof.Check]bool{}
	for _, c := range f.checks() {
		f.Unconcerned[c] = c.Origin == proof.Detected && !reach.Covers(c) ||
			c.Kind == proof.KindBrowser && !all.Ecosystems.TouchesUI(c, f.base, f.candidate, changed) && !f.runsAny(c, changed)
	}
}

// runsAny reports whether a project's own browser check may run one of the files, as
// a script that starts the unit tests first does.
func (f *frame) runsAny(c proof.Check, files []proof.ChangedFile) bool {
	if c.BuiltIn() {
		return false
	}
	t := all.Ecosystems.Open(f.candidate)
	trace := t.TraceOf(c)
	for _, call := range trace.Calls {
		if all.Ecosystems.RunnerOf(call.Args) != nil {
			return true
		}
	}
	return slices.ContainsFunc(files, func(file proof.ChangedFile) bool { return trace.Names(file.Path) })
}

// startsServer reports whether a check may start a dev server. Beside yours, a second one in
// the same folder would be refused, or would share its caches.
func startsServer(c proof.Check) bool {
	return c.Kind == proof.KindBrowser && (!c.BuiltIn() || strings.HasPrefix(c.Command, proof.BrowserCommand+" --serve "))
}
