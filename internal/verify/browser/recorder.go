package browser

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"

	"loopproof/internal/ecosystem/all"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/redact"
)

// A Rule names a kind of problem.
type Rule string

// The kinds of problem.
const (
	BadStatus     Rule = "bad_status"
	PageError     Rule = "page_error"
	FailedRequest Rule = "failed_request"
	BlankPage     Rule = "blank_page"
	NotReady      Rule = "not_ready"
	ConsoleError  Rule = "console_error"
	OtherServer   Rule = "other_server"
)

// A Problem is something that went wrong on a page.
type Problem struct {
	Rule Rule `json:"rule"`
	// Message is the same on every tree that has the problem.
	Message string `json:"message"`
	// Detail is what may vary, such as a line number. It is printed right after Message.
	Detail string `json:"detail,omitempty"`
	// Warning marks one that is reported and fails nothing.
	Warning bool `json:"warning,omitempty"`

	// exception identifies a rejection, which the page may yet handle.
	exception int64
	// stack is where an error was thrown, innermost first.
	stack []position
}

func (p Problem) String() string { return p.Message + p.Detail }

const (
	maxProblems = 100
	maxMessage  = 300
)

// A tabRecorder follows what happens in one tab. It is safe for concurrent use.
type tabRecorder struct {
	server *server
	ignore []string

	mu sync.Mutex
	// frame is the tab's own, which makes the first request.
	frame cdp.FrameID
	// address, status and kind describe the document that the tab holds.
	address, kind string
	status        int64
	// open holds the requests under way, and started counts all there have been.
	open     map[network.RequestID]request
	started  int
	problems []Problem
	// served holds the requests that our server has answered well.
	served []request
	// outdated is set when a dev server refuses a part for now, or reloads the page.
	outdated bool
	// playing is set once a visit's steps begin, which may themselves reload the page.
	playing bool
}

type request struct {
	id      network.RequestID
	address string
	kind    network.ResourceType
	// own marks the request for the tab's document.
	own bool
}

// carriesData reports whether the request may fairly stay open, or be repeated for ever.
func (r request) carriesData() bool {
	return r.kind == network.ResourceTypeFetch || r.kind == network.ResourceTypeXHR
}

// optional reports whether the page is whole without it: an icon, a hint, a beacon.
func (r request) optional() bool {
	switch r.kind {
	case network.ResourceTypePing, network.ResourceTypePrefetch, network.ResourceTypeManifest, network.ResourceTypeCSPViolationReport, network.ResourceTypePreflight:
		return true
	case network.ResourceTypeOther:
		address, _, _ := strings.Cut(r.address, "?")
		return !all.Ecosystems.IsServedScript(address)
	}
	return false
}

func (w *tabRecorder) onEvent(event any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		w.requested(e)
	case *network.EventResponseReceived:
		w.answered(e)
	case *network.EventLoadingFinished:
		delete(w.open, e.RequestID)
	case *network.EventLoadingFailed:
		w.failed(e)
	case *runtime.EventExceptionThrown:
		w.thrown(e.ExceptionDetails)
	case *runtime.EventExceptionRevoked:
		w.problems = slices.DeleteFunc(w.problems, func(p Problem) bool { return p.exception == e.ExceptionID })
	case *runtime.EventConsoleAPICalled:
		if e.Type == runtime.ConsoleAPICalledTypeError {
			w.logged(e.Args)
		}
	}
}

func (w *tabRecorder) requested(e *network.EventRequestWillBeSent) {
	w.frame = cmp.Or(w.frame, e.FrameID)
	r := request{e.RequestID, e.Request.URL, e.Type, e.Type == network.ResourceTypeDocument && e.FrameID == w.frame}
	if r.own {
		w.outdated = w.outdated || w.status > 0 && w.address == r.address && !w.playing
		clear(w.open)
		w.address, w.status = r.address, 0
	}
	// The end of a worker's script, or of another site's frame, is told to that target and not to us.
	if strings.HasPrefix(r.address, "http") && (e.LoaderID != "" || r.own) && (r.own || r.kind != network.ResourceTypeDocument || w.server.owns(r.address)) {
		w.open[e.RequestID] = r
		w.started++
	}
}

func (w *tabRecorder) answered(e *network.EventResponseReceived) {
	r, known := w.open[e.RequestID]
	if !known {
		return
	}
	status := e.Response.Status
	if r.own {
		w.status, w.kind = status, e.Response.MimeType
	}
	if u, err := url.Parse(r.address); err == nil && isLocal(u) && !w.server.owns(r.address) && !r.own {
		w.add(Problem{Rule: OtherServer, Message: "it uses " + u.Host + ", a server that was not started for it", Warning: true})
	}
	if status >= http.StatusBadRequest || r.kind == network.ResourceTypeEventSource || r.kind == network.ResourceTypeMedia {
		delete(w.open, e.RequestID)
	}
	if status < http.StatusBadRequest && w.server.owns(r.address) {
		w.served = append(w.served, r)
	}
	if status < http.StatusBadRequest || r.optional() {
		return
	}
	p := Problem{Rule: FailedRequest, Message: fmt.Sprintf("the request for %s gave status %d", r.address, status)}
	if r.own {
		p.Rule, p.Message = BadStatus, fmt.Sprintf("the page gave status %d", status)
	}
	// Nobody is signed in, so a refused request for data is expected.
	p.Warning = r.carriesData() && needsLogin(status)
	if status >= http.StatusInternalServerError && w.server.owns(r.address) {
		p.Detail = w.server.outputClause()
	}
	w.outdated = w.outdated || status == http.StatusGatewayTimeout
	w.add(p)
}

