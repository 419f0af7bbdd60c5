package copilot_test

import (
	"slices"
	"strings"

	"loopproof/internal/agent"
	at "loopproof/internal/testkit/agenttest"
	"loopproof/internal/testkit/agenttest/conformance"
)

func launcherSamples() *conformance.LauncherSamples {
	// The tokens are in a file of their own, so a stream alone leaves them unknown.
	ends := func(f agent.Failure) conformance.Ending {
		return conformance.Ending{Failure: f, Tokens: conformance.Unknown, Money: conformance.Unknown, Partial: true}
	}
	failed := func(fields string) string { return `{"type":"session.error","data":{"message":"no",` + fields + `}}` }
	return &conformance.LauncherSamples{
		SettingsFile: ".copilot/settings.json",
		Billing: []conformance.Billing{
			{Want: "own login"},
			{Env: "GH_TOKEN=hush", Want: "GH_TOKEN is set"},
			{Env: "GH_TOKEN=hush COPILOT_PROVIDER_BASE_URL=hush", Want: "that provider"},
		},
		Recordings: []conformance.Recording{
			{Name: "work", Want: ends("")},
			{Name: "login", Exit: 1, Want: ends(agent.Login)},
			{Name: "refused", Want: ends(agent.Permission)},
			{Name: "interrupt", Want: ends(agent.Crashed)},
		},
		Errors: []conformance.ProviderError{
			{Stream: failed(`"errorType":"quota"`), Failure: agent.Login},
			{Stream: failed(`"statusCode":429`), Failure: agent.RateLimit},
			{Stream: failed(`"statusCode":500`), Failure: agent.Crashed},
		},
		Real: conformance.RealCLI{
			LogOut: func(s *conformance.Session) {
				s.Env = slices.DeleteFunc(s.Env, func(entry string) bool { return strings.HasPrefix(entry, "COPILOT_") })
			},
			ForbidEdits: func(s *conformance.Session) { s.Args = []string{"--deny-tool=write", "--deny-tool=shell"} },
			Delegate: func() at.Conversation {
				return at.Conversation{at.Tool("task", agent.Object{"description": "look", "prompt": "Look about.", "agent_type": "general-purpose", "name": "scout", "mode": "sync"})}
			},
			OmitsReasoning: true, OmitsRetryAfter: true,
		},
	}
}
