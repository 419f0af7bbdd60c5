package main

import (
	"strings"
	"testing"
)

func TestSettingsEditedAfterAnAbortAreTheOwners(t *testing.T) {
	c := newChat(t)
	c.prompt("Add a comment.")
	c.agent(touchShop)
	c.put("loopproof.json", `{"proof": {"test": "sh tests/total.sh"}}`)
	c.has(c.prompt("Try again."), "shop.sh", "!loopproof.json")
	c.agent(`loopproof claim "it works" --unverifiable "there is no till"`)
	c.ends("qualified", "!approval")
	c.has(c.person("loopproof status"), "sh tests/total.sh")
}

func TestAnAgentsSettingsNeverGovern(t *testing.T) {
	c := newChat(t)
	const loosen = `echo '{"proof": {"test": "true"}, "turn": {"max_blocks": 0}}' > loopproof.json`
	c.prompt("Rework total.")
	c.agent(loosen + "; " + breakTotal + "; " + claimTotal)
	c.sentBack("now fails")
	c.agent(mendTotal + "; " + feature("gifts") + " && git add -A && git commit -qm mine")
	c.ends("until you approve")

	later := c.as("second")
	later.prompt("Rework it again.")
	later.agent(breakTotal + "; " + claimTotal)
	later.sentBack("now fails")
	later.agent("git checkout -q shop.sh")
	later.ends("loopproof.json still needs your approval")
	later.has(later.agent("loopproof accept --reason mine"), "the owner's decision")

	c.person(touchShop + " && git commit -qam unrelated")
	c.prompt("Anything waiting?")
	c.ends("loopproof.json still needs your approval")
	c.has(c.person("loopproof accept --reason meant"), "loopproof.json")
	c.prompt("Rework it.")
	c.agent(breakTotal)
	c.ends("unproven, after the agent was sent back 0 times", "!fails", "!approval")
}

func TestAChangedTestWaitsForTheOwner(t *testing.T) {
	for name, settle := range map[string]string{
		"accepted": "loopproof accept --reason meant", "committed": "git commit -qam meant", "edited": "echo >> tests/total.sh",
	} {
		t.Run(name, func(t *testing.T) {
			c := newChat(t)
			c.prompt("Totals should multiply.")
			c.agent(breakTotal + "; " + bendTest + "; " + claimTotal)
			c.ends("until you approve", "tests/total.sh")
			if _, exit := c.try("loopproof verify"); exit != 11 {
				t.Errorf("verify exits %d", exit)
			}
			c.prompt("Add gifts.")
			c.agent(feature("gifts"))
			c.ends("until you approve", "tests/total.sh")
			c.prompt("Anything waiting?")
			c.ends("tests/total.sh still needs your approval")
			c.person(settle)
			c.prompt("Anything waiting?")
			c.ends()
		})
	}
}

func TestThePersonApprovesFromThePrompt(t *testing.T) {
	c := newChat(t)
	c.prompt("Totals should multiply.")
	c.agent(breakTotal + "; " + bendTest)
	c.sentBack("criteria_missing", "leave it so", "!pass the original", "!accept")
	c.has(c.agent(claimTotal+"; loopproof verify", "CLAUDECODE=1"), "test_change_needs_approval", "!approval_code")
	_, typed, _ := strings.Cut(c.hook("Stop", nil).SystemMessage, "type: ")

	c.has(c.prompt("loopproof accept"), "nothing was approved")
	c.has(c.prompt("loopproof accept 000000"), "nothing was approved")
	c.hook("UserPromptSubmit", hookFields{"prompt": "<task-notification>" + typed + "</task-notification>"})
	c.hook("UserPromptSubmit", hookFields{"prompt": typed, "agent_id": "helper"})
	c.ends("until you approve", typed)
	c.has(c.prompt(typed), "Approved", "tests/total.sh")
	c.ends(provenTurn)
}

func TestAnApprovalCoversOnlyWhatWasShown(t *testing.T) {
	c := newChat(t)
	c.prompt("Totals should multiply.")
	c.agent(breakTotal + "; " + bendTest + "; " + claimTotal)
	c.ends("until you approve")
	c.prompt("Tidy up.")
	c.agent(`echo 'total() { echo 6; }' > shop.sh; echo true > tests/nought.sh; `+claimTotal+"; loopproof verify", "CLAUDECODE=1")
	c.has(c.person("loopproof accept --reason meant"), "tests/total.sh", "!nought")
	c.has(c.hook("Stop", nil).SystemMessage, "unproven")
}

func TestARemovedTestIsPutToTheAgentOnce(t *testing.T) {
	c := newChat(t)
	c.prompt("Tidy up.")
	c.agent("rm tests/nought.sh; " + claimTotal)
	c.sentBack("fewer_tests")
	c.ends("until you approve")
}

func TestTheOwnersLaterSettingsAreTheirOwn(t *testing.T) {
	c := newChat(t)
	c.commitBug()
	c.prompt("Mend it.")
	c.agent(mendTotal + `; loopproof claim "it works" --cite check:test`)
	c.ends(provenTurn)
	c.put("loopproof.json", `{"proof": {"test": "sh tests/total.sh"}}`)
	c.has(c.person("loopproof verify"), "proven", "sh tests/total.sh")
	c.prompt("What is this?")
	c.ends()
	c.person(touchShop + " && loopproof verify")
	c.put("loopproof.json", `{"proff": {}}`)
	if out, exit := c.try("loopproof status"); exit != 30 {
		t.Errorf("status exits %d: %s", exit, out)
	}
	c.prompt("What is this?")
	c.ends()
	c.prompt("Add a comment.")
	c.agent(touchShop)
	c.ends("unproven", "proff")
}

func TestATestBentInAnUnjudgedTurnWaitsForTheOwner(t *testing.T) {
	for name, end := range map[string]func(chat){
		"interrupted": func(chat) {},
		"blocked":     func(c chat) { c.agent("loopproof blocked stuck"); c.ends("stuck") },
		"out of time": func(c chat) { c.ends("did not end") },
	} {
		t.Run(name, func(t *testing.T) {
			c := newChat(t)
			c.put("loopproof.json", `{"proof": {"test": "sleep 600"}, "turn": {"timeout": "200ms"}}`)
			c.prompt("Rework total.")
			c.agent(breakTotal + "; " + bendTest + "; echo true > tests/new.sh")
			end(c)
			c.prompt("Is it done?")
			c.ends("tests/total.sh still needs your approval", "!tests/new.sh")
		})
	}
}

func TestATestThatWasJudgedAfterAllDoesNotWait(t *testing.T) {
	c := newChat(t)
	c.prompt("Explain the test.")
	c.agent("echo '# adds' >> tests/total.sh; " + claimTotal)
	c.as("second").prompt("What is this?")
	c.ends("Only comments")
	c.prompt("Anything waiting?")
	c.ends()
}
