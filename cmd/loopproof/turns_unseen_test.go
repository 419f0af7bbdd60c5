package main

import "testing"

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

func TestShellEditsAreTracedWithoutTheirStart(t *testing.T) {
	c := newChat(t)
	other := c.as("second")
	ran := func(c chat, script string) {
		call := c.call("Bash", hookFields{"command": script})
		call["tool_response"] = hookFields{"stdout": c.person(script)}
		c.hook("PostToolUse", call)
	}
	c.prompt("What does total do?")
	other.prompt("Rework total.")
	ran(other, mendTotal)
	other.write("price.sh", "price=1\n")
	ran(c, "cat shop.sh")
	c.ends("another conversation", "shop.sh", "price.sh")
	other.sentBack("criteria_missing")
	ran(c, breakTotal)
	c.sentBack("now fails")
}

func TestAFailingLineInACheckScriptIsTestFirstWork(t *testing.T) {
	c := newChat(t)
	c.put("loopproof.json", `{"proof": {"test": "sh tests/total.sh"}}`)
	c.prompt("Write a test for three operands first.")
	c.agent(`echo 'test $(total 1 2 3) = 6' >> tests/total.sh`)
	c.ends("red, as written")
}

func TestAClaimIsCheckedAndRedactedAsItIsMade(t *testing.T) {
	c := newChat(t)
	c.prompt("Add a comment.")
	seen := c.agent("sh -n shop.sh")
	c.agent(touchShop)
	c.has(c.cite("it loads", seen), "cannot be cited", "stale")
	c.person(`loopproof claim "it takes sk-ant-0123456789abcdefghij" --cite check:test`)
	c.has(c.person("loopproof status --json"), "it takes [redacted]", "!it loads")
}

func TestAnEditWhileTheShellOnlyReadsIsThePersons(t *testing.T) {
	c := newChat(t)
	c.prompt("What does total do?")
	c.agent("cat shop.sh | head -3")
	c.person(breakTotal)
	c.ends("while the agent only read", "shop.sh")

	c.prompt("Copy it.")
	c.agent("sed -n 'w copy.sh' shop.sh")
	c.sentBack("criteria_missing")
}

// meanwhile is the person's edit while the model thinks.
func meanwhile(script string) string { return "sleep 1.1; " + script + "; sleep 1.1" }

func TestThePersonsEditInMidTurnIsNotBlamed(t *testing.T) {
	c := newChat(t)
	c.prompt("Do the tests pass?")
	c.agent("sh run-tests.sh")
	c.person(meanwhile(touchShop))
	c.ends("none of the agent's tools was running", "shop.sh")

	c.prompt("Add a greeting.")
	c.write("greet.sh", "echo hello\n")
	c.person(meanwhile(breakTotal + "; echo false > tests/later.sh; rm README.md"))
	c.cite("it greets", c.agent("sh greet.sh"))
	c.ends("qualified", "none of the agent's tools was running", "shop.sh", "tests/later.sh")
}

func TestALateWriteHidesNothing(t *testing.T) {
	c := newChat(t)
	c.prompt("Multiply.")
	c.agent(breakTotal)
	c.person(meanwhile(bendTest))
	c.agent(claimTotal)
	c.ends("unproven", "test_change_needs_approval", "set the standard")

	c.prompt("Do the tests pass?")
	c.agent("true &")
	c.person(meanwhile(touchShop))
	c.sentBack("criteria_missing")
}
