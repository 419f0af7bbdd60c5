package engine

import (
	"cmp"
	"crypto/rand"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"loopproof/internal/agent"
	"loopproof/internal/budget"
	"loopproof/internal/config"
	"loopproof/internal/fault"
	"loopproof/internal/home"
	"loopproof/internal/loop"
)

// Options are what the owner asked for. A nil or empty one is left to the
// settings, and then to the default.
type Options struct {
	Project string
	RunID   string
	Task    string
	Scope   string
	Builder loop.Builder
	Flags   config.Flags
	// Holdout is an absolute path.
	Holdout string
	// From names a run whose candidate the first attempt starts from.
	From    string
	InPlace bool
	// Workflow is the path of a LoopExec workflow, which works in place.
	Workflow string
	Lists    loop.Lists

	MaxIterations, NoProgress, MaxTokens *int
	Money                                *budget.Money
	Timeout, CommandTimeout, Grace       *time.Duration
}

func (o Options) limits(s config.Settings) loop.Limits {
	defaults := loop.DefaultLimits()
	if s.CostSigma != nil {
		defaults.Meter.Sigma, defaults.Meter.Ratio = *s.CostSigma, 0
	}
	return o.overLimits(Options{
		Money: (*budget.Money)(s.Money), MaxTokens: s.MaxTokens,
		MaxIterations: s.MaxIterations, NoProgress: s.NoProgressK, Timeout: (*time.Duration)(s.Timeout),
		CommandTimeout: (*time.Duration)(s.CommandTimeout), Grace: (*time.Duration)(s.TerminateGrace),
	}.overLimits(defaults))
}

func (o Options) overLimits(l loop.Limits) loop.Limits {
	l.Meter.Money = *cmp.Or(o.Money, &l.Meter.Money)
	if o.MaxTokens != nil {
		l.Meter.Tokens = int64(*o.MaxTokens)
	}
	return loop.Limits{
		Meter:          l.Meter,
		MaxIterations:  *cmp.Or(o.MaxIterations, &l.MaxIterations),
		NoProgress:     *cmp.Or(o.NoProgress, &l.NoProgress),
		Timeout:        *cmp.Or(o.Timeout, &l.Timeout),
		CommandTimeout: *cmp.Or(o.CommandTimeout, &l.CommandTimeout),
		Grace:          *cmp.Or(o.Grace, &l.Grace),
		FixedDeadline:  l.FixedDeadline || o.Timeout != nil,
	}
}

// builder picks the flags' builder, else the settings', else the agent on PATH.
func (o Options) builder(s config.Settings) (loop.Builder, error) {
	b := o.Builder
	if b.Exec != "" {
		return b, nil
	}
	if b.Agent == "" || b.Agent == s.Agent || s.Agent == "" {
		b.Agent, b.Model = cmp.Or(b.Agent, s.Agent), cmp.Or(b.Model, s.Model)
	}
	if b.Agent != "" {
		return b, installed(b)
	}
	for _, b.Agent = range agent.Names() {
		if installed(b) == nil {
			return b, nil
		}
	}
	b.Agent = ""
	return b, fault.Invalid("no_builder", "no agent was found on PATH (looked for %s)\nInstall one, or give any command as the builder with --exec.",
		strings.Join(agent.Names(), ", "))
}

func installed(b loop.Builder) error {
	if b.Exec != "" {
		return nil
	}
	a, known := agent.Lookup(b.Agent)
	if !known {
		return fault.Invalid("no_builder", "there is no agent %q\nChoose one of %s, or use --exec.", b.Agent, strings.Join(agent.Names(), ", "))
	}
	if _, err := exec.LookPath(b.Agent); err != nil {
		return fault.Invalid("no_builder", "the agent %s is not on PATH\n%s", b.Agent, a.InstallHint())
	}
	return nil
}

var (
	validName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9._-]{0,99}$`)
	notInName = regexp.MustCompile(`[^A-Za-z0-9_]+`)
)

// ValidName reports whether a run or a scope may be called this.
func ValidName(name string) bool { return validName.MatchString(name) }

func newRunID() string {
	return time.Now().Format("20060102-150405-") + strings.ToLower(rand.Text()[:4])
}

// DefaultScope is the scope of a project that names none.
func DefaultScope(project string) string {
	name := strings.Trim(notInName.ReplaceAllString(filepath.Base(project), "-"), "-")
	return cmp.Or(name[:min(len(name), 40)], "project") + "-" + home.ProjectKey(project)[:8]
}
