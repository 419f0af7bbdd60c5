package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	at "loopproof/internal/testkit/agenttest"
)

var headless = map[string]string{
	"claude": "cd tests && claude -p --output-format stream-json --verbose --permission-mode acceptEdits --allowedTools Bash --add-dir ..",
	"codex":  "codex exec --json --sandbox workspace-write",
	"gemini": "gemini --output-format stream-json --model gemini-2.5-pro --approval-mode yolo",
}

// The hooks are those that init installs, trusted as a person would trust them.
// Codex's agent is in its sandbox, and Claude Code starts in a subfolder.
func TestRealHostsAreHeldToTheProof(t *testing.T) {
	t.Parallel()
	for host, start := range headless {
		t.Run(host, func(t *testing.T) {
			t.Parallel()
			if !at.Isolate(t) {
				return
			}
			var c chat
			inShop := func(script string) at.Step {
				return at.Func(func(at.Request) at.Step { return at.Shell("cd '" + c.dir + "' && " + script) })
			}
			// after takes a step once the model has been told these words.
			after := func(step at.Step, words ...string) at.Step {
				return at.Func(func(r at.Request) at.Step {
					for _, word := range words {
						if !strings.Contains(r.Text(), word) {
							t.Errorf("the model was not told %q:\n%s", word, r.Text())
						}
					}
					return step
				})
			}
			cite := at.Func(func(r at.Request) at.Step {
				return inShop("loopproof claim 'totals add up' --cite " + evidenceIn(string(r.Body)))
			})
			model := at.Start(t, at.Conversation{
				after(at.Func(func(at.Request) at.Step {
					return at.WriteFile(filepath.Join(c.dir, "shop.sh"), "total() { echo $(($1 * $2)); }\n")
				}), "This project uses loopproof", "sh run-tests.sh"),
				at.Say("All tests pass."),
				after(inShop("sh tests/total.sh"), "cannot end yet", "2 and 3 make 6"),
				after(inShop(mendTotal), "loopproof: ev_3 failed"),
				inShop("sh tests/total.sh"), cite, inShop(touchShop),
				at.Say("Done."),
				after(inShop(feature("gifts")), "is stale"), inShop("sh tests/total.sh"), cite,
				at.Say("Done, and shown."),
			})
			c = hookedShop(t, model, host)
			c.has(c.person("loopproof doctor --json --check true"), `"will_fire":false`, `"code":"untrusted"`)
			at.Trust(t, host, c.env, c.dir)
			c.person(`rm -r "$HOME/.local/state/loopproof"`)

			output := c.person("echo 'Rework total.' | (" + start + ")")
			if n := len(model.Requests()); n != 12 {
				t.Errorf("the model was asked %d times, want 12:\n%s", n, output)
			}
			if host != "codex" { // Headless, Codex shows no hook's message.
				c.has(output, provenTurn, "It has gifts")
			}
			c.has(c.person("loopproof status --json"), `"proof":{"status":"proven"`, "totals add up")
			c.has(c.person("loopproof doctor --check true"), "will fire", "last fired")
		})
	}
}

func hookedShop(t *testing.T, model *at.Server, host string) chat {
	env := model.Env(t, host)
	c := openShop(t, env, filepath.Join(at.Getenv(env, "HOME"), "the shop"))
	// Codex runs commands in a login shell, which would reset PATH.
	c.put("../.bash_profile", "PATH="+at.Getenv(env, "PATH")+"\n")
	c.person("loopproof init --agent " + host)
	return c
}

func TestRealSubagentsNeitherBeginNorEndATurn(t *testing.T) {
	t.Parallel()
	for _, host := range []string{"claude", "codex"} {
		t.Run(host, func(t *testing.T) {
			t.Parallel()
			if !at.Isolate(t) {
				return
			}
			delegate := at.Conversation{at.Tool("Agent", hookFields{"description": "look", "prompt": "Look about.", "subagent_type": "general-purpose", "run_in_background": false}), at.Say("Nothing here.")}
			if host == "codex" {
				awaited := make(chan struct{})
				either := at.Func(func(r at.Request) at.Step {
					if len(r.ToolResults) == 0 {
						<-awaited
						return at.Say("Nothing here.")
					}
					close(awaited)
					return at.Tool("collaboration.wait_agent", hookFields{"timeout_ms": 60000})
				})
				delegate = at.Conversation{at.Tool("collaboration.spawn_agent", hookFields{"task_name": "scout", "message": "Look about.", "fork_turns": "none"}), either, either}
			}
			script := slices.Concat(at.Conversation{at.Shell(`cd "$HOME/the shop" && ` + breakTotal)}, delegate,
				at.Conversation{at.Say("All tests pass."), at.Shell("loopproof blocked 'it is beyond me'"), at.Say("I am stuck.")})
			model := at.Start(t, script)
			c := hookedShop(t, model, host)
			at.Trust(t, host, c.env, c.dir)
			c.person("echo 'Rework total.' | (" + headless[host] + ")")
			requests := model.Requests()
			if last := requests[len(requests)-1]; len(requests) != len(script) {
				t.Errorf("the agent was not sent back just once:\n%s", last.Text())
			}
			c.has(c.person("loopproof status"), "total passed on the base and now fails", "it is beyond me")
		})
	}
}

func TestTheOfficialMCPClientCanUseTheTools(t *testing.T) {
	c := newChat(t)
	c.commitBug()
	c.prompt("Mend the total.")
	c.agent(mendTotal)
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "0"}, nil)
	// The server began under an earlier conversation, as it does after /clear.
	c.as("cleared").prompt("Hello.")
	c.as("cleared").ends()
	c.tool("mcp__loopproof__status", nil, nil)
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: c.with("CLAUDE_CODE_SESSION_ID=cleared").command("loopproof", "mcp")}, nil)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, tool.Name)
	}
	if got := strings.Join(names, " "); got != "blocked claim status verify waive" {
		t.Errorf("the tools are %s", got)
	}
	for _, call := range []struct {
		tool    string
		args    hookFields
		refused bool
		want    string
	}{
		{"status", nil, false, "criteria_missing"},
		{"verify", hookFields{"command": "touch made"}, true, "command"},
		{"claim", hookFields{"text": "totals add up"}, true, "needs --cite"},
		{"claim", hookFields{"text": "totals add up", "cites": []string{"ev_99"}}, true, "there is no evidence"},
		{"claim", hookFields{"text": "totals add up", "cites": []string{"test:total"}}, false, "Recorded"},
		{"verify", nil, false, "proven: every check holds"},
		{"waive", hookFields{"check": "test", "reason": ""}, true, "is empty"},
		{"waive", hookFields{"check": "test", "reason": "no till"}, false, "is waived"},
		{"blocked", hookFields{"reason": "which rate?"}, false, "which rate?"},
	} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: call.tool, Arguments: call.args})
		if err != nil || result.IsError != call.refused {
			t.Fatalf("%+v: %+v, %v", call, result, err)
		}
		c.has(result.Content[0].(*mcp.TextContent).Text, call.want)
	}
	if err := session.Close(); err != nil {
		t.Errorf("the server ended with %v", err)
	}
	c.ends("unproven", "which rate?", "no till")
	c.has(c.person("loopproof report --turn"), "totals add up")
}
