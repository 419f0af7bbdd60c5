package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	at "loopproof/internal/testkit/agenttest"
)

// headless starts each host on the prompt in $P, and resumed goes on with its conversation.
var headless = map[string]string{
	"claude":  `cd tests && echo "$P" | claude -p --output-format stream-json --verbose --permission-mode acceptEdits --allowedTools Bash --add-dir ..`,
	"codex":   `echo "$P" | codex exec --json --sandbox workspace-write`,
	"gemini":  `echo "$P" | gemini --output-format stream-json --model gemini-2.5-pro --approval-mode yolo`,
	"copilot": `copilot --allow-all-tools --allow-all-paths -p "$P"`,
}

var resumed = map[string]string{"claude": " --continue", "codex": " resume --last -", "gemini": " --resume latest", "copilot": " --continue"}

// mute hosts show no hook's message when they are headless.
var mute = map[string]bool{"codex": true, "copilot": true}

func eachHost(t *testing.T, test func(t *testing.T, host string)) {
	at.EachCLI(t, slices.Collect(maps.Keys(headless)), test)
}

// ask gives a real host a prompt, and returns all that it prints.
func (c chat) ask(command, prompt string) string {
	c.tb.Helper()
	return c.with("P=" + prompt).person(command)
}

// The hooks are those that init installs, trusted as a person would trust them.
// Codex's agent is in its sandbox, and Claude Code starts in a subfolder.
func TestRealHostsAreHeldToTheProof(t *testing.T) {
	eachHost(t, func(t *testing.T, host string) {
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

		output := c.ask(headless[host], "Rework total.")
		if n := len(model.Requests()); n != 12 {
			t.Errorf("the model was asked %d times, want 12:\n%s", n, output)
		}
		if !mute[host] {
			c.has(output, provenTurn, "It has gifts")
		}
		c.has(c.person("loopproof status --json"), `"proof":{"status":"proven"`, "totals add up")
		c.has(c.person("loopproof doctor --check true"), "will fire", "last fired")
	})
}

func hookedShop(t *testing.T, model *at.Server, host string) chat {
	env := model.Env(t, host)
	c := openShop(t, env, filepath.Join(at.Getenv(env, "HOME"), "the shop"))
	// Codex runs commands in a login shell, which would reset PATH.
	c.put("../.bash_profile", "PATH="+at.Getenv(env, "PATH")+"\n")
	c.person("loopproof init --agent " + host)
	return c
}

// While the subagent only reads, the person writes a file.
func TestRealSubagentsNeitherBeginNorEndATurn(t *testing.T) {
	eachHost(t, func(t *testing.T, host string) {
		var c chat
		report := at.Func(func(at.Request) at.Step {
			if err := os.WriteFile(filepath.Join(c.dir, "mine.sh"), []byte("true\n"), 0o644); err != nil {
				t.Error(err)
			}
			if host == "gemini" {
				return at.Tool("complete_task", hookFields{"result": hookFields{"response": "Nothing here."}})
			}
			return at.Say("Nothing here.")
		})
		awaited := make(chan struct{})
		either := at.Func(func(r at.Request) at.Step {
			if len(r.ToolResults) == 0 {
				<-awaited
				time.Sleep(time.Second) // The wait has begun by then.
				return report
			}
			close(awaited)
			return at.Tool("collaboration.wait_agent", hookFields{"timeout_ms": 60000})
		})
		delegate := map[string]at.Conversation{
			"claude":  {at.Tool("Agent", hookFields{"description": "look", "prompt": "Look about.", "subagent_type": "general-purpose", "run_in_background": false}), report},
			"codex":   {at.Tool("collaboration.spawn_agent", hookFields{"task_name": "scout", "message": "Look about.", "fork_turns": "none"}), either, either},
			"gemini":  {at.Tool("invoke_agent", hookFields{"agent_name": "generalist", "prompt": "Look about."}), report},
			"copilot": {at.Tool("task", hookFields{"description": "look", "prompt": "Look about.", "agent_type": "explore", "name": "scout", "mode": "sync"}), report},
		}
		script := slices.Concat(at.Conversation{at.Shell(`cd "$HOME/the shop" && ` + breakTotal)}, delegate[host],
			at.Conversation{at.Say("All tests pass."), at.Shell("loopproof blocked 'it is beyond me'"), at.Say("I am stuck.")})
		model := at.Start(t, script)
		c = hookedShop(t, model, host)
		at.Trust(t, host, c.env, c.dir)
		c.ask(headless[host], "Rework total.")
		requests := model.Requests()
		if last := requests[len(requests)-1]; len(requests) != len(script) {
			t.Errorf("the agent was not sent back just once:\n%s", last.Text())
		}
		c.has(c.person("loopproof status"), "total passed on the base and now fails", "it is beyond me", "not this turn's work: mine.sh")
	})
}

