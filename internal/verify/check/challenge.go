package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/match"
)

// mostTriedAlone bounds the challenger's files that are tried one by one, since each
// costs up to two runs of the tests.
const mostTriedAlone = 5

// TestsAdded sorts what changed between two stored trees. A change is taken if it only adds
// tests or their helpers: a new file of them, or new lines in an old one. The paths of
// all other changes are returned as dropped.
func (x *Examiner) TestsAdded(before, after *tree.Tree) (taken []tree.Entry, dropped []string, err error) {
	f, err := x.frameEveryCheck(Work{Base: before, Candidate: after})
	if err != nil {
		return nil, nil, err
	}
	for _, c := range f.changes {
		if c.holdsTests() && x.onlyAddsTests(c) {
			taken = append(taken, *c.new)
		} else {
			dropped = append(dropped, c.Path)
		}
	}
	return taken, dropped, nil
}

// holdsTests counts a check's scripts, as in a folder of shell tests, but not a tool's settings.
func (c change) holdsTests() bool {
	script := c.Role == proof.RoleConfig && all.Ecosystems.IsCode(c.Path) && !all.Ecosystems.NamedLikeConfig(c.Path)
	return !c.Protected && c.new != nil && c.new.Mode != tree.Link && (c.Role == proof.RoleTest || c.Role == proof.RoleSupport || script)
}

// onlyAddsTests is false if a line is lost, or if a file that is source and tests in one has other source.
func (x *Examiner) onlyAddsTests(c change) bool {
	sameSource := slices.Equal(strings.Fields(x.textOf(c.old)), strings.Fields(x.textOf(c.original)))
	// Expected values that gain lines are other values, and no new test.
	growsValues := c.old != nil && c.Role == proof.RoleSupport && !all.Ecosystems.IsCode(c.Path)
	return sameSource && !growsValues && x.keepsLines(c.old, c.new)
}

// keepsLines reports whether after has every line of before, in order, however they are indented.
func (x *Examiner) keepsLines(before, after *tree.Entry) bool {
	lines := func(e *tree.Entry) (kept []string) {
		for line := range strings.Lines(x.textOf(e)) {
			if line = strings.TrimSpace(line); line != "" {
				kept = append(kept, line)
			}
		}
		return kept
	}
	wanted := lines(before)
	for _, line := range lines(after) {
		if len(wanted) > 0 && line == wanted[0] {
			wanted = wanted[1:]
		}
	}
	return len(wanted) == 0
}

// textOf is "" for no file. The checkout that follows reports a file that cannot be read.
func (x *Examiner) textOf(e *tree.Entry) string {
	if e == nil {
		return ""
	}
	data, _ := x.Home.Blobs.Get(e.Sum)
	return string(data)
}

// TryChallenge runs the tests that a challenger added to a judged candidate, to make the tree
// challenged. It returns those that fail twice, or nil, and a note for files that it could not use.
func (x *Examiner) TryChallenge(ctx context.Context, base, candidate, challenged *tree.Tree) (*proof.Challenge, []string, error) {
	added, err := x.frameEveryCheck(Work{Base: candidate, Candidate: challenged})
	if err != nil {
		return nil, nil, err
	}
	var notes []string
	try := func(files []change) (*proof.Challenge, string, error) { return x.tryFiles(ctx, base, candidate, files) }
	note := func(files []change, flaw string) {
		notes = append(notes, fmt.Sprintf("the challenger's tests in %s were left out: %s", strings.Join(pathsOf(files), ", "), flaw))
	}
	helpers := match.Filter(added.changes, func(c change) bool { return c.Role == proof.RoleSupport })
	tests := match.Filter(added.changes, func(c change) bool { return c.Role != proof.RoleSupport })
	upheld, flaw, err := try(added.changes)
	if err != nil || flaw == "" || len(tests) < 2 {
		if upheld == nil && flaw != "" {
			note(added.changes, flaw)
		}
		return upheld, notes, err
	}

	// One file that does not build, or is flaky, must not hide another that found a fault.
	if len(tests) > mostTriedAlone {
		note(tests[mostTriedAlone:], fmt.Sprintf("only %d files are tried one by one", mostTriedAlone))
	}
	upheld, kept := nil, helpers
	for _, file := range tests[:min(len(tests), mostTriedAlone)] {
		more, flaw, err := try(append(slices.Clip(kept), file))
		switch {
		case err != nil:
			return nil, nil, err
		case more != nil && (upheld == nil || flaw == ""):
			upheld, kept = more, append(slices.Clip(kept), file)
		case flaw != "":
			note([]change{file}, flaw)
		}
	}
	return upheld, notes, nil
}

