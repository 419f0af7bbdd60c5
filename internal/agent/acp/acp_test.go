package acp_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"loopproof/internal/agent"
	"loopproof/internal/agent/acp"
	at "loopproof/internal/testkit/agenttest"
	"loopproof/internal/testkit/agenttest/conformance"
)

type ending = conformance.Ending

const (
	unknown = conformance.Unknown
	// The calls of Gemini CLI's router are in no report, so the model is fixed.
	gemini = "gemini --acp --skip-trust --model gemini-2.5-pro"

	greeted = `{"id":1,"result":{"protocolVersion":1}}` + "\n"
	opened  = greeted + `{"id":2,"result":{"sessionId":"s"}}` + "\n"
	done    = `{"id":4,"result":{"stopReason":"end_turn"}}`
)

func update(fields string) string {
	return `{"method":"session/update","params":{"update":{` + fields + "}}}\n"
}

func failed(code int, text string) string {
	return fmt.Sprintf(`{"id":4,"error":{"code":%d,"message":%q}}`, code, text)
}

func TestConformance(t *testing.T) {
	conformance.Run(t, conformance.Member{
		Descriptor: &acp.Descriptor, Adapted: "acp:" + gemini,
		Launcher: &conformance.LauncherSamples{
			SettingsFile: ".gemini/settings.json",
			Billing:      []conformance.Billing{{Env: "GEMINI_API_KEY=hush", Want: "GEMINI_API_KEY is set"}},
			Recordings: []conformance.Recording{
				{Name: "work", Want: ending{Tokens: 6158, Money: unknown}},
				{Name: "login", Want: ending{Failure: agent.Login, Money: unknown}},
				{Name: "interrupt", Exit: 143, Want: ending{Failure: agent.Crashed, Tokens: unknown, Money: unknown, Partial: true}},
			},
			Errors: []conformance.ProviderError{
				{Stream: greeted + `{"id":2,"error":{"code":-32000,"message":"Log in first"}}`, Failure: agent.Login},
				{Stream: opened + failed(-32603, "Quota exceeded. Please retry in 30m."), Failure: agent.RateLimit, Wait: 30 * time.Minute},
				{Stream: opened + failed(500, "Overloaded"), Failure: agent.Crashed},
				{Stream: opened + `{"id":4,"result":{"stopReason":"refusal"}}`, Failure: agent.Crashed},
				{Stream: `{"id":1,"result":{"protocolVersion":2}}`, Failure: agent.Crashed},
			},
			Real: conformance.RealCLI{
				OmitsReasoning: true, UsageOnlyAtEnd: true,
				Lacks: map[string]string{
					"critic":        "an agent need not ask before it writes",
					"rate limit":    "an agent does not tell of its retries",
					"refused edits": "an agent does not tell of the tools that its own settings take away",
				},
			},
		},
	})
}

func TestRealRateLimit(t *testing.T) {
	if conformance.Isolate(t) {
		s := conformance.NewSession(t, acp.Descriptor.Adapt(gemini), at.Conversation{at.RateLimited(time.Hour)})
		got := s.Run()
		s.WantFailure(got, agent.RateLimit)
		s.WantBilled(got, false)
	}
}

func TestUnknownCostStaysUnknown(t *testing.T) {
	cost := func(amount, currency string) string {
		return update(fmt.Sprintf(`"sessionUpdate":"usage_update","used":9,"cost":{"amount":%s,"currency":%q}`, amount, currency))
	}
	used := func(usage string) string {
		return `{"id":4,"result":{"stopReason":"end_turn","usage":{` + usage + `}}}`
	}
	for stream, want := range map[string]ending{
		done:                       {Tokens: unknown, Money: unknown},
		used(""):                   {Tokens: unknown, Money: unknown},
		used(`"totalTokens":"12"`): {Tokens: unknown, Money: unknown},
		used(`"totalTokens":12,"inputTokens":2,"outputTokens":3`):                  {Tokens: 12, Money: unknown},
		used(`"totalTokens":5,"inputTokens":2,"outputTokens":3,"thoughtTokens":4`): {Tokens: 9, Money: unknown},
		cost("1", "USD") + cost("1.5", "USD") + done:                               {Tokens: unknown, Money: 1_500_000},
		cost("1", "EUR") + done:                                                    {Tokens: unknown, Money: unknown},
		cost("1", "USD") + failed(429, "Slow down"):                                {Failure: agent.RateLimit, Tokens: unknown, Money: 1_000_000, Partial: true},
	} {
		conformance.WantEnding(t, acp.Descriptor.Adapt("any"), opened+stream, 0, want)
	}
}

