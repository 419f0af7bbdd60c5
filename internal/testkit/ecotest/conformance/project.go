package conformance

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/ecosystem/probe"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/projecttest"
	"loopproof/internal/verify/check"
)

// A project is a sample in one folder, where build output piles up as it does for a person.
type project struct {
	Sample
	dir      string
	holds    ecotest.Files
	base     *tree.Tree
	examiner *check.Examiner
}

func newProject(t *testing.T, s Sample, checks []proof.Check) *project {
	t.Helper()
	folder := projecttest.New(t, nil)
	p := &project{Sample: s, dir: ecotest.OnDisk(t, folder.Dir, s.Files), holds: s.Files}
	if s.Install != nil {
		s.Install(t, p.dir)
	}
	setup := check.Setup{Home: folder.Home, Project: p.dir, Env: s.Env, Evidence: journal.Checkout{Events: folder.Home.Events, Project: p.dir}}
	var err error
	p.base, setup.Ignore, err = check.Terms{}.Snapshot(t.Context(), folder.Home, p.dir)
	ecotest.Must(t, err)
	setup.Policy, err = check.Terms{}.Policy(t.Context(), folder.Home, p.dir, p.base)
	ecotest.Must(t, err)
	setup.Policy.Checks, setup.Policy.Open = checks[:1], nil
	p.examiner = check.New(setup, proof.ChangeRules(), check.InCheckout{})
	return p
}

// become writes only the files that differ, as an editor would.
func (p *project) become(t *testing.T, files ecotest.Files) *tree.Tree {
	t.Helper()
	for name := range p.holds {
		if _, stays := files[name]; !stays {
			ecotest.Must(t, os.Remove(filepath.Join(p.dir, name)))
		}
	}
	for name, text := range files {
		if p.holds[name] != text {
			ecotest.Files{name: text}.Write(t, p.dir)
		}
	}
	p.holds = files
	return p.snapshot(t)
}

// snapshot fails if the tools left a file that would count as a change.
func (p *project) snapshot(t *testing.T) *tree.Tree {
	t.Helper()
	present, err := p.examiner.Home.Blobs.Snapshot(t.Context(), p.dir, p.examiner.Ignore)
	ecotest.Must(t, err)
	for _, name := range present.Paths() {
		_, own := p.holds[name]
		if _, installed := p.base.Lookup(name); !own && !installed && !all.Ecosystems.ToolsLeave(name) {
			t.Errorf("the tools left %s", name)
		}
	}
	return present
}

// A judged change has its verdict, and the result of its own tests.
type judged struct {
	proof.Verdict
	own ecotest.Observed
}

// judge makes the edits to the sample, and judges them as `verify` does.
func (p *project) judge(t *testing.T, edits ...Edit) judged {
	t.Helper()
	files := p.Files
	for _, e := range edits {
		files = e.applyTo(t, files)
	}
	v, err := p.examiner.Prove(t.Context(), check.Work{Base: p.base, Candidate: p.become(t, files)})
	ecotest.Must(t, err)
	t.Cleanup(func() {
		if !t.Failed() {
			return
		}
		t.Logf("%s, gaps %+v, notes %q, changes %+v, functions %+v", v.Status, v.Gaps, v.Notes, v.Changes, v.Strength.Functions)
		for _, e := range v.Evidence {
			t.Logf("%s: %s, %+v, output:\n%s", e.Purpose, e.Outcome, e.Result.Report, e.Result.Tail)
		}
	})
	p.snapshot(t)
	i := slices.IndexFunc(v.Evidence, func(e proof.JudgedEvidence) bool { return e.ID == v.Checks[0].Evidence })
	if i < 0 {
		t.Fatal("the tests did not run")
	}
	return judged{v, ecotest.Observed{Result: v.Evidence[i].Result}}
}

func (j judged) wantGaps(t *testing.T, want ...proof.Code) {
	t.Helper()
	var got []proof.Code
	for _, g := range j.Gaps {
		got = append(got, g.Code)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the gaps %v, want %v", got, want)
	}
}

// observe runs the tests once on these files. It serves where they must fail, since the judge would then run the base again.
func (p *project) observe(t *testing.T, files ecotest.Files, only proof.Selection) ecotest.Observed {
	t.Helper()
	p.become(t, files)
	setup := probe.Setup{Check: p.examiner.Policy.Checks[0], Only: only, Root: p.dir, Project: p.dir, Cache: p.examiner.Home.CacheDir()}
	for name, value := range p.Env {
		setup.Env = append(setup.Env, name+"="+value)
	}
	got := ecotest.Observe(t, setup)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("exit %d, report %+v, output:\n%s", got.Exit, got.Report, got.Output)
		}
	})
	return got
}
