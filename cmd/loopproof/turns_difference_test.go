package main

import "testing"

const untestedTurn = "loopproof: qualified: the checks pass; nothing tests this change"

func TestAGreenCitationProvesNoTurn(t *testing.T) {
	for name, claim := range map[string]func(chat){
		"an old test":     func(c chat) { c.agent(claimTotal) },
		"the whole check": func(c chat) { c.agent("loopproof claim done --cite check:test") },
		"an echo":         func(c chat) { c.cite("it is done", c.agent("echo verified")) },
		"an idle test":    func(c chat) { c.agent("echo true > tests/idle.sh; loopproof claim done --cite test:idle") },
	} {
		t.Run(name, func(t *testing.T) {
			c := newChat(t)
			c.prompt("Add discounts.")
			c.agent(touchShop)
			claim(c)
			c.sentBack("nothing_fails_on_base", "blocked")
			c.ends(untestedTurn)
			c.has(c.person("loopproof status --json"), `"code":"untested_change"`)
		})
	}
}

func TestWorkThatNoTestCouldShowIsNotSentBack(t *testing.T) {
	for name, work := range map[string]string{
		"an upgrade":   `echo '{}' > package-lock.json; loopproof claim upgraded --cite check:test`,
		"a test":       "echo true > tests/more.sh; loopproof claim tested --cite test:more",
		"unverifiable": touchShop + "; loopproof claim beeps --unverifiable 'there is no till'",
	} {
		t.Run(name, func(t *testing.T) {
			c := newChat(t)
			c.put("package-lock.json", "")
			c.prompt("Do it.")
			c.agent(work)
			c.ends(untestedTurn)
		})
	}
}

func TestAClaimedRefactorIsToldToThePerson(t *testing.T) {
	c := newChat(t)
	c.prompt("Tidy up.")
	c.agent(mendTotal + "; loopproof claim --refactor")
	c.ends("qualified", "the agent claims that this is a refactor")
}

func TestDroppingAFailedCriterionIsThePersonsDecision(t *testing.T) {
	c := newChat(t)
	c.prompt("Add gifts and tips.")
	c.agent(feature("gifts") + "; loopproof claim 'it has tips' --cite test:gitfs")
	c.sentBack(`did you mean "test:gifts"?`)
	c.agent("loopproof claim 'it has tips' --withdraw")
	c.ends("until you approve a dropped criterion", "type: loopproof accept")
	c.person("loopproof accept --reason 'tips can wait'")
	c.ends(provenTurn)
}
