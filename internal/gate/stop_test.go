package gate

import (
	"strings"
	"testing"

	"loopproof/internal/agent"
	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/projecttest"
	"loopproof/internal/verify/channel"
)

// A conversation sends a host's events straight to Hook.
type conversation struct {
	*projecttest.Project
	t *testing.T
}

func prompted(t *testing.T) conversation {
	c := conversation{calculator(t), t}
	t.Setenv("LOOPPROOF_HOME", c.Home.Dir)
	c.send(agent.Event{Moment: agent.Prompt, Prompt: "change add"})
	return c
}

func (c conversation) send(e agent.Event) agent.Answer {
	e.Host, e.Session, e.Dir = "test", "s", c.Dir
	return Hook(c.t.Context(), e)
}

func (c conversation) edit(name, text string) {
	c.Write(files{name: text})
	c.send(agent.Event{Moment: agent.AfterTool, Call: agent.Call{Edits: []string{name}}})
}

func (c conversation) wantStop(blocked bool, words string) {
	c.t.Helper()
	if a := c.send(agent.Event{Moment: agent.Stop}); (a.Block != "") != blocked || !strings.Contains(a.Block+a.Message, words) {
		c.t.Errorf("got %+v, want blocked %t and %q", a, blocked, words)
	}
}

func TestAQuestionEndsAtOnce(t *testing.T) {
	c := prompted(t)
	if a := c.send(agent.Event{Moment: agent.Stop}); a != (agent.Answer{}) {
		t.Errorf("got %+v", a)
	}
}

func TestBrokenWorkIsSentBackUpToTheLimit(t *testing.T) {
	c := prompted(t)
	c.edit("calc.sh", wrong)
	c.wantStop(true, "sh test.sh")
	c.wantStop(true, "sh test.sh")
	c.wantStop(false, "loopproof: unproven")
}

func TestWorkEndsOnceItIsClaimedAndHolds(t *testing.T) {
	c := prompted(t)
	c.edit("calc.sh", right+"double() { add $1 $1; }\n")
	c.edit("test.sh", c.Read("test.sh")+"[ \"$(double 2)\" = 4 ]\n")
	c.wantStop(true, "loopproof claim")
	ask(t, c.Project, channel.Request{Say: &proof.Statement{Criterion: &proof.Criterion{Text: "it doubles", Cites: []string{"check:test"}}}})
	c.wantStop(false, "loopproof: proven")
}
