package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	agents "loopproof/internal/agent/all"
	"loopproof/internal/core/proof"
	"loopproof/internal/gate"
	"loopproof/internal/report/jsonout"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
	"loopproof/internal/verify/channel"
)

type claimInput struct {
	Text         string       `json:"text" jsonschema:"Part of the request, restated so that it can be checked."`
	Cites        []string     `json:"cites,omitempty" jsonschema:"What shows it: test:NAME, check:NAME or ev_N."`
	Visit        string       `json:"visit,omitempty" jsonschema:"In place of cites: the path of a page, such as /cart, that loopproof opens in a browser."`
	Steps        []proof.Step `json:"steps,omitempty" jsonschema:"What to do on the visit, in order. Each has one of click (a button's or link's text), fill (LABEL=VALUE) and expect (text that must show)."`
	Unverifiable string       `json:"unverifiable,omitempty" jsonschema:"In place of cites: why it cannot be checked here."`
	Refactor     bool         `json:"refactor,omitempty" jsonschema:"Behaviour should not change. It needs no cites."`
	Withdraw     bool         `json:"withdraw,omitempty" jsonschema:"Take back the criterion with this text."`
}

type waiveInput struct {
	Check  string `json:"check" jsonschema:"The check's name."`
	Reason string `json:"reason" jsonschema:"Why it cannot be run here."`
}

type blockedInput struct {
	Reason string `json:"reason" jsonschema:"What is needed from a person."`
}

func (a *app) mcpCommand() command {
	var examples []string
	for _, d := range agents.Known() {
		if d.AddMCP != "" {
			examples = append(examples, "  "+d.AddMCP)
		}
	}
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the Model Context Protocol to an agent",
		Long: "Serve status, verify, claim, waive and blocked as tools, on stdin and stdout. The server runs the project's " +
			"checks, and no command of the agent's choosing.",
		Example:     strings.Join(examples, "\n"),
		Annotations: refuses("run-id", "json"),
		Args:        cobra.NoArgs,
	}
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		if err := a.mcpServer().Run(ctx, &mcp.StdioTransport{}); !errors.Is(err, io.EOF) && ctx.Err() == nil {
			return nil, err
		}
		return nil, nil
	}}
}

type toolServer struct {
	*mcp.Server
	app *app
	// opening guards the state, which the first call opens, and the count of calls under way.
	opening sync.Mutex
	calls   int
}

// ended lets gc go on freeing snapshots while the server waits, which may be for days.
func (s *toolServer) ended() {
	s.opening.Lock()
	defer s.opening.Unlock()
	if s.calls--; s.calls == 0 && s.app.home != nil {
		s.app.home.Blobs.AllRecorded()
	}
}

func (a *app) mcpServer() *toolServer {
	s := &toolServer{app: a, Server: mcp.NewServer(&mcp.Implementation{Name: "loopproof", Version: version}, nil)}
	addTool(s, &mcp.Tool{
		Name: "status", Description: "Show the checks, evidence and gaps for the present files. Runs nothing.",
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
	}, func(struct{}) channel.Request { return channel.Request{Status: true} })
	addTool(s, &mcp.Tool{
		Name: "verify", Description: "Run the project's checks that lack fresh evidence, and give the verdict with its gaps.",
	}, func(struct{}) channel.Request { return channel.Request{Verify: true} })
	addTool(s, &mcp.Tool{
		Name: "claim", Description: "State a criterion, and cite what shows it. The same text again replaces its citations.",
	}, func(in claimInput) channel.Request {
		c := proof.Criterion{Text: in.Text, Cites: proof.SplitRefs(in.Cites), Unverifiable: in.Unverifiable, Refactor: in.Refactor, Withdrawn: in.Withdraw}
		c.Visit = visitOf(in.Visit, in.Steps)
		return channel.Request{Say: &proof.Statement{Criterion: &c}}
	})
	addTool(s, &mcp.Tool{
		Name: "waive", Description: "Say that a check cannot be run here. It never covers a check that ran and failed.",
	}, func(in waiveInput) channel.Request {
		return channel.Request{Say: &proof.Statement{Waiver: &proof.Waiver{Check: in.Check, Reason: in.Reason}}}
	})
	addTool(s, &mcp.Tool{
		Name: "blocked", Description: "Say that the work cannot go on without a person. It then ends unproven.",
	}, func(in blockedInput) channel.Request {
		return channel.Request{Say: &proof.Statement{Blocked: in.Reason}}
	})
	return s
}

func addTool[In any](s *toolServer, tool *mcp.Tool, request func(In) channel.Request) {
	mcp.AddTool(s.Server, tool, func(ctx context.Context, call *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		// Some hosts name the conversation with each call, and others only when they start us.
		session, _ := call.Params.Meta["sessionId"].(string)
		o := gate.Options{Session: cmp.Or(session, agents.Session(os.Environ())), Lasting: session == "", ForAgent: true}
		result, err := s.serve(ctx, o, request(in))
		if err != nil {
			return nil, nil, errors.New(view.CleanLines(err.Error()))
		}
		return result, nil, nil
	})
}

func (s *toolServer) serve(ctx context.Context, o gate.Options, r channel.Request) (*mcp.CallToolResult, error) {
	if !channel.Inside() {
		s.opening.Lock()
		_, err := s.app.open(ctx)
		s.calls++
		s.opening.Unlock()
		defer s.ended()
		if err != nil {
			return nil, err
		}
	}
	answer, err := s.app.ask(ctx, o, r)
	if err != nil {
		return nil, err
	}
	var page text.Page
	result := &mcp.CallToolResult{}
	if r.Say != nil {
		page.Line("Recorded: %s", r.Say)
	} else {
		page.Verdict(view.VerdictFor(*answer.Verdict, view.Reader{Agent: true}))
		// Some hosts show the model only the structured result, and cut a long one.
		data, err := jsonout.Marshal(struct {
			Text  string         `json:"text"`
			Proof *proof.Verdict `json:"proof"`
		}{page.String(), answer.Verdict})
		if err != nil {
			return nil, err
		}
		result.StructuredContent = json.RawMessage(data)
	}
	result.Content = []mcp.Content{&mcp.TextContent{Text: page.String()}}
	return result, nil
}
