package proof

import (
	"fmt"
	"slices"

	"loopproof/internal/sys/match"
)

// This file judges what the built-in browser check saw: the visits that criteria
// describe, and whether a page loaded the changed files.

// visitRef begins the citation that stands for a criterion's own visit.
const visitRef = "visit:"

func (e *Evidence) browsed() Browsed {
	if !e.conclusive() || e.Result.Browsed == nil {
		return Browsed{}
	}
	return *e.Result.Browsed
}

func (e *Evidence) played(id string) *Played {
	all := e.browsed().Played
	if i := slices.IndexFunc(all, func(p Played) bool { return p.Visit == id }); i >= 0 {
		return &all[i]
	}
	return nil
}

// visitsPlayed counts the visits that went through.
func (e *Evidence) visitsPlayed() int {
	return len(match.Filter(e.browsed().Played, func(p Played) bool { return p.Fault == "" }))
}

// resolveVisit holds if the visit goes through on any of the project's sites.
func (j *judge) resolveVisit(id string) citation {
	cite := citation{fault: "there are no pages to visit, since no dev server or index.html was found, or proof.browser in " + PolicyFile + " is false"}
	for _, t := range j.trials {
		if !t.BuiltIn() {
			continue
		}
		switch played := t.now.played(id); {
		case t.now == nil:
			return citation{pending: true}
		case played == nil:
			// The check's own gap says why, unless the agent has waived it.
			cite = citation{fault: fmt.Sprintf("its visit was not played, since the check %q gave no result", t.Name)}
			if cite.pending = slices.ContainsFunc(j.v.Gaps, func(g Gap) bool { return g.Check == t.Name }); cite.pending {
				cite.fault = ""
			}
		case played.Fault != "":
			cite = citation{fault: played.Fault, output: played.Output}
		default:
			before := t.base.played(id)
			return citation{evidence: []string{t.now.ID}, failsOnBase: t.extra && !j.Baseless || before != nil && before.Fault != "" && !t.unfair()}
		}
	}
	return cite
}

// hasVisits reports whether a criterion that stands has a visit.
func (j *judge) hasVisits() bool {
	return slices.ContainsFunc(j.Claims.Criteria, func(c Criterion) bool { return c.Visit != nil && !c.Withdrawn })
}

// loadedBy finds the check whose page loaded a file, and that page's screenshot.
func (j *judge) loadedBy(f UIFile) (t *trial, screenshot string) {
	for _, t := range j.trials {
		for _, p := range append([]string{f.Path}, f.Within...) {
			if screenshot, loaded := t.now.browsed().Loaded[p]; loaded {
				return t, screenshot
			}
		}
	}
	return nil, ""
}

func (j *judge) unloaded() (paths []string) {
	for _, f := range j.UI {
		if t, _ := j.loadedBy(f); t == nil {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

// looksShown reports whether the change is only style and markup, all of which a page loaded.
func (j *judge) looksShown() bool {
	verifiable := slices.ContainsFunc(j.Claims.Criteria, func(c Criterion) bool { return c.Unverifiable == "" && !c.Withdrawn })
	return j.OnlyLooks && verifiable && len(j.UI) > 0 && len(j.unloaded()) == 0
}

// pageAdvice is the way to show a change to the user interface, or "" for any other change.
func (j *judge) pageAdvice() string {
	switch {
	case len(j.UI) == 0 || !j.sawPages():
		return ""
	case j.OnlyLooks:
		return "No page loaded " + list(j.unloaded()) + ". Name one that does: `loopproof claim TEXT --visit PATH`, with any `--click TEXT` that it takes"
	}
	return "Cite a test that fails without the change, or have it played in the browser: `loopproof claim TEXT --visit PATH --click TEXT --fill LABEL=VALUE --expect TEXT`"
}

func (j *judge) sawPages() bool {
	return slices.ContainsFunc(j.trials, func(t *trial) bool { return t.BuiltIn() && t.now.conclusive() })
}

// pageSigns names the changed parts of pages at which no browser looked. A project's own
// end-to-end tests do not say what they load.
func (j *judge) pageSigns() (signs []Sign) {
	browsers := slices.DeleteFunc(slices.Clone(j.trials), func(t *trial) bool { return t.Kind != KindBrowser })
	switch paths := j.unloaded(); {
	case len(paths) == 0:
	case len(browsers) == 0:
		signs = append(signs, Sign{Kind: NoBrowserCheck, Path: paths[0], Message: list(paths) + " changed, and there is no browser check (proof.browser in " + PolicyFile + ")"})
	case j.sawPages() && !slices.ContainsFunc(browsers, func(t *trial) bool { return !t.BuiltIn() }):
		for _, p := range paths {
			signs = append(signs, Sign{Kind: NeverLoaded, Path: p, Message: "no page loaded " + p})
		}
	}
	return signs
}

// pickScreenshot chooses the picture that best shows the change: that of a visit, a
// failed one first, or else of a page that loaded a changed file.
func (j *judge) pickScreenshot() *Screenshot {
	var chosen *Screenshot
	choose := func(t *trial, name string) {
		if i := slices.IndexFunc(t.now.Files, func(f File) bool { return f.Name == name }); i >= 0 && chosen == nil {
			chosen = &Screenshot{t.now.ID, t.now.Files[i]}
		}
	}
	for _, status := range []Status{Unproven, Proven} {
		for _, c := range j.v.Criteria {
			for _, t := range j.trials {
				if c.Visit == nil || c.Status != string(status) {
					continue
				}
				if played := t.now.played(c.Visit.ID()); played != nil && (played.Fault == "") == (status == Proven) {
					choose(t, played.Screenshot)
				}
			}
		}
	}
	for _, f := range j.UI {
		if t, name := j.loadedBy(f); t != nil {
			choose(t, name)
		}
	}
	return chosen
}

// visitHint ends the request for criteria, where a page has changed.
func (j *judge) visitHint() string {
	if len(j.UI) == 0 || !j.sawPages() {
		return ""
	}
	return ", or `loopproof claim TEXT --visit PATH --click TEXT --expect TEXT`"
}
