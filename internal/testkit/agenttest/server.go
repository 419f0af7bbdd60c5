package agenttest

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// A Server is a scripted model on loopback, which speaks each provider's API.
type Server struct {
	URL string

	tb      testing.TB
	closing chan struct{}

	mu       sync.Mutex
	script   []Conversation // what is left of each
	sessions []string
	requests []Request
	replies  int
	billed   int64
}

// A protocol is one provider's API.
type protocol interface {
	read(r *http.Request, body []byte) (incoming, error)
	reply(w http.ResponseWriter, in incoming, step Step, b bill)
	errorBody(step Step) object
}

type incoming struct {
	Request
	session string
	stream  bool
	// side is the answer to a call that the CLI makes for itself, such as a
	// title or a choice of model. Those are billed, and take no step.
	side string
}

// A bill is one reply's tokens. The kinds differ in size, and grow from reply
// to reply, so that a wrong sum cannot come out right.
type bill struct {
	serial                                     int
	fresh, cached, cacheWrite, output, thought int64
}

func (b bill) input() int64 { return b.fresh + b.cached + b.cacheWrite }
func (b bill) total() int64 { return b.input() + b.output + b.thought }

type object = map[string]any

// Start serves the conversations until the test ends. Each new session of a
// CLI takes the next one, and a session too many fails the test.
func Start(tb testing.TB, conversations ...Conversation) *Server {
	s := &Server{tb: tb, script: slices.Clone(conversations), closing: make(chan struct{})}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = server.URL
	tb.Cleanup(func() {
		close(s.closing)
		server.Close()
	})
	return s
}

// Requests lists what the model has seen, in order, without side calls.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Billed is every token billed so far, side calls included.
func (s *Server) Billed() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.billed
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	switch path := r.URL.Path; {
	case r.Method != http.MethodPost:
		http.NotFound(w, r)
	case strings.HasSuffix(path, "/count_tokens"), strings.HasSuffix(path, ":countTokens"):
		sendJSON(w, http.StatusOK, object{"input_tokens": 100, "totalTokens": 100})
	case strings.HasSuffix(path, "/messages"):
		s.answer(w, r, anthropic{})
	case strings.HasSuffix(path, "/responses"):
		s.answer(w, r, openAI{})
	case strings.HasSuffix(strings.ToLower(path), "generatecontent"):
		s.answer(w, r, google{})
	default:
		http.NotFound(w, r)
	}
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request, p protocol) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the CLI was ended as it wrote
	}
	in, err := p.read(r, body)
	if err != nil {
		s.tb.Errorf("the scripted model cannot read a request to %s: %v", r.URL.Path, err)
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	in.Body = body
	step := Say(in.side)
	if in.side == "" {
		step = s.next(in)
	}
	switch step.kind {
	case hang:
		select {
		case <-r.Context().Done():
		case <-s.closing:
		}
	case httpError:
		if step.retryAfter > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(int(step.retryAfter.Seconds())))
		}
		sendJSON(w, step.status, p.errorBody(step))
	default:
		p.reply(w, in, step, s.charge())
	}
}

func (s *Server) next(in incoming) Step {
	step, request := s.take(in)
	for step.decide != nil {
		step = step.decide(request) // unlocked, so that it may look at the server
	}
	if step.lasting {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.script[request.Conversation] = Conversation{step}
	}
	return step
}

func (s *Server) take(in incoming) (Step, Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.sessions, in.session) {
		s.sessions = append(s.sessions, in.session)
	}
	n := slices.Index(s.sessions, in.session)
	in.Conversation = n
	s.requests = append(s.requests, in.Request)
	if n >= len(s.script) {
		s.tb.Errorf("session %d began, but only %d are scripted", n+1, len(s.script))
		return HTTPErrorOnce(http.StatusBadRequest), in.Request
	}
	if len(s.script[n]) == 0 {
		return Say("done"), in.Request
	}
	step := s.script[n][0]
	s.script[n] = s.script[n][1:]
	return step, in.Request
}

func (s *Server) charge() bill {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies++
	n := int64(s.replies)
	b := bill{serial: s.replies, fresh: 1000 + 13*n, cached: 300 + 7*n, cacheWrite: 110 + 5*n, output: 40 + 3*n, thought: 17 + n}
	s.billed += b.total()
	return b
}

func refusal(step Step) string { return fmt.Sprintf("scripted %s", http.StatusText(step.status)) }

// encode is for values that the scripts and this package build, which always encode.
func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func sendJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, encode(body))
}

func sendEvents(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

// blocks is content as Anthropic and OpenAI send it: a list, or a bare string.
type blocks []block

type block struct {
	Type, Text string
	Content    blocks
	Source     struct{ Data []byte }
	ImageURL   string `json:"image_url"`
}

func (b *blocks) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*b = blocks{{}}
		return json.Unmarshal(data, &(*b)[0].Text)
	}
	return json.Unmarshal(data, (*[]block)(b))
}

// absorb records the images and tool results in content, and returns its text.
func (r *Request) absorb(content blocks) string {
	var text strings.Builder
	for _, b := range content {
		_, encoded, _ := strings.Cut(b.ImageURL, ";base64,")
		if image, err := base64.StdEncoding.DecodeString(encoded); err == nil && len(image) > 0 {
			r.Images = append(r.Images, image)
		}
		switch {
		case b.Type == "image":
			r.Images = append(r.Images, b.Source.Data)
		case b.Type == "tool_result":
			r.ToolResults = append(r.ToolResults, r.absorb(b.Content))
		case b.Text != "":
			text.WriteString(b.Text + "\n")
		}
	}
	return text.String()
}
