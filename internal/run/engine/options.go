package engine

import (
	"cmp"
	"crypto/rand"
	"os/exec"
	"regexp"
	"strings"
	"time"

	agents "loopproof/internal/agent/all"
	"loopproof/internal/config"
	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/sys/fault"
)

// Options are what the owner asked for. A nil or empty one is left to the
// settings, and then to the default. As JSON, they are what a job asks of a
// worker, which has paths of its own.
type Options struct {
	Project string `json:"-"`
	RunID   string `json:"-"`
	Task    string `json:"task,omitempty"`
	// TaskFile is the file that Task was read from, as a slash path from the project if it lies
	// there. With checkboxes, it is a plan.
	TaskFile string       `json:"task_file,omitempty"`
	Notify   string       `json:"notify,omitempty"`
	Scope    string       `json:"scope,omitempty"`
	Builder  loop.Builder `json:"builder,omitzero"`
	Flags    config.Flags `json:"policy,omitzero"`
	// Holdout is an absolute path.
	Holdout string `json:"-"`
	// From names a run whose candidate the first attempt starts from.
	From    string     `json:"from,omitempty"`
	InPlace *bool      `json:"-"`
	Lists   loop.Lists `json:"lists,omitzero"`
	// Challenge asks for a challenger or for none, whatever the settings name.
	Challenge *bool `json:"challenge,omitempty"`
	// ProjectNamed says that the user named Project, which was not just found
	// from the current folder. Only then does a local run resume in a moved project.
	ProjectNamed bool `json:"-"`
	// Planner is nil to plan from the settings. Drivers holds, by name, those
	// that a plan may need beside the built-in one.
	Planner Planner           `json:"-"`
	Drivers map[string]Driver `json:"-"`

	MaxIterations  *int           `json:"max_iterations,omitempty"`
	NoProgress     *int           `json:"no_progress_k,omitempty"`
	Retries        *int           `json:"retries,omitempty"`
	MaxTokens      *int           `json:"max_tokens,omitempty"`
	Money          *budget.Money  `json:"max_microusd,omitempty"`
	Timeout        *time.Duration `json:"timeout_ns,omitempty"`
	CommandTimeout *time.Duration `json:"command_timeout_ns,omitempty"`
	Grace          *time.Duration `json:"terminate_grace_ns,omitempty"`
}

func (o Options) inPlace() bool { return config.On(o.InPlace, false) }

// Limits are the options' own, else the settings', else the defaults.
func (o Options) Limits(s config.Settings) loop.Limits {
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
		Retries:        *cmp.Or(o.Retries, &l.Retries),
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
		return b, installed(b.Agent)
	}
	for _, b.Agent = range agents.Launchable().Names() {
		if installed(b.Agent) == nil {
			return b, nil
		}
	}
	b.Agent = ""
	return b, fault.Invalid("no_builder", "no agent was found on PATH (looked for %s)\nInstall one, or give any command as the builder with --exec.",
		strings.Join(agents.Launchable().Names(), ", "))
}

// agentArgs are the settings' arguments, unless those were written for another agent.
func agentArgs(name string, s config.Settings) ([]string, error) {
	cli, err := agents.Builder(name)
	if err != nil || cmp.Or(s.Agent, name) != name {
		return nil, nil //nolint:nilerr // A builder that is a command names no agent.
	}
	for _, arg := range s.AgentArgs {
		if flag, _, _ := strings.Cut(arg, "="); cli.Launcher.Reserved.Has(flag) {
			return nil, fault.Invalid("no_builder", "agent_args has %s, with which loopproof would lose track of %s's work or its cost\nRemove it from %s.", flag, cli.Title, proof.PolicyFile)
		}
	}
	return s.AgentArgs, nil
}

// installed refuses an agent that could not be launched. A builder or critic
// that is a command names none.
func installed(name string) error {
	if name == "" {
		return nil
	}
	a, err := agents.Builder(name)
	if err != nil {
		return fault.Invalid("no_builder", "the agent %w, or --exec", err)
	}
	if _, err := exec.LookPath(a.Program); err != nil && a.Program != "" {
		return fault.Invalid("no_builder", "the agent %s is not on PATH\n%s", name, a.Launcher.InstallHint)
	}
	return nil
}

// ValidName reports whether a run or a scope may be called this.
func ValidName(name string) bool {
	return len(name) <= 100 && regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9._-]*$`).MatchString(name)
}

// NewRunID makes an id that sorts by time.
func NewRunID() string {
	return time.Now().Format("20060102-150405-") + strings.ToLower(rand.Text()[:4])
}
