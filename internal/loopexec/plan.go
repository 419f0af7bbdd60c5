package loopexec

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/config"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/run/engine"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/shell"
	"loopproof/internal/verify/check"
)

// Configure makes options run the workflow in a file. A workflow always works in place.
func Configure(o *engine.Options, file string) { o.Planner, o.InPlace = planner{file}, new(true) }

// A planner plans a run from a workflow file.
type planner struct{ file string }

// read finds a relative path in the project, else in the current folder.
func (pl planner) read(project string) (File, error) {
	file := pl.file
	if inProject := filepath.Join(project, file); !filepath.IsAbs(file) && disk.Exists(inProject) {
		file = inProject
	}
	w, err := ReadFile(file)
	if err != nil {
		return w, fault.Invalid("bad_workflow", "%w", err)
	}
	return w, nil
}

// Changes implements engine.Planner.
func (pl planner) Changes(recorded loop.Plan) (string, error) {
	file, err := pl.read(recorded.Project)
	if err != nil || recorded.Workflow != nil && recorded.Workflow.Hash == file.Hash() {
		return "", err
	}
	return "workflow", nil
}

// Plan implements engine.Planner.
func (pl planner) Plan(ctx context.Context, h *home.Home, p *loop.Plan, terms check.Terms) (*tree.Rules, error) {
	file, err := pl.read(p.Project)
	if err != nil {
		return nil, err
	}
	translate(p, file)
	p.Policy.Sandbox = config.Confinement(terms.Settings, terms.Flags)
	if err := cmp.Or(fitsMode(p), hooksExist(p)); err != nil {
		return nil, err
	}
	var base *tree.Tree
	var rules *tree.Rules
	if file.Candidate == nil {
		base, rules, err = terms.Snapshot(ctx, h, p.Project)
	} else if rules, err = Rules(p.Workflow, p.Pinned); err == nil {
		base, err = h.Blobs.Snapshot(ctx, p.Project, rules)
	}
	if err != nil {
		return nil, check.Unreadable(err)
	}
	for _, name := range p.Pinned {
		if _, found := base.Lookup(name); !found {
			return nil, fault.Invalid("bad_workflow", "the workflow protects %s, which is not a file that it can watch\nName a file from the project's folder, outside the candidate's excludes.", name)
		}
	}
	p.Base, p.First = home.IDOf(base), home.IDOf(base)
	return rules, os.MkdirAll(filepath.Join(p.Project, filepath.FromSlash(p.Workflow.Root)), 0o755)
}

// translate puts a workflow file into the plan's own terms.
func translate(p *loop.Plan, file File) {
	m := file.Metering
	w := &loop.Workflow{Hash: file.Hash(), Mode: cmp.Or(loop.Mode(m.Mode), loop.Unmetered), Exec: file.Exec, Check: file.Check, Reserve: m.Reserve, Usage: m.Usage}
	p.Workflow, p.Builder = w, loop.Builder{Exec: shell.Join(file.Exec)}
	p.Policy = proof.Policy{Checks: []proof.Check{{Name: "check", Command: shell.Join(file.Check), Kind: proof.KindTest, Origin: proof.FromFlag}}}
	meter := &p.Limits.Meter
	meter.Calls, meter.Sigma, meter.Ratio = m.MaxCalls, cmp.Or(m.Sigma, 3), 0
	if m.MaxTokens > 0 {
		meter.Tokens = min(m.MaxTokens, cmp.Or(meter.Tokens, m.MaxTokens))
	}
	if c := file.Candidate; c != nil {
		w.Root, w.Include, w.Exclude, w.Baseline = c.Root, c.Include, c.Exclude, c.Baseline
		p.Pinned, p.Policy.Protect = c.Protected, c.Protected
	}
	if s := file.Score; s != nil {
		w.Score = s.Command
		p.Score = &loop.Scoring{
			Minimize: s.Direction.Minimize(), Target: &s.Target, Min: &s.Min, Max: &s.Max,
			Tolerance: s.Tolerance, MinImprovement: s.MinImprovement, Patience: s.Patience,
		}
	}
}

// fitsMode refuses strict metering without a money limit, and a limit without metering.
func fitsMode(p *loop.Plan) error {
	switch limited := p.Limits.Meter.Money > 0; {
	case p.Workflow.Mode == loop.Strict && !limited:
		return fault.Invalid("bad_workflow", "strict metering has no limit to hold the work to\nGive one with --budget-usd.")
	case p.Workflow.Mode == loop.Unmetered && limited:
		return fault.Invalid("unmetered_builder", "the workflow is unmetered, so a money limit could not be kept\n"+
			`Leave out --budget-usd, or set its metering.mode to "observed" or "strict".`)
	}
	return nil
}

// hooksExist finds a hook that could not start, before exec has spent anything.
func hooksExist(p *loop.Plan) error {
	w := p.Workflow
	for _, hook := range slices.DeleteFunc([][]string{w.Exec, w.Check, w.Score, w.Reserve, w.Usage}, func(argv []string) bool { return len(argv) == 0 }) {
		program := hook[0]
		if strings.ContainsAny(program, `/\`) && !filepath.IsAbs(program) {
			program = filepath.Join(p.Project, program)
		}
		if _, err := exec.LookPath(program); err != nil && program != "loopproof" {
			return fault.Invalid("bad_workflow", "a hook of the workflow cannot run: %w\nInstall it, or correct the workflow. A relative path starts at %s.", err, p.Project)
		}
	}
	return nil
}
