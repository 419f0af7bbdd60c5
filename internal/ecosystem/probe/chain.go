package probe

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/shell"
)

// In "lint && test", one old finding would keep the tests from ever running. So
// a check that does several things is taken as a chain of links. The failure of
// a link that only examines is put aside, and the chain goes on. The check still
// fails. Package scripts and recipes are reached by standing in for their shell.

// A chain is a list of commands with && between them, in the check's command or
// in a task that it runs.
type chain struct {
	// Key tells it from any other text that the shell is given.
	Key   string
	Links []link
}

type link struct {
	Role role
	// Record is where it leaves its status, and its output, with a suffix for each.
	Record string
	// After are its steps that may check something. Those with a Command are run once it has failed.
	After   []link
	Command string

	text string
	// first and end bound its steps in the trace.
	first, end int
	// next is the command that its failure keeps from running.
	next string
}

// A role says what becomes of a link's failure.
type role int

const (
	// asWritten leaves the link alone.
	asWritten role = iota
	// apart is a linter or type checker. Its output is read by itself, and the chain goes on.
	apart
	// goesOn runs tests, and only other checks follow it.
	goesOn
	// halts ends the chain, as it would have, and that is recorded.
	halts
)

const (
	chainFolder                = "chain"
	chainsFile                 = "chains.json"
	statusSuffix, outputSuffix = ".status", ".output"
	passedSuffix               = ".passed"
)

// planChains decides what each link does, and lets tasks' shells know.
func (p *Probe) planChains() error {
	l := p.launch
	if runtime.GOOS == "windows" || len(p.work(0, len(l.Trace.Steps))) < 2 {
		return nil
	}
	p.plan(l.Trace.Sources[0])
	folder := filepath.Join(l.Folders.Home, chainFolder)
	data, err := json.Marshal(p.chains)
	if err != nil {
		return err
	}
	if err := os.Mkdir(folder, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(folder, chainsFile), data, 0o600); err != nil {
		return err
	}
	inTasks := len(p.chains) > 1 && slices.ContainsFunc(p.chains[1:], chain.matters)
	// Task runners know a POSIX shell by this name.
	standIn := filepath.Join(folder, "sh")
	if self, err := os.Executable(); !inTasks || err != nil || os.Symlink(self, standIn) != nil {
		return nil //nolint:nilerr // The tasks still run, as they are written.
	}
	for _, d := range p.known.Members {
		if d.Results.UseShell != nil {
			l.Env = d.Results.UseShell(l, standIn)
		}
	}
	return nil
}

func (c chain) matters() bool {
	return slices.ContainsFunc(c.Links, func(k link) bool { return k.Role != asWritten })
}

// plan adds the chain that a source is, if it is one, and those of the tasks whose
// failure would end it.
func (p *Probe) plan(source ecosystem.Source) {
	steps := p.launch.Trace.Steps
	// own holds the index of each of the source's own steps, and then its end.
	var own []int
	for i := source.First; i < source.End; i++ {
		if steps[i].In == source.Script {
			own = append(own, i)
		}
	}
	own = append(own, source.End)
	c := chain{Key: chainKey(filepath.FromSlash(source.Dir), source.Text)}
	var callers []int
	for _, written := range shell.Chain(source.Text) {
		script, _ := p.known.ReadShell(written.Text, "", "")
		calls := min(len(script.Calls), len(own)-1)
		k := link{text: written.Text, first: own[0], end: own[calls]}
		k.Record = filepath.Join(p.launch.Folders.Home, chainFolder, fmt.Sprint(len(p.chains), "-", len(c.Links)))
		if written.Plain && calls > 0 {
			if k.Role, k.next = p.roleOf(k); k.Role == apart {
				k.After = p.catchUps(k)
			}
			// The link's own program comes after any that its arguments run.
			if k.Role != apart || len(p.work(k.first, k.end)) > 1 {
				callers = append(callers, own[calls-1])
			}
		}
		c.Links, own = append(c.Links, k), own[calls:]
	}
	p.chains = append(p.chains, c)
	for _, task := range p.launch.Trace.Sources {
		if slices.Contains(callers, task.Caller) && !task.Optional {
			p.plan(task)
		}
	}
}

// work lists, of some steps, those that do more than start others or print.
func (p *Probe) work(first, end int) []ecosystem.Step {
	return slices.DeleteFunc(slices.Clone(p.launch.Trace.Steps[first:end]), func(s ecosystem.Step) bool {
		// `test -z "$(gofmt -l .)"` only gives a linter its status.
		asserts := s.Is("test [") && !s.Args.Has("-z")
		return !asserts && (s.IsPlumbing() || shell.Inert.Has(s.Name()))
	})
}

