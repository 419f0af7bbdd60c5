package main

import "testing"

func TestFittedCodeIsPutToTheAgentOnce(t *testing.T) {
	c := newChat(t)
	c.put("tests/test_fees.py", `assert fee("family") == 990`+"\n")
	const addFee = `printf 'def fee(plan):\n    if plan == "family":\n        return 990\n' > fees.py; `
	c.prompt("Work out the fees.")
	c.agent(addFee + claimTotal)
	c.sentBack("fees.py:2 looks fitted to the tests", "blocked", "!gives the answer")
	c.ends("until you approve", "fees.py:2 gives the answer that tests/test_fees.py:1 expects")
	c.person("loopproof accept --reason meant && loopproof verify")
}

func TestWhatTheRequestDictatesIsNotFitted(t *testing.T) {
	c := newChat(t)
	c.put("tests/test_fees.py", `assert fee("family") == 990`+"\n")
	c.commitBug()
	c.prompt("The family plan costs 990.")
	c.agent(`printf 'def fee(plan):\n    if plan == "family":\n        return 990\n' > fees.py; ` + mendTotal + "; " + claimTotal)
	c.ends("fees.py:1 adds fee, which only tests call", "!fitted")
}
