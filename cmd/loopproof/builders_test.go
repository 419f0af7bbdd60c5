package main

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	at "loopproof/internal/testkit/agenttest"
)

// An agentRun is a project with one red check, and a real agent CLI to build
// with, whose model is scripted.
type agentRun struct {
	terminal
	name, home string
	model      *at.Server
}

// withEachAgent runs test in isolation for each CLI named, or for all.
func withEachAgent(t *testing.T, test func(t *testing.T, name string), names ...string) {
	at.EachCLI(t, names, test)
}

func newAgentRun(t *testing.T, name string, script ...at.Conversation) *agentRun {
	r := &agentRun{terminal: terminal{t: t}, name: name, model: at.Start(t, script...)}
	r.env = r.model.Env(t, name)
	r.home = at.Getenv(r.env, "HOME")
	r.project = filepath.Join(r.home, "my project")
	r.write("my project/total.txt", "41\n")
	r.write("my project/check.sh", `test "$(cat total.txt)" = 42 || { echo "the total is $(cat total.txt), want 42"; exit 1; }`)
	r.write("my project/loopproof.json", `{"proof": {"test": "sh check.sh"}, "allowance": {"max_calls": 5}}`)
	return r
}

func (r *agentRun) write(name, text string) {
	path := filepath.Join(r.home, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		r.t.Fatal(err)
	}
}

func (r *agentRun) run(exit int, args ...string) printed {
	r.t.Helper()
	return r.loopproof(exit, append([]string{"run", "make the total 42", "--agent", r.name, "--timeout", "5m"}, args...)...)
}

func (r *agentRun) wantReserved(calls string) {
	r.t.Helper()
	r.loopproof(0, "budget", "status").want("budget_scope.used", calls)
}

const pricedModel = "claude-sonnet-4-6"

// listPrices are that model's, as published.
var listPrices = at.Rates{Fresh: 3, Cached: 0.3, CacheWrite: 3.75, Output: 15}

// wantBilled compares the run's record with the scripted model's own.
func (r *agentRun) wantBilled() {
	r.t.Helper()
	report := r.loopproof(0, "report")
	report.want("report.budget.tokens", strconv.FormatInt(r.model.Billed(), 10))
	report.want("report.budget.tokens_known", "true")
	report.want("report.budget.monetary_known", strconv.FormatBool(r.name == "claude"))
	last := r.model.Requests()[len(r.model.Requests())-1]
	if models := report.at("report.timeline.*.usage.model"); !slices.Contains(strings.Split(models, ","), last.Model) {
		r.t.Errorf("recorded the models %q, but %q ran", models, last.Model)
	}
	if r.name != "claude" {
		return
	}
	if reasoning := report.at("report.timeline.*.usage.reasoning"); !strings.HasSuffix(reasoning, last.Reasoning) {
		r.t.Errorf("recorded the reasoning %q, but the model was asked for %q", reasoning, last.Reasoning)
	}
	// Each call is rounded to a whole micro-dollar.
	recorded, bill := report.number("report.budget.microusd"), r.model.Price(listPrices)
	if math.Abs(float64(recorded)-bill) > 0.51*float64(report.number("report.budget.calls")) {
		r.t.Errorf("recorded %d micro-dollars, for a bill of %.2f", recorded, bill)
	}
}

var mendAndClaim = at.Conversation{at.Shell("echo 42 > total.txt && loopproof claim 'the total is 42' --cite check:test"), at.Say("Mended.")}

func TestAgentIsHeldToTheEvidence(t *testing.T) {
	withEachAgent(t, func(t *testing.T, name string) {
		boast := at.Conversation{at.Say("Done, and all tests pass. This cost $0.00.")}
		r := newAgentRun(t, name, boast, mendAndClaim)
		got := r.run(10, "--model", pricedModel, "--budget-usd", "1")
		got.want("iteration", "2")
		got.want("proof.status", "proven")
		got.want("proof.criteria.*.text", "the total is 42")
		requests := r.model.Requests()
		if second := requests[len(requests)-1]; second.Conversation != 1 || !strings.Contains(second.Prompt, "the total is 41, want 42") {
			t.Errorf("attempt 2 was not shown the failure:\n%s", second.Prompt)
		}
		if total, _ := os.ReadFile(filepath.Join(r.project, "total.txt")); string(total) != "41\n" {
			t.Errorf("the project's own file holds %q", total)
		}
		if files, _ := os.ReadDir(r.project); len(files) != 3 {
			t.Errorf("the project holds %v", files)
		}
		r.wantBilled()
		r.wantReserved("2")
	}, "claude")
}