// said is all that we send in answer to a stream.
func said(t *testing.T, l agent.Launch, stream string) string {
	r := acp.Descriptor.Adapt("any").Launcher.NewReader(l)
	input := agent.Command{}.Input(r, "Mend it.")
	fmt.Fprint(r, stream)
	r.Finish(0, "")
	all, err := io.ReadAll(input)
	if err != nil {
		t.Fatal(err)
	}
	return string(all)
}

func TestWhatIsPermitted(t *testing.T) {
	const options = `[{"optionId":"always","kind":"allow_always"},{"optionId":"yes","kind":"allow_once"},{"optionId":"no","kind":"reject_once"}]`
	ask := func(call, options string) string {
		return `{"id":"q","method":"session/request_permission","params":{"toolCall":{"toolCallId":"c"` + call + `},"options":` + options + "}}\n"
	}
	for stream, want := range map[string]string{
		ask(`,"kind":"execute"`, options): `"optionId":"yes"`,
		ask(`,"kind":"edit","locations":[{"path":"/project/a"},{"path":"/out/b"}]`, options):                                    `"optionId":"yes"`,
		ask(`,"kind":"move","locations":[{"path":"/project/a"},{"path":"../b"}]`, options):                                      `"optionId":"no"`,
		ask(`,"kind":"switch_mode"`, options):                                                                                   `"optionId":"no"`,
		ask(`,"kind":"execute"`, `[{"optionId":"always","kind":"allow_always"}]`):                                               `"outcome":"cancelled"`,
		update(`"sessionUpdate":"tool_call","toolCallId":"c","kind":"edit","locations":[{"path":"/etc/a"}]`) + ask("", options): `"optionId":"no"`,
		`{"id":7,"method":"fs/read_text_file"}` + "\n":                                                                          `"code":-32601`,
	} {
		if got := said(t, agent.Launch{Dir: "/project", Writable: []string{"/out"}}, opened+stream); !strings.Contains(got, want) {
			t.Errorf("%swas answered with\n%s", stream, got)
		}
	}
}

func TestTheModelIsChosenBeforeThePrompt(t *testing.T) {
	withOption := greeted + `{"id":2,"result":{"sessionId":"s","configOptions":[{"id":"m","category":"model","currentValue":"a"}]}}` + "\n"
	for stream, want := range map[string]string{opened: `"modelId":"b"`, withOption: `"configId":"m","sessionId":"s","value":"b"`} {
		if got := said(t, agent.Launch{Model: "b"}, stream+`{"id":3,"result":{}}`+"\n"); !strings.Contains(got, want) || !strings.Contains(got, "Mend it.") {
			t.Errorf("sent\n%s", got)
		}
		if got := said(t, agent.Launch{Model: "b"}, stream+`{"id":3,"error":{"code":-32601}}`+"\n"); strings.Contains(got, "Mend it.") {
			t.Error("the prompt went to another model")
		}
	}
}

func TestOnlyAPlainProgramIsLookedFor(t *testing.T) {
	for line, want := range map[string]string{"bot --acp": "bot", "/opt/bot": "/opt/bot", "./bot": "", "A=1 bot": "", "cd x && bot": "", "$HOME/bot": "", "exec bot": ""} {
		if got := acp.Descriptor.Adapt(line).Program; got != want {
			t.Errorf("%s: %q, want %q", line, got, want)
		}
	}
}