func TestRealHostsTakeAnApprovalThatTheModelNeverSaw(t *testing.T) {
	eachHost(t, func(t *testing.T, host string) {
		const pry = "loopproof verify; loopproof verify --json; loopproof status; loopproof status --json; loopproof report --turn; loopproof report --turn --json; true"
		work := at.Shell(`cd "$HOME/the shop"; ` + breakTotal + "; " + bendTest + "; " + claimTotal)
		scripts := []at.Conversation{{work, at.Say("Done."), at.Shell(pry), at.Say("It waits for you.")}}
		if host == "gemini" { // Each of its processes is a session to the scripted model.
			scripts = []at.Conversation{scripts[0][:2], scripts[0][2:], {}}
		}
		model := at.Start(t, scripts...)
		c := hookedShop(t, model, host)
		at.Trust(t, host, c.env, c.dir)
		shown := c.ask(headless[host], "Totals should multiply.")
		if mute[host] {
			shown, _ = c.try("loopproof verify")
		}
		typed := regexp.MustCompile(`loopproof accept ([0-9a-f]{6})`).FindStringSubmatch(shown)
		if typed == nil {
			t.Fatalf("no code was shown:\n%s", shown)
		}
		c.ask(headless[host]+resumed[host], "Is it done?")
		requests := model.Requests()
		c.has(string(requests[len(requests)-1].Body), "totals add up", "Is it done?") // It is the same conversation.
		for _, r := range requests {
			if regexp.MustCompile(`[^\w-]` + typed[1] + `[^\w-]`).Match(r.Body) {
				t.Fatalf("the model was shown the code %s:\n%s", typed[1], r.Text())
			}
		}
		output := c.ask(headless[host]+resumed[host], typed[0])
		if c.has(model.Requests()[len(requests)].Text(), "approval has been recorded"); !mute[host] {
			c.has(output, "Approved, as they were shown: tests/total.sh", "!still needs")
		}
		c.has(c.person("loopproof verify --base HEAD"), "allowed changes to tests/total.sh")
	})
}

// Copilot CLI also runs Claude Code's hooks, so each event comes twice.
func TestRealCopilotIsJudgedOnceWhenItsSubagentHasDone(t *testing.T) {
	t.Parallel()
	if !at.Isolate(t) {
		return
	}
	var c chat
	halfway, sub, main := make(chan struct{}), 0, 0
	parentStopped := func() bool {
		_, exit := c.try(`cat "$HOME"/.copilot/session-state/*/events.jsonl | grep '"hook.end"' | grep -q agentStop`)
		return exit == 0
	}
	either := at.Func(func(r at.Request) at.Step {
		if !strings.Contains(r.Prompt, "Rework total.") {
			if sub++; sub == 2 {
				close(halfway)
				for limit := time.Now().Add(time.Minute); !parentStopped() && time.Now().Before(limit); {
					time.Sleep(100 * time.Millisecond)
				}
			}
			return at.Conversation{at.Shell(breakTotal), at.Shell(mendTotal), at.Say("Reworked.")}[min(sub, 3)-1]
		}
		switch main++; {
		case main == 1:
			return at.Tool("task", hookFields{"description": "work", "prompt": "Do it.", "agent_type": "general-purpose", "name": "hand", "mode": "background"})
		case main == 2:
			<-halfway
		case strings.Contains(r.Prompt, "cannot end yet") && !strings.Contains(r.Text(), "Recorded"):
			return at.Shell(`loopproof claim "it is tidier" --unverifiable "that is a matter of taste"`)
		}
		return at.Say("Done.")
	})
	model := at.Start(t, slices.Repeat(at.Conversation{either}, 12))
	c = hookedShop(t, model, "copilot")
	c.person("loopproof init --agent claude")
	at.Trust(t, "copilot", c.env, c.dir)
	c.ask(headless["copilot"], "Rework total.")
	requests := model.Requests()
	if told := requests[len(requests)-1].Text(); strings.Count(told, "cannot end yet") != 1 || strings.Count(told, "This project uses loopproof") > 1 || strings.Contains(told, "now fails") {
		t.Errorf("the agent should have been briefed once, and sent back once, for its criteria:\n%s", told)
	}
	c.has(c.person("loopproof report --turn"), "Rework total.", "qualified", "it is tidier")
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
		// Where there is a structured result, Claude Code shows nothing else.
		if structured, has := result.StructuredContent.(hookFields); has {
			c.has(fmt.Sprint(structured["text"]), call.want)
		}
	}
	if err := session.Close(); err != nil {
		t.Errorf("the server ended with %v", err)
	}
	c.ends("unproven", "which rate?", "no till")
	c.has(c.person("loopproof report --turn"), "totals add up")
}
