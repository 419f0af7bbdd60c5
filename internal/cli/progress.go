package cli

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"loopproof/internal/agent"
	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/report"
)

// A progress writes to stderr as work goes on. On a terminal, its last line
// says what is under way, and is rewritten.
type progress struct {
	mu    sync.Mutex
	live  bool
	doing string
	since time.Time
	done  chan struct{}
	// shown counts the lines so far, of the base and then of the attempts.
	shown int
	// scripted marks the demo's builder, whose words are part of the show.
	scripted bool
}

func newProgress() *progress {
	p := &progress{live: isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb", done: make(chan struct{})}
	if p.live {
		go p.tick()
	}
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
	if !p.live || p.doing == "" {
		return
	}
	line := []rune(fmt.Sprintf("  %s ... %s", report.Clean(p.doing), time.Since(p.since).Round(time.Second)))
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 1 {
		line = line[:min(len(line), width-1)]
	}
	fmt.Fprint(os.Stderr, "\r\x1b[K"+string(line))
}

// clear takes the last line away.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.live && p.doing != "" {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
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
		p.doing, p.since = what, time.Now()
		p.draw()
	}
}

func (p *progress) starting(n proof.Need) { p.Doing(n.String()) }

// Planned implements engine.Watcher.
func (p *progress) Planned(s *loop.State, standing budget.Standing) {
	page := pageFor(os.Stderr)
	page.Plan(s.Plan, p.billing(s.Plan.Builder))
	if c := s.Plan.Critic; c != nil && c.Agent != "" && c.Agent != s.Plan.Builder.Agent {
		page.Field("billing", "for the critic: %s", p.billing(loop.Builder{Agent: c.Agent}))
	}
	page.Allowance(standing)
	p.show(page)
}

// Recorded implements engine.Watcher.
func (p *progress) Recorded(s *loop.State, event loop.Event) {
	page := pageFor(os.Stderr)
	switch e := event.(type) {
	case loop.Resumed:
		page.Line("\nresuming after %s", proof.Plural(len(s.Attempts), "attempt"))
	case loop.Calibrated:
		page.Calibration(e)
	case loop.Built:
		if p.scripted {
			page.Line("\nscripted agent: %q", e.Summary)
		}
		if e.Failure != "" {
			page.Attempt(s, *s.Last())
		}
	case loop.Baselined, loop.Judged, loop.Listed, loop.Captured, loop.Scored, loop.PhaseHalted:
		p.conclude(page, s)
	}
	p.show(page)
}

// conclude gives the base or the attempt its line, once its phases have ended.
func (p *progress) conclude(page *report.Page, s *loop.State) {
	last, barred := s.Last(), s.PendingHalt != nil
	switch {
	case p.shown > len(s.Attempts) || s.Baseline == nil:
		return
	case last == nil && (barred || !s.BaseAwaitsScore()):
		page.Baseline(s)
	case last != nil && last.Verdict != nil && (barred || s.Complete(last)):
		page.Attempt(s, *last)
	default:
		return
	}
	p.shown = len(s.Attempts) + 1
}

func (p *progress) show(page *report.Page) {
	if text := page.String(); text != "" {
		p.clear()
		fmt.Fprint(os.Stderr, text)
	}
}

// billing says who pays for the builder. It names variables, never their values.
func (p *progress) billing(b loop.Builder) string {
	if cli, known := agent.Lookup(b.Agent); known {
		return cli.Billing(os.Environ())
	}
	if p.scripted {
		return "nothing: no model is called"
	}
	var keys []string
	for _, name := range []string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"} {
		if os.Getenv(name) != "" {
			keys = append(keys, name)
		}
	}
	if keys == nil {
		return "whatever the builder itself uses; no well-known API key is in the environment"
	}
	return "the builder inherits " + strings.Join(keys, ", ") + ", which will be billed if it uses it"
}