func needsLogin(status int64) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}

// offline lists the errors that say more about this machine than about the page.
var offline = []string{
	"NAME_NOT_RESOLVED", "NAME_RESOLUTION", "INTERNET_DISCONNECTED", "NETWORK_", "ADDRESS_UNREACHABLE", "CONNECTION_",
	"TIMED_OUT", "PROXY_", "TUNNEL_", "CERT_AUTHORITY",
}

func (w *tabRecorder) failed(e *network.EventLoadingFailed) {
	r, known := w.open[e.RequestID]
	delete(w.open, e.RequestID)
	if !known || r.optional() || e.Canceled || e.ErrorText == "net::ERR_ABORTED" {
		return
	}
	u, err := url.Parse(r.address)
	unreachable := slices.ContainsFunc(offline, func(name string) bool { return strings.HasPrefix(e.ErrorText, "net::ERR_"+name) })
	w.add(Problem{
		Rule: FailedRequest, Message: fmt.Sprintf("the request for %s failed: %s", r.address, cmp.Or(e.ErrorText, string(e.BlockedReason))),
		Warning: err == nil && !isLocal(u) && unreachable,
	})
}

func (w *tabRecorder) thrown(e *runtime.ExceptionDetails) {
	p := Problem{Rule: PageError, Message: e.Text, exception: e.ExceptionID}
	if e.Exception != nil && !strings.Contains(e.Text, describe(e.Exception)) {
		p.Message += " " + describe(e.Exception)
	}
	if p.stack = stackOf(e.Exception); e.URL != "" {
		p.stack = append(p.stack, position{e.URL, int(e.LineNumber), int(e.ColumnNumber)})
	}
	if len(p.stack) > 0 {
		p.Detail = fmt.Sprintf(" (%s:%d)", p.stack[0].address, p.stack[0].line+1)
	}
	w.add(p)
}

var stackFrame = match.Regexp(`(?m)^\s+at .*?(https?://\S+):(\d+):(\d+)\)?$`)

// stackOf reads an error's own stack, which says where it began even if a framework threw it again.
func stackOf(value *runtime.RemoteObject) (stack []position) {
	if value == nil {
		return nil
	}
	for _, m := range stackFrame.Compiled().FindAllStringSubmatch(value.Description, -1) {
		line, errLine := strconv.Atoi(m[2])
		column, errColumn := strconv.Atoi(m[3])
		if errLine == nil && errColumn == nil {
			stack = append(stack, position{m[1], line - 1, column - 1})
		}
	}
	return stack
}

// logged records a call of console.error. Frameworks catch what a component
// throws and only log it, so an error that always means a bug is a page error.
func (w *tabRecorder) logged(args []*runtime.RemoteObject) {
	var words []string
	for _, arg := range args {
		text := describe(arg)
		if slices.Contains([]string{"ReferenceError", "TypeError", "RangeError"}, arg.ClassName) && !strings.Contains(text, "Failed to fetch") {
			w.add(Problem{Rule: PageError, Message: "Caught and logged " + text, stack: stackOf(arg)})
			return
		}
		words = append(words, text)
	}
	w.add(Problem{Rule: ConsoleError, Message: "console.error: " + strings.Join(words, " "), Warning: true})
}

// describe gives a value's first line, which leaves out an error's stack.
func describe(value *runtime.RemoteObject) string {
	text := value.Description
	if text == "" && json.Unmarshal(value.Value, &text) != nil {
		text = string(value.Value)
	}
	first, _, _ := strings.Cut(text, "\n")
	return first
}

// add keeps a problem once. Warnings never crowd out a failure. The lock is held.
func (w *tabRecorder) add(p Problem) {
	p.Message, p.Detail = w.server.normalize(p.Message), w.server.normalize(p.Detail)
	p.Warning = p.Warning || slices.ContainsFunc(w.ignore, func(text string) bool { return strings.Contains(p.String(), text) })
	if len(p.Message) > maxMessage {
		whole := redact.Name(p.Message)
		p.Message = strings.ToValidUTF8(whole[:min(len(whole), maxMessage)], "") + "..."
	}
	alike := 0
	for _, q := range w.problems {
		if q.Message == p.Message {
			return
		}
		if q.Warning == p.Warning {
			alike++
		}
	}
	if alike < maxProblems {
		w.problems = append(w.problems, p)
	}
}

func (w *tabRecorder) report(rule Rule, format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.add(Problem{Rule: rule, Message: fmt.Sprintf(format, args...)})
}

// A tabState is what a tabRecorder has seen so far.
type tabState struct {
	address, kind string
	status        int64
	started       int
	// loading is set while the page lacks a part, and fetching while it waits for data.
	loading, fetching bool
	outdated          bool
	problems          []Problem
	served            []request
}

func (w *tabRecorder) state() tabState {
	w.mu.Lock()
	defer w.mu.Unlock()
	s := tabState{address: w.address, kind: w.kind, status: w.status, started: w.started, outdated: w.outdated, problems: slices.Clone(w.problems)}
	s.served = slices.Clip(w.served)
	for _, r := range w.open {
		essential := w.server.owns(r.address) && !r.carriesData() && !r.optional()
		s.loading, s.fetching = s.loading || essential, s.fetching || !essential
	}
	return s
}

// failures leaves out the warnings.
func failures(problems []Problem) []Problem {
	return slices.DeleteFunc(slices.Clone(problems), func(p Problem) bool { return p.Warning })
}
