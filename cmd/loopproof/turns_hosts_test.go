package main

import (
	"path/filepath"
	"strings"
	"testing"
)

// copilot sends an event as Copilot CLI would to the hook of one host, and returns what that prints.
func (c chat) copilot(hook, name string, fields hookFields) string {
	c.tb.Helper()
	fields["timestamp"] = "2026-01-01T00:00:00Z"
	return c.with("COPILOT_CLI=1", "EVENT="+c.event(name, fields)).person(`printf %s "$EVENT" | loopproof hook ` + hook)
}

func TestCopilotIsGatedByClaudesHooksWhereItHasNoneOfItsOwn(t *testing.T) {
	c := newChat(t)
	c.copilot("claude", "UserPromptSubmit", hookFields{"prompt": "Rework total."})
	call := hookFields{"tool_name": "Bash", "tool_input": hookFields{"command": "sh tests/total.sh"}}
	c.copilot("claude", "PreToolUse", call)
	call["tool_result"] = hookFields{"text_result_for_llm": "<shellId: 0 completed with exit code 1>"}
	c.has(c.copilot("claude", "PostToolUse", call), `{"additionalContext":"loopproof: ev_1 failed"}`)

	c.person("loopproof init --agent copilot")
	c.has(c.copilot("claude", "PostToolUse", call), "{}", "!ev_")
}

func TestASubagentsSubagentWorksForTheConversation(t *testing.T) {
	c := newChat(t)
	c.copilot("copilot", "UserPromptSubmit", hookFields{"prompt": "Rework total."})
	edit := hookFields{"agent_id": "deep", "parent_agent_id": "sub", "tool_name": "Edit", "tool_input": hookFields{"path": filepath.Join(c.dir, "shop.sh")}}
	c.as("deep").copilot("copilot", "PreToolUse", edit)
	c.person(breakTotal)
	c.as("deep").copilot("copilot", "PostToolUse", edit)
	c.copilot("copilot", "UserPromptSubmit", hookFields{"prompt": "<system_notification>\nAgent is idle.\n</system_notification>"})
	c.has(c.copilot("copilot", "Stop", hookFields{}), `"decision":"block"`, "total passed on the base and now fails")
}

func TestAQuestionShowsAllThatItsCodeApproves(t *testing.T) {
	c := newChat(t)
	c.put("tests/more.sh", ". ./shop.sh\ntest $(total 1 1) = 2 &&\ntest $(total 1 2) = 3 &&\ntest $(total 1 3) = 4\n")
	c.person("rm tests/total.sh")
	c.prompt("Totals should multiply.")
	c.agent(breakTotal + `; sed -i.bak 's/= 2/= 1/; s/= 3/= 2/; s/= 4/= 3/' tests/more.sh; rm tests/*.bak; loopproof claim "it multiplies" --cite test:more`)
	c.ends("loopproof: unproven until you approve a changed test. tests/more.sh:2 ", "tests/more.sh:3 ",
		"tests/more.sh:4 expected 4, and now expects 3.\n  If that is what you asked for, type: loopproof accept ", "!owner", "!More has")
	c.prompt("Go on.")
	c.agent(`echo '. ./shop.sh; test $(total 0 1) = 0' > tests/nought.sh; loopproof claim "it multiplies" --cite test:more; loopproof claim --changes-tests "it multiplies now"`)
	c.ends("until you approve a changed test", "The agent says that the request asks for this: it multiplies now.", "!owner")
}

func TestAReminderCanBeAnsweredInANewConversation(t *testing.T) {
	c := newChat(t)
	c.prompt("Totals should multiply.")
	c.agent(breakTotal + "; " + bendTest + "; " + claimTotal)
	c.ends("until you approve")
	c.prompt("Anything waiting?")
	_, typed, _ := strings.Cut(c.hook("Stop", nil).SystemMessage, "tests/total.sh still needs your approval. Commit it, undo it, or type: ")

	c = c.as("cleared")
	c.has(c.prompt(typed), "Approved", "tests/total.sh")
	c.ends()
	c.prompt("Anything waiting?")
	c.ends()
}

func TestARevertBesideThePersonsEditIsAChore(t *testing.T) {
	c := newChat(t)
	c.person(touchShop + " && echo true > extra.sh && git add -A && git commit -qm more && echo Mine. >> README.md")
	c.prompt("Revert that.")
	c.agent("git checkout -q HEAD^ shop.sh")
	c.sentBack("criteria_missing")
	c.agent("git checkout -q HEAD shop.sh && git revert --no-edit HEAD")
	c.ends("loopproof: qualified. Put back as at the commit before: extra.sh, shop.sh. 2 tests pass.")
}
