package cli

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	agents "loopproof/internal/agent/all"
	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
)

// A progress writes to stderr as work goes on. On a terminal, its last line
// says what is under way, and is rewritten. Elsewhere, as in CI, a line says so
// once a step has taken long, and again each time that its age doubles.
type progress struct {
	mu    sync.Mutex
	live  bool
	doing string
	since time.Time
	// patience is the age at which the step is next told of, with no terminal.
	patience time.Duration
	done     chan struct{}
	follower view.Follower
	// scripted marks the demo's builder, whose summaries are printed too.
	scripted bool
}

const longStep = 30 * time.Second

func newProgress() *progress {
	p := &progress{live: stderr.isTerminal() && os.Getenv("TERM") != "dumb", done: make(chan struct{})}
	go p.tick()
	return p
}

func (p *progress) tick() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-p.done:
			return
		case <-ticker.C:
			p.mu.Lock()
			p.draw()
			p.mu.Unlock()
		}
	}
}

func (p *progress) draw() {
	age := time.Since(p.since).Round(time.Second)
	if p.doing == "" || !p.live && age < p.patience {
		return
	}
	line := []rune(fmt.Sprintf("  %s ... %s", view.Clean(p.doing), age))
	if !p.live {
		p.patience *= 2
		fmt.Fprintln(stderr, string(line))
		return
	}
	if width := stderr.width(); width > 1 {
		line = line[:min(len(line), width-1)]
	}
	fmt.Fprint(stderr, "\r\x1b[K"+string(line))
}

// clear erases the line that says what is under way.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.live && p.doing != "" {
		fmt.Fprint(stderr, "\r\x1b[K")
	}
	p.doing = ""
}

func (p *progress) close() {
	close(p.done)
	p.clear()
}

// Doing implements engine.Watcher.
func (p *progress) Doing(what string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if what != p.doing {
		p.doing, p.since, p.patience = what, time.Now(), longStep
		p.draw()
	}
}

func (p *progress) starting(n proof.Need) { p.Doing(n.String()) }

// Planned implements engine.Watcher.
func (p *progress) Planned(s *loop.State, standing budget.Standing) {
	page := pageFor(stderr)
	page.Fields(view.PlanFields(s.Plan, p.billing(s.Plan.Builder)))
	if c := s.Plan.Critic; c != nil && c.Agent != "" && c.Agent != s.Plan.Builder.Agent {
		page.Field("billing", "for the critic: %s", p.billing(loop.Builder{Agent: c.Agent}))
	}
	if c := s.Plan.Challenger; c != nil && c.Agent != "" && c.Agent != s.Plan.Builder.Agent {
		page.Field("billing", "for the challenger: %s", p.billing(loop.Builder{Agent: c.Agent}))
	}
	page.Fields(view.AllowanceFields(standing))
	p.show(page)
}

// Recorded implements engine.Watcher.
func (p *progress) Recorded(s *loop.State, event loop.Event) {
	page := pageFor(stderr)
	if built, ok := event.(loop.Built); ok && p.scripted {
		page.Line("\nscripted agent: %q", built.Summary)
	}
	page.Progress(p.follower.Next(s, event))
	p.show(page)
}

func (p *progress) show(page *text.Page) {
	if lines := page.String(); lines != "" {
		p.clear()
		fmt.Fprint(stderr, lines)
	}
}

// billing says who pays for the builder. It names variables, never their values.
func (p *progress) billing(b loop.Builder) string {
	if cli, err := agents.Builder(b.Agent); err == nil {
		return cli.Launcher.Billing(os.Environ())
	}
	if p.scripted {
		return "nothing: no model is called"
	}
	var keys []string
	for _, name := range agents.APIKeyVariables() {
		if os.Getenv(name) != "" {
			keys = append(keys, name)
		}
	}
	if keys == nil {
		return "whatever the builder itself uses; no well-known API key is in the environment"
	}
	return "the builder inherits " + strings.Join(keys, ", ") + ", which will be billed if it uses it"
}

// Warn implements engine.Warner.
func (p *progress) Warn(remark string) {
	page := pageFor(stderr)
	page.Line("warning: %s", remark)
	p.show(page)
}
