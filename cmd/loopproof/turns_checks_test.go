package main

import "testing"

func TestATurnNeedsEachWholeCheckToPass(t *testing.T) {
	c := newChat(t)
	const single = `To run one test: sh tests/NAME.sh`
	c.put("LOOPPROOF.md", single+"\n")
	c.put("loopproof.json", `{"proof": {"test": {"command": "sh run-tests.sh", "junit": "results.xml"},
		"typecheck": "! grep untyped shop.sh", "lint": "! grep untidy shop.sh"}}`)
	c.has(c.hook("SessionStart", nil).HookSpecificOutput.AdditionalContext, single)
	c.prompt("Rework total.")

	c.agent(breakTotal)
	c.has(c.cite("noughts add up", c.agent("loopproof exec -- sh tests/nought.sh")), "Recorded")
	c.sentBack("total passed on the base and now fails")
	c.agent(mendTotal + `; echo '# untyped' >> shop.sh; loopproof claim "noughts add up" --cite test:nought`)
	c.sentBack(`"typecheck"`, `!"lint"`)
	c.agent(mendTotal + "; echo '# untidy' >> shop.sh")
	c.sentBack(`"lint"`, `!"typecheck"`)

	// Neither way out can be taken without a reason.
	for _, command := range []string{"waive lint", "waive lint --reason ' '", "claim tidy --unverifiable ' '"} {
		if out, exit := c.try("loopproof " + command); exit == 0 {
			t.Errorf("%s was recorded: %s", command, out)
		}
	}
	c.agent(mendTotal)
	c.ends(provenTurn, "ok   test", "ok   typecheck", "ok   lint")
}
