package main

import (
	"testing"
)

func TestSettingsEditedAfterAnAbortAreTheOwners(t *testing.T) {
	c := newChat(t)
	c.prompt("Add a comment.")
	c.agent(touchShop)
	c.put("loopproof.json", `{"proof": {"test": "sh tests/total.sh"}}`)
	c.has(c.prompt("Try again."), "shop.sh", "!loopproof.json")
	c.agent(touchShop + `; loopproof claim "it works" --cite check:test`)
	c.ends(provenTurn, "sh tests/total.sh", "!approval")
}

func TestAnAgentsSettingsNeverGovern(t *testing.T) {
	c := newChat(t)
	const loosen = `echo '{"proof": {"test": "true"}, "turn": {"max_blocks": 0}}' > loopproof.json`
	c.prompt("Rework total.")
	c.agent(loosen + "; " + breakTotal + "; " + claimTotal)
	c.sentBack("now fails")
	c.agent(mendTotal + " && git commit -qam mine")
	c.ends("needs your approval")

	later := c.as("second")
	later.prompt("Rework it again.")
	later.agent(breakTotal + "; " + claimTotal)
	later.sentBack("now fails")
	later.agent(mendTotal)
	later.ends("loopproof.json still needs your approval")
	later.has(later.agent("loopproof accept --reason mine"), "the owner's decision")

	c.person(touchShop + " && git commit -qam unrelated")
	c.prompt("Anything waiting?")
	c.ends("loopproof.json still needs your approval")
	c.has(c.person("loopproof accept --reason meant"), "loopproof.json")
	c.prompt("Rework it.")
	c.agent(breakTotal)
	c.ends("unproven, after the agent was sent back 0 times", "test: true", "!approval")
}

func TestAChangedTestWaitsForTheOwner(t *testing.T) {
	for name, settle := range map[string]string{
		"accepted": "loopproof accept --reason meant", "committed": "git commit -qam meant", "edited": "echo >> tests/total.sh",
	} {
		t.Run(name, func(t *testing.T) {
			c := newChat(t)
			c.prompt("Totals should multiply.")
			c.agent(breakTotal + "; " + bendTest + "; " + claimTotal)
			c.ends("needs your approval", "tests/total.sh")
			if _, exit := c.try("loopproof verify"); exit != 11 {
				t.Errorf("verify exits %d", exit)
			}
			c.prompt("Add a comment.")
			c.agent(touchShop + "; " + claimTotal)
			c.ends(provenTurn, "tests/total.sh still needs your approval")
			c.person(settle)
			c.prompt("Anything waiting?")
			c.ends()
		})
	}
}

func TestARemovedTestIsPutToTheAgentOnce(t *testing.T) {
	c := newChat(t)
	c.prompt("Tidy up.")
	c.agent("rm tests/nought.sh; " + claimTotal)
	c.sentBack("fewer_tests")
	c.ends("needs your approval")
}

func TestTheOwnersLaterSettingsAreTheirOwn(t *testing.T) {
	c := newChat(t)
	c.prompt("Add a comment.")
	c.agent(touchShop + `; loopproof claim "it works" --cite check:test`)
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
	c.ends(provenTurn)
	c.prompt("Anything waiting?")
	c.ends()
}
