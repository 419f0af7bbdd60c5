// Package results learns what a check's command showed, without changing the
// command: per-test results, lint and type findings, or the reason why it
// could not run.
//
// A Probe reaches runners through the environment alone, so it works behind
// make, shell scripts and package scripts. Each runner that it reaches writes
// a record, and takes the probe out of the environment that its tests see.
package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
)

// Setup describes one run of one check.
type Setup struct {
	Check proof.Check
	// Root is the absolute folder that holds the tree being checked. The
	// command runs in Check.Dir under it.
	Root string
	// Project is the user's own checkout. It differs from Root in a copy.
	Project string
	// Temp is an empty private folder outside Root, which the caller removes
	// after Finish.
	Temp string
	// Cache is a folder that persists between checks. It may be empty.
	Cache string
	// Out is the fresh folder named by $LOOPPROOF_OUT. It may be empty.
	Out string
	Env []string
}

// A Probe watches one run of a command. It is not safe for concurrent use.
type Probe struct {
	setup  Setup
	site   site
	plan   *plan
	env    environ
	output *spool
	// oldReports are the JUnit files that were there before the run.
	oldReports map[string]fs.FileInfo
}

// Prepare sets a probe up in s.Temp. It writes nothing under s.Root.
func Prepare(s Setup) (*Probe, error) {
	if !filepath.IsAbs(s.Root) || !filepath.IsAbs(s.Temp) {
		return nil, fmt.Errorf("prepare the check %q: the root %q and the temporary folder %q must be absolute", s.Check.Name, s.Root, s.Temp)
	}
	p := &Probe{setup: s, site: newSite(s), env: environ(s.Env).withoutProbes()}
	p.env = Redirect(p.env, s.Project, s.Root)
	p.plan = readPlan(s.Check.Command, p.dir(), p.env)
	if err := p.install(); err != nil {
		return nil, fmt.Errorf("prepare the check %q: %w", s.Check.Name, err)
	}
	return p, nil
}

func (p *Probe) install() error {
	if err := os.MkdirAll(p.site.records(), 0o700); err != nil {
		return err
	}
	described, err := json.Marshal(p.site)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(p.site.Home, siteFile), described, 0o600); err != nil {
		return err
	}
	p.neutralise()
	p.oldReports = p.junitFiles()
	if err := errors.Join(p.installHooks(), p.installShims()); err != nil {
		return err
	}
	p.env = p.env.with("GOFLAGS", p.goFlags())
	p.output, err = newSpool(filepath.Join(p.site.Home, "output"))
	return err
}

// dir is where the command runs.
func (p *Probe) dir() string {
	return filepath.Join(p.setup.Root, filepath.FromSlash(p.setup.Check.Dir))
}

// Env is the environment in which to run `sh -c Check.Command`, with no
// terminal.
func (p *Probe) Env() []string { return p.env }

// Write takes the command's merged output as it streams. It never fails, and
// its memory does not grow: output that cannot be kept shows as Overflow.
func (p *Probe) Write(b []byte) (int, error) {
	p.output.add(b)
	return len(b), nil
}

// Finish gives the result, once the command and its children have ended. Tail
// is the end of its output. Written lists the report files under Root that
// this run wrote, as slash paths; they are not edits.
func (p *Probe) Finish(exit int, tail string) (r proof.Result, written []string) {
	p.output.close()
	r = proof.Result{Exit: exit, Tail: p.site.scrub(tail)}
	if own, ok := p.browserResult(exit, r.Tail); ok {
		return own, nil
	}
	r.Report, written = p.report(exit)
	if r.Trouble = p.trouble(exit, r.Tail, r.Report); r.Trouble != nil {
		if r.Report.Count().Executed() == 0 {
			r.Report = nil
		}
		return r, written
	}
	r.Findings, r.Overflow = p.findings(exit, r.Report)
	if exit == 0 {
		r.Findings = append(r.Findings, p.idleTypecheck()...)
	} else {
		p.lines(func(line string) { r.MissingModule = r.MissingModule || namesAbsentModule(line) })
	}
	return r, written
}

// report merges what every runner said. It is nil when none that we can read
// took part.
func (p *Probe) report(exit int) (*proof.Report, []string) {
	runs := p.ownRuns(readRecords(p.site.records()))
	junit, written := p.junitRuns(runs)
	if len(junit) == 0 {
		runs = append(runs, p.textRuns(runs)...)
	}
	report := merge(slices.Concat(runs, junit, p.missingRuns(runs, exit)), p.site, exit)
	if report == nil {
		if why := p.hollow(); why != "" && exit == 0 {
			report = &proof.Report{Runner: "package script", Incomplete: why}
		}
		return report, written
	}
	// `go test -run '^$'` is a fair way to check types.
	if p.setup.Check.Kind.Static() && len(report.Tests)+len(report.Broken) == 0 {
		return nil, written
	}
	return report, written
}

// ownRuns drops the runs outside the tree that the command does not name. They
// are the fixtures of a runner that we cannot read.
func (p *Probe) ownRuns(runs []*run) []*run {
	var own []*run
	for _, r := range runs {
		_, inside := p.site.rel(r.dir)
		if !inside && p.site.inProject(r.dir) {
			r.doubt(r.runner + " ran in the original project, not in the copy being checked; make the command's paths relative")
		} else if !inside && r.dir != "" && !p.plan.names(r.runner) {
			continue
		}
		own = append(own, r)
	}
	return own
}

// missingRuns stands in for each runner that the command plainly starts and
// that left no record.
func (p *Probe) missingRuns(runs []*run, exit int) []*run {
	seen := map[string]bool{}
	for _, r := range runs {
		seen[r.runner] = true
	}
	var missing []*run
	for _, runner := range p.expected() {
		if seen[runner] {
			continue
		}
		seen[runner] = true
		why := "the command runs " + runner + ", but no report came from it: it was replaced or never started"
		if exit != 0 {
			why = "the command failed before " + runner + " reported"
		}
		missing = append(missing, &run{runner: runner, ended: true, doubts: []string{why}})
	}
	return missing
}

// lines visits the kept output, a cleaned line at a time.
func (p *Probe) lines(visit func(string)) {
	p.output.each(func(line string) { visit(strings.TrimRight(p.site.scrub(line), " \t")) })
}

// browserResult reads the built-in browser check's own account. An account
// that disagrees with the exit status is not the check's last word.
func (p *Probe) browserResult(exit int, tail string) (r proof.Result, ok bool) {
	if !p.setup.Check.BuiltIn() || p.setup.Out == "" {
		return r, false
	}
	err := json.Unmarshal([]byte(readText(filepath.Join(p.setup.Out, proof.BrowserResultFile))), &r)
	r.Tail = tail
	return r, err == nil && r.Exit == exit
}
