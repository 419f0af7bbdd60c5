package main

import "testing"

func TestUnprovenWorkStaysTheAgents(t *testing.T) {
	for name, leave := range map[string]func(chat){
		"interrupted": func(chat) {},
		"blocked":     func(c chat) { c.agent("loopproof blocked stuck"); c.ends("stuck") },
		"committed":   func(c chat) { c.agent("git commit -qam wip") },
	} {
		t.Run(name, func(t *testing.T) {
			c := newChat(t)
			c.prompt("Tidy up.")
			c.agent(breakTotal)
			leave(c)
			c.prompt("What is this?")
			c.ends()
			c.prompt("Continue.")
			c.agent(`echo 'gifts=yes' > gifts.sh; loopproof claim "it loads" --cite test:nought`)
			c.sentBack("total passed on the base and now fails")
		})
	}
}

func TestThePersonTakesUnprovenWorkOver(t *testing.T) {
	for name, take := range map[string]string{"committed": "git commit -qam mine", "edited": touchShop} {
		t.Run(name, func(t *testing.T) {
			c := newChat(t)
			c.prompt("Tidy up.")
			c.agent(breakTotal)
			c.person(take)
			c.prompt("Add gifts.")
			c.agent(feature("gifts"))
			c.ends("total already fails on the base")
		})
	}
}

func TestInterruptedWorkIsProvenByALaterClaim(t *testing.T) {
	c := newChat(t)
	c.commitBug()
	c.prompt("Mend it.")
	c.agent(mendTotal)
	c.has(c.prompt("Continue."), "cut short", "shop.sh")
	c.agent(claimTotal)
	c.ends(provenTurn)
	c.prompt("Add a comment.")
	c.agent("echo '# In cents.' >> shop.sh")
	c.ends("Only comments")
}

func TestATestWrittenFirstMustEndGreenAsWritten(t *testing.T) {
	c := newChat(t)
	c.prompt("Write a failing test.")
	c.write("tests/double.sh", ". ./shop.sh; test \"$(double 4)\" = 8\n")
	c.ends(redAsWritten)
	c.prompt("Make it pass.")
	c.agent(feature("gifts"))
	c.sentBack("double fails")
	c.agent("echo true > tests/double.sh")
	c.ends("until you approve", "tests/double.sh")
}