// tryFiles runs the candidate's checks with some of a challenger's files, as often as the judge asks.
func (x *Examiner) tryFiles(ctx context.Context, base, candidate *tree.Tree, files []change) (*proof.Challenge, string, error) {
	with, paths := overlay(candidate, files, func(c change) (*tree.Entry, bool) { return c.new, true }), pathsOf(files)
	f, err := x.frameEveryCheck(Work{Base: base, Candidate: with})
	if err != nil {
		return nil, "", err
	}
	before := f.add(candidate)
	if f.Evidence, err = x.load(ctx, f, func(proof.Evidence) bool { return true }); err != nil {
		return nil, "", err
	}
	for {
		trial := proof.TryChallenge(f.Case, before, paths)
		switch {
		case len(trial.Needs) > 0:
		case len(trial.Failing) == 0:
			return nil, trial.Flaw, nil
		default:
			return &proof.Challenge{Tree: home.IDOf(with), Paths: paths, Tests: trial.Failing}, trial.Flaw, nil
		}
		r, err := x.round(ctx, f, trial.Needs)
		if err != nil {
			return nil, "", err
		}
		r.voidIfRewritten()
		recorded, err := x.record(ctx, f, r, with)
		if err != nil {
			return nil, "", err
		}
		f.Evidence = append(f.Evidence, recorded...)
	}
}

func pathsOf(changes []change) (paths []string) {
	for _, c := range changes {
		paths = append(paths, c.Path)
	}
	slices.Sort(paths)
	return paths
}

// frameChallenges tells the judge what the candidate has made of each challenge's files.
func (x *Examiner) frameChallenges(f *frame) error {
	for _, c := range f.work.Challenges {
		since, err := x.changesSince(c, f.work.Candidate)
		if err != nil {
			return err
		}
		own := func(d change) bool { return slices.Contains(c.Paths, d.Path) }
		back := match.Filter(since, func(d change) bool {
			return own(d) && (d.Role.CheckFile() || d.new == nil) || d.Suspect() && (d.Role == proof.RoleConfig || d.Role == proof.RoleSupport)
		})
		f.Challenges = append(f.Challenges, proof.StandingChallenge{
			Challenge: c, Differing: pathsOf(back),
			AsWritten: f.add(overlay(f.work.Candidate, back, func(d change) (*tree.Entry, bool) { return d.original, true })),
			Cut:       slices.ContainsFunc(back, func(d change) bool { return own(d) && !x.keepsLines(d.original, d.new) }),
		})
	}
	return nil
}

// changesSince compares a tree with the one that a challenge was upheld on.
func (x *Examiner) changesSince(c proof.Challenge, t *tree.Tree) ([]change, error) {
	then, err := x.Home.TreeBeside(c.Tree, t)
	if err != nil {
		return nil, fmt.Errorf("cannot load the challenger's tests: %w", err)
	}
	f, err := x.frameEveryCheck(Work{Base: then, Candidate: t})
	if err != nil {
		return nil, err
	}
	return f.changes, nil
}

// RestoreChallenged follows RestoreCheckFiles, which made the tree reverted. The base lacks a
// challenger's tests, so the blamed check files go back to how the latest challenge had them.
func (x *Examiner) RestoreChallenged(challenges []proof.Challenge, v proof.Verdict, reverted proof.TreeID) (proof.TreeID, error) {
	blamed := v.PutBack()
	if len(challenges) == 0 || len(blamed) == 0 {
		return reverted, nil
	}
	t, err := x.Home.Tree(reverted)
	if err != nil {
		return "", err
	}
	since, err := x.changesSince(challenges[len(challenges)-1], t)
	if err != nil {
		return "", err
	}
	t = overlay(t, since, func(c change) (*tree.Entry, bool) {
		return c.original, slices.Contains(blamed, c.Path) && (c.Role.CheckFile() || c.new == nil)
	})
	return home.IDOf(t), x.Home.Blobs.Save(t)
}
