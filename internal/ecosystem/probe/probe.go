// Package probe learns what a check's command showed: per-test results, lint
// and type findings, or the reason why it could not run.
//
// A Probe reaches runners through the environment alone, so it works behind
// shell scripts and tasks. Each runner that it reaches writes a record, and
// takes the probe out of the environment that its tests see.
package probe

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
)

// Setup describes one run of one check.
type Setup struct {
	Check proof.Check
	// Only, if set, narrows the runners that can be narrowed. The command stays as it is.
	Only proof.Selection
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
	// RootCache is like Cache, but serves only this Root.
	RootCache string
	// Out is the fresh folder named by $LOOPPROOF_OUT. It may be empty.
	Out string
	Env []string
	// ProjectVariables are passed on to Redirect.
	ProjectVariables []string
}

// A Probe watches one run of a command. It is not safe for concurrent use.
type Probe struct {
	known  *ecosystem.Registry
	launch *ecosystem.Launch
	// out is the Setup's Out.
	out    string
	output *spool
	// oldReports are the JUnit files that were there before the run.
	oldReports map[string]fs.FileInfo
	// chains are empty if the command does one thing. Otherwise its own comes first.
	chains []chain
}

// Prepare sets a probe up in s.Temp. It writes nothing under s.Root.
func Prepare(known *ecosystem.Registry, s Setup) (*Probe, error) {
	if !filepath.IsAbs(s.Root) || !filepath.IsAbs(s.Temp) {
		return nil, fmt.Errorf("prepare the check %q: the root %q and the temporary folder %q must be absolute", s.Check.Name, s.Root, s.Temp)
	}
	l := &ecosystem.Launch{
		Check: s.Check, Root: s.Root, Project: s.Project, Dir: filepath.Join(s.Root, filepath.FromSlash(s.Check.Dir)), Cache: s.Cache, RootCache: s.RootCache,
		Folders: foldersOf(known, s.Env, s.Project, s.Root),
	}
	l.Folders.Home, l.Folders.Carriers = filepath.Join(s.Temp, results.HomeName), carriers(known)
	l.Inherited = Redirect(known, results.Env(s.Env).Without(l.Folders.Carriers...), s.Project, s.Root, s.ProjectVariables...)
	l.Trace = known.FollowOnDisk(s.Check.Command, l.Dir, l.Inherited.Get)
	p := &Probe{known: known, launch: l, out: s.Out}
	if err := p.install(s.Only); err != nil {
		return nil, fmt.Errorf("prepare the check %q: %w", s.Check.Name, err)
	}
	return p, nil
}

func (p *Probe) install(only proof.Selection) (err error) {
	l := p.launch
	if err := os.MkdirAll(l.Folders.Records(), 0o700); err != nil {
		return err
	}
	l.Env = neutral(p.known, l.Inherited)
	if err := errors.Join(l.Folders.Save(), l.Folders.SaveOnly(only), p.installHooks(), p.installShims()); err != nil {
		return err
	}
	for _, d := range p.known.Members {
		if d.Results.Prepare != nil {
			l.Env = d.Results.Prepare(l)
		}
	}
	if err := p.planChains(); err != nil {
		return err
	}
	p.oldReports = p.junitFiles()
	p.output, err = newSpool(filepath.Join(l.Folders.Home, "output"))
	return err
}

// Env is the environment in which to run the Command, with no terminal.
func (p *Probe) Env() []string { return p.launch.Env }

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
	r = proof.Result{Exit: exit, Tail: p.launch.Folders.Scrub(tail)}
	if own, ok := p.browserResult(exit, r.Tail); ok {
		return own, nil
	}
	r.Exit = p.statusOfTests(exit)
	runs := append(p.ownRuns(results.ReadRecords(p.launch.Folders.Records())), p.collectedRuns()...)
	r.Unread = p.launch.Folders.Scrub(results.Unread(runs))
	r.Report, written = p.report(runs, r.Exit)
	rest := p.rest()
	if rest.explain(&r); r.Stopped == "" && !explains(r.Report) {
		r.Stopped = rest.hiddenLinter(&r)
	}
	p.addLinks(&r)
	if r.Trouble == nil && r.Stopped == "" && explains(r.Report) && r.Report.Incomplete == "" {
		r.Stopped = p.launch.Folders.Scrub(p.unreached(runs, exit))
	}
	return r, written
}

// explain completes a result that has its exit status, its tail and its report.
func (p *Probe) explain(r *proof.Result) {
	if r.Trouble = p.trouble(r.Exit, r.Tail, r.Report); r.Trouble == nil {
		r.Trouble, r.Stopped = p.shortfall(r.Exit, r.Report)
	}
	if r.Trouble != nil {
		p.blameToolchain(r.Trouble)
		if r.Report.Count().Executed() == 0 {
			r.Report = nil
		}
		return
	}
	r.Findings, r.Overflow = p.findings(r.Exit, r.Report)
	p.markUnread(r.Findings)
	r.Stopped = cmp.Or(p.endedAtLinter(r), r.Stopped)
	r.MissingModule = r.Exit != 0 && p.missesModule()
}

// report merges what every runner said. It is nil when none that we can read
// took part.
func (p *Probe) report(runs []*results.Run, exit int) (*proof.Report, []string) {
	junit, written := p.junitRuns(runs)
	if len(junit) == 0 {
		runs = append(runs, p.textRuns(runs)...)
	}
	report := results.Merge(slices.Concat(runs, junit, p.missingRuns(runs, exit)), p.launch.Folders, exit)
	if report == nil {
		return p.emptyRun(exit), written
	}
	// Compiling the tests and running none is a fair way to check types.
	if !p.launch.Check.Kind.RunsTests() && len(report.Tests)+len(report.Broken) == 0 {
		return nil, written
	}
	return report, written
}

// emptyRun is the report of a command that succeeded and cannot have run a test, or nil.
func (p *Probe) emptyRun(exit int) *proof.Report {
	for _, d := range p.known.Members {
		if exit != 0 || d.Results.EmptyRun == nil {
			continue
		}
		if report := d.Results.EmptyRun(p.launch); report != nil {
			return report
		}
	}
	return nil
}

// lines visits the kept output, a cleaned line at a time.
func (p *Probe) lines(visit func(string)) {
	p.output.each(func(line string) { visit(strings.TrimRight(p.launch.Folders.Scrub(line), " \t")) })
}

// browserResult reads the built-in browser check's own account. An account
// that disagrees with the exit status is not the check's last word.
func (p *Probe) browserResult(exit int, tail string) (r proof.Result, ok bool) {
	if !p.launch.Check.BuiltIn() || p.out == "" {
		return r, false
	}
	err := json.Unmarshal([]byte(results.ReadText(filepath.Join(p.out, proof.BrowserResultFile))), &r)
	r.Tail = tail
	return r, err == nil && r.Exit == exit
}