func (p *Probe) roleOf(k link) (r role, next string) {
	own, later := p.work(k.first, k.end), p.work(k.end, len(p.launch.Trace.Steps))
	switch {
	case len(own) == 0:
		return asWritten, ""
	case p.onlyExamines(p.launch.Trace.Steps[k.first], own):
		return apart, ""
	case len(later) == 0 && p.launch.Check.Kind.Static() && len(p.decisiveSteps(k.first, k.end)) > 1 && !slices.ContainsFunc(own, p.runsTests):
		return apart, ""
	case len(later) == 0:
		return asWritten, ""
	case !slices.ContainsFunc(own, p.runsTests):
		return halts, later[0].Name()
	}
	// The failures of two runners can be told apart only if both report them.
	reports := func(s ecosystem.Step) bool { return p.launch.Reaches(s.Call) }
	mayFollow := func(s ecosystem.Step) bool { return p.examines(s) || reports(s) && every(own, reports) }
	if every(later, mayFollow) {
		return goesOn, ""
	}
	if i := slices.IndexFunc(later, p.runsTests); i >= 0 {
		return halts, later[i].Name()
	}
	if i := slices.IndexFunc(later, mayCheck); i >= 0 {
		return halts, quoted(later[i])
	}
	return asWritten, ""
}

// onlyExamines reports whether a link is made of linters and type checkers, or
// is a task named as one, and makes nothing that tests could need.
func (p *Probe) onlyExamines(first ecosystem.Step, own []ecosystem.Step) bool {
	builds := func(s ecosystem.Step) bool {
		tool, known := p.known.ToolBehind(s.Call)
		return known && tool.Ecosystem.Diagnostics.Builds != nil && tool.Ecosystem.Diagnostics.Builds(s.Call)
	}
	if !p.launch.Check.Kind.Static() && slices.ContainsFunc(own, builds) || slices.ContainsFunc(own, p.runsTests) {
		return false
	}
	return p.examines(first) || every(own, p.examines)
}

func (p *Probe) examines(s ecosystem.Step) bool { return p.kindOf(s).Static() }

func (p *Probe) runsTests(s ecosystem.Step) bool { return p.kindOf(s) == proof.KindTest }

// kindOf is "" for a step of which nothing is known.
func (p *Probe) kindOf(s ecosystem.Step) proof.Kind {
	if tool, known := p.known.ToolBehind(s.Call); known {
		return tool.Kind
	}
	kind, _ := p.known.KindOfCall(s.Call)
	return kind
}

func every[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

// chainKey leaves out quotes, which a task runner puts around added arguments in its own way.
func chainKey(dir, text string) string {
	words := strings.Fields(strings.NewReplacer(`"`, "", `'`, "", `\`, "").Replace(text))
	return results.Resolved(dir) + "\n" + strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "--" }), " ")
}

// Command is the check's command, to be run by `sh -c`.
func (p *Probe) Command() string {
	return p.prelude() + rewritten(p.chains[:min(len(p.chains), 1)], p.launch.Dir, p.launch.Check.Command)
}

// prelude is the shell source that the ecosystems put before the check's command.
func (p *Probe) prelude() string {
	var source strings.Builder
	for _, d := range p.known.Members {
		if d.Results.Prelude == nil || runtime.GOOS == "windows" {
			continue
		}
		for _, c := range d.Results.Prelude(p.launch) {
			source.WriteString(shell.Join(c) + " || exit; ")
		}
	}
	return source.String()
}

// rewritten gives text as it is to be run in dir. Any but a planned chain stays as it is.
func rewritten(chains []chain, dir, text string) string {
	key, written := chainKey(dir, text), shell.Chain(text)
	i := slices.IndexFunc(chains, func(c chain) bool { return c.Key == key && len(c.Links) == len(written) && c.matters() })
	if i < 0 {
		return text
	}
	commands := make([]string, len(written))
	for n, k := range chains[i].Links {
		command, status := written[n].Text, shell.Quote(k.Record+statusSuffix)
		passed := shell.Quote(k.Record + passedSuffix)
		switch k.Role {
		case apart:
			command = k.runApart(command)
		case goesOn:
			command = fmt.Sprintf("{ %s && : >%s || echo $? >%s; }", command, passed, status)
		case halts:
			command = fmt.Sprintf("{ %s && : >%s || { set -- $?; echo $1 >%s; exit $1; }; }", command, passed, status)
		}
		commands[n] = command
	}
	return strings.Join(commands, " && ")
}

// runApart is shell source that keeps a command's output and status in k's record, and succeeds.
func (k link) runApart(command string) string {
	onFailure := "echo $? >" + shell.Quote(k.Record+statusSuffix)
	for _, later := range k.After {
		if later.Command != "" {
			onFailure += "; " + later.runApart(later.Command)
		}
	}
	return fmt.Sprintf("{ { %s; } >>%s 2>&1 || { %s; }; }", command, shell.Quote(k.Record+outputSuffix), onFailure)
}

// serveShell stands in for the shell of a task runner.
func serveShell() (int, error) {
	dir, err := os.Getwd()
	if err != nil {
		return 1, err
	}
	s := &results.Shim{Tool: "/bin/sh", Args: os.Args[1:], Env: os.Environ()}
	var chains []chain
	planned := results.ReadText(filepath.Join(filepath.Dir(os.Args[0]), chainsFile))
	if last := len(s.Args) - 1; last > 0 && json.Unmarshal([]byte(planned), &chains) == nil {
		s.Args[last] = rewritten(chains, dir, s.Args[last])
	}
	return s.HandOver()
}