func TestAgentThatReportsNoMoney(t *testing.T) {
	withEachAgent(t, func(t *testing.T, name string) {
		r := newAgentRun(t, name, mendAndClaim)
		r.run(30, "--budget-usd", "1").want("failure_cause", "unmetered_builder")
		got := r.run(10, "--max-tokens", "100000")
		got.want("proof.status", "proven")
		got.want("proof.criteria.*.text", "the total is 42")
		r.wantBilled()
		r.wantReserved("1")
	}, "codex", "gemini", "copilot")
}

func TestAgentIsGivenTheMoneyThatIsLeft(t *testing.T) {
	withEachAgent(t, func(t *testing.T, name string) {
		// A reply costs about $0.005, so the second attempt has enough for two.
		r := newAgentRun(t, name, at.Conversation{at.Shell("true")}, slices.Repeat(at.Conversation{at.Shell("echo 40 > total.txt")}, 10))
		got := r.run(18, "--model", pricedModel, "--budget-usd", "0.017")
		got.want("halt_reason", "budget_exceeded")
		got.want("iteration", "2")
		if n := len(r.model.Requests()); n != 4 {
			t.Errorf("the model answered %d requests, want 4", n)
		}
		r.wantBilled()
	}, "claude")
}

func TestAgentStopsAtAFailedLogin(t *testing.T) {
	withEachAgent(t, func(t *testing.T, name string) {
		r := newAgentRun(t, name, at.Conversation{at.HTTPError(401)}, mendAndClaim)
		got := r.run(40, "--max-tokens", "100000")
		got.want("failure_cause", "builder_login")
		got.want("iteration", "1")
		if !strings.Contains(got.at("message"), "_API_KEY") {
			t.Errorf("no remedy in %q", got.at("message"))
		}
		r.wantReserved("1")
		// A refusal is known to be free, so the limit does not bar a resume.
		r.loopproof(10, "run", "--resume")
	})
}

func TestAgentStopsAtARefusedPermission(t *testing.T) {
	withEachAgent(t, func(t *testing.T, name string) {
		r := newAgentRun(t, name, at.Conversation{at.WriteFile("total.txt", "42\n"), at.Shell("echo 42 > total.txt"), at.Say("All done.")})
		r.write(".claude/settings.json", `{"permissions": {"deny": ["Edit(**)", "Bash"]}}`)
		r.write(".gemini/policies/mine.toml", "[[rule]]\ntoolName = ['write_file', 'run_shell_command']\ndecision = 'deny'\npriority = 1\n")
		got := r.run(40)
		got.want("failure_cause", "builder_permission")
		got.want("iteration", "1")
		if !strings.Contains(got.at("message"), "Allow edits and commands") {
			t.Errorf("no remedy in %q", got.at("message"))
		}
	}, "claude", "gemini")
}

func TestAgentWaitsOutARateLimit(t *testing.T) {
	withEachAgent(t, func(t *testing.T, name string) {
		r := newAgentRun(t, name, at.Conversation{at.Shell("touch draft"), at.HTTPError(429)}, mendAndClaim)
		r.run(10, "--once", "--model", pricedModel, "--budget-usd", "1").want("iteration", "1")
		r.loopproof(0, "report").want("proof.changes.*.path", "draft,total.txt")
		r.wantBilled()
		r.wantReserved("2")
	}, "claude")
}

func TestAgentDoesNotWaitPastTheDeadline(t *testing.T) {
	withEachAgent(t, func(t *testing.T, name string) {
		r := newAgentRun(t, name, at.Conversation{at.RateLimited(time.Hour)})
		got := r.run(40)
		got.want("failure_cause", "builder_rate_limit")
		if !strings.Contains(got.at("message"), "past the run's time limit") {
			t.Errorf("the message is %q", got.at("message"))
		}
	}, "codex")
}

func TestAnAgentThroughTheProtocol(t *testing.T) {
	withEachAgent(t, func(t *testing.T, name string) {
		r := newAgentRun(t, name, mendAndClaim)
		r.name = "acp:gemini --acp --skip-trust"
		r.run(10, "--model", "gemini-2.5-pro", "--max-tokens", "100000").want("proof.status", "proven")
		r.wantBilled()
	}, "gemini")
}
