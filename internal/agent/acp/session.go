package acp

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"loopproof/internal/agent"
	"loopproof/internal/core/budget"
	"loopproof/internal/sys/match"
)

// An agent has exitWait to end once its stdin is closed, and greetingWait to answer the first
// request, which a program that does not speak the protocol never would.
const (
	exitWait     = 5 * time.Second
	greetingWait = 5 * time.Minute
)

// A session is our side of one conversation, which has one prompt.
type session struct {
	*agent.Stream
	prompt  string
	out     outbox
	awaited step
	timer   *time.Timer

	takesImages bool
	model       string
	pending     agent.PendingUses
	// spoken is the text since the last tool call, and worked says that the model has answered at all.
	spoken []byte
	worked bool

	money   agent.Tally
	answer  *result
	problem agent.Problem
	// free says that the session ended before anything could be billed.
	free bool
}

func newSession(line string, l agent.Launch) *session {
	s := &session{out: outbox{lines: make(chan string, mostUnread)}, awaited: initialize, pending: agent.PendingUses{}}
	s.Stream = agent.NewStream(line, l, s)
	return s
}

// Speak implements agent.Speaker.
func (s *session) Speak(prompt string) io.Reader {
	s.Locked(func() {
		s.prompt = prompt
		s.request(initialize, "initialize", agent.Object{"protocolVersion": protocolVersion, "clientCapabilities": agent.Object{}})
		s.doomAfter(greetingWait, s.misspoke("it did not answer within "+greetingWait.String()))
	})
	return &s.out
}

func (s *session) request(next step, method string, params agent.Object) {
	s.awaited = next
	s.send(agent.Object{"id": next, "method": method, "params": params})
}

func (s *session) send(fields agent.Object) {
	if !s.out.send(fields) {
		s.Doom(s.misspoke("it does not read its input"))
	}
}

func (s *session) doomAfter(wait time.Duration, p agent.Problem) {
	s.timer = time.AfterFunc(wait, func() { s.Locked(func() { s.Doom(p) }) })
}

func (s *session) stopTimer() {
	if s.timer != nil {
		s.timer.Stop()
	}
}

func (s *session) misspoke(detail string) agent.Problem {
	p := s.Crashed(detail)
	p.Remedy = "Check that this command speaks version 1 of the " + title + ". Most agents need a flag for that, such as --acp."
	return p
}

func (s *session) Line(line []byte) {
	var m message
	agent.Decode(line, &m)
	switch {
	case m.Method == "session/update":
		s.onUpdate(m.Params.Update)
	case m.Method == "session/request_permission":
		s.send(agent.Object{"id": m.ID, "result": agent.Object{"outcome": s.decide(m)}})
	case m.Method != "" && m.ID != nil:
		s.send(agent.Object{"id": m.ID, "error": agent.Object{"code": codeMethodNotFound, "message": "Method not found"}})
	case m.Method != "" || s.awaited == ended || string(m.ID) != strconv.Itoa(int(s.awaited)):
	case m.Error != nil:
		s.hangUp(s.problemOf(*m.Error))
	default:
		s.stopTimer()
		s.onResult(cmp.Or(m.Result, &result{}))
	}
}

func (s *session) onResult(r *result) {
	switch s.awaited {
	case initialize:
		if r.ProtocolVersion != protocolVersion {
			s.hangUp(s.misspoke(fmt.Sprintf("it speaks version %d", r.ProtocolVersion)))
			return
		}
		s.takesImages = r.AgentCapabilities.PromptCapabilities.Image
		s.request(openSession, "session/new", agent.Object{"cwd": s.Launch.Dir, "mcpServers": []any{}})
	case openSession:
		s.onOpened(r)
	case chooseModel:
		s.model = s.Launch.Model
		s.ask()
	default:
		s.answer = r
		// Work that the agent's own limits cut short is still there to be judged.
		if match.Words("end_turn max_tokens max_turn_requests").Has(r.StopReason) {
			s.hangUp(agent.Problem{})
		} else {
			s.hangUp(s.Crashed(fmt.Sprintf("it stopped for the reason %q", r.StopReason)))
		}
	}
}

// onOpened asks for the model by the session's option for it or, without one, in the older way.
func (s *session) onOpened(r *result) {
	s.Session, s.model = r.SessionID, r.Models.CurrentModelID
	method, params := "session/set_model", agent.Object{"sessionId": s.Session, "modelId": s.Launch.Model}
	for _, option := range r.ConfigOptions {
		if option.Category == "model" {
			s.model = option.CurrentValue
			method, params = "session/set_config_option", agent.Object{"sessionId": s.Session, "configId": option.ID, "value": s.Launch.Model}
		}
	}
	if s.Launch.Model == "" {
		s.ask()
		return
	}
	s.request(chooseModel, method, params)
}

func (s *session) ask() {
	blocks := []agent.Object{{"type": "text", "text": s.prompt}}
	// A builder may do without its pictures, whose paths are in the prompt.
	if images, err := s.Launch.ReadImages(); err == nil && s.takesImages {
		for _, data := range images {
			blocks = append(blocks, agent.Object{"type": "image", "mimeType": "image/png", "data": data})
		}
	}
	s.request(sendPrompt, "session/prompt", agent.Object{"sessionId": s.Session, "prompt": blocks})
}

// hangUp ends the conversation. The protocol has no goodbye but the end of stdin.
func (s *session) hangUp(p agent.Problem) {
	refused := p.Kind == agent.Login || p.Kind == agent.RateLimit
	s.problem, s.free, s.awaited = p, s.awaited != sendPrompt || refused && !s.worked, ended
	s.out.close()
	s.stopTimer()
	s.doomAfter(exitWait, cmp.Or(p, s.Crashed("it did not exit")))
}

var (
	loginError = match.Regexp(`(?i)API.key.(not valid|invalid|expired)|invalid.(x-)?api.key|unauthenticated|authentication`)
	limitError = match.Regexp(`(?i)too many requests|rate.limit|usage limit|quota|resource.exhausted`)
)

// problemOf reads an error. The protocol has a code only for a missing login. Agents
// give their provider's status or words for the rest.
func (s *session) problemOf(e rpcError) agent.Problem {
	detail := strings.TrimSpace(e.Message + " " + string(e.Data))
	switch {
	case e.Code == http.StatusTooManyRequests || limitError.Matches(detail):
		return s.RateLimited(detail, agent.RetryIn(detail))
	case e.Code == codeAuthRequired || e.Code == http.StatusUnauthorized || e.Code == http.StatusForbidden || loginError.Matches(detail):
		return s.LoginFailed(detail, "Start the agent yourself and log in, or set its API key.")
	case s.awaited == chooseModel:
		p := s.Crashed(fmt.Sprintf("it did not take the model %q: %s", s.Launch.Model, detail))
		p.Remedy = "Leave out --model, and name the model in the agent's own command."
		return p
	}
	return s.Crashed(detail)
}

// End disregards the exit status of an agent that has answered, since we may have had to end it.
func (s *session) End(exit int, stderr string) (agent.Outcome, agent.Problem) {
	s.out.close()
	s.stopTimer()
	s.Said = string(s.spoken)
	switch s.awaited {
	case ended:
		return s.usage(), s.problem
	case initialize:
		p := s.EndedEarly(exit, stderr)
		p.Remedy = s.misspoke("").Remedy
		return s.usage(), p
	}
	return s.usage(), s.EndedEarly(exit, stderr)
}

func (s *session) usage() agent.Outcome {
	if s.free {
		return agent.Outcome{Usage: budget.Usage{Tokens: new(int64)}}
	}
	var models agent.NameSet
	models.Add(s.model)
	out := agent.Outcome{Usage: budget.Usage{Model: models.String(), Money: (*budget.Money)(s.money.Total())}, Partial: s.answer == nil}
	if s.answer == nil || s.answer.Usage == nil {
		return out
	}
	// Agents differ on whether the total has the thinking, so the larger reading counts.
	var total, parts agent.Tally
	u := s.answer.Usage
	total.Add(u.TotalTokens)
	parts.Add(u.InputTokens, u.OutputTokens, u.ThoughtTokens)
	if out.Usage.Tokens = total.Total(); total.Known && parts.Sum > total.Sum {
		out.Usage.Tokens = parts.Total()
	}
	return out
}
