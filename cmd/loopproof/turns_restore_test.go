package main

import (
	"strings"
	"testing"
)

func TestWorkThatATurnUndidCanBeRestored(t *testing.T) {
	c := newChat(t)
	c.person("echo '# a day of work' >> shop.sh; echo 'echo draft' > draft.sh")
	c.prompt("Clean up.")
	c.agent("git checkout -q . && git clean -qfd")
	c.ends("taken out of draft.sh, shop.sh", "loopproof restore --turn-id turn-")

	const restore = `loopproof restore --turn-id "$(loopproof report --turn | awk '$1 == "turn" { sub(",", ""); print $2; exit }')"`
	c.has(c.person(restore+" draft.sh; ls -l draft.sh"), "Restored 1 file", "-rw-------")
	c.person("echo '# since' >> shop.sh")
	if output, exit := c.try(restore); exit != 11 {
		t.Errorf("with an edit in the way, restore exits %d: %s", exit, output)
	}
	c.has(c.person("git checkout -q shop.sh; "+restore+"; cat shop.sh"), "a day of work")

	c.prompt("Add gifts.")
	c.agent("git checkout -q . && git clean -qfd && " + feature("gifts"))
	c.ends(provenTurn, "taken out of draft.sh, shop.sh", "loopproof restore --turn-id turn-")

	c.person("git add -A && git commit -qm gifts; echo '# A thought.' >> shop.sh; echo idea > ideas.md")
	c.prompt("Reword that.")
	c.agent("sed -i.bak s/thought/plan/ shop.sh && rm shop.sh.bak")
	c.ends("Only comments", "!taken out")

	c.prompt("Keep my ideas on a branch.")
	c.agent("git checkout -qb ideas && git add ideas.md && git commit -qm ideas && git checkout -q main")
	c.has(c.hook("Stop", nil).SystemMessage, "!taken out")

	c.prompt("Start afresh.")
	c.agent("git reset -q --hard")
	_, command, _ := strings.Cut(c.prompt("Stop!"), "taken out of shop.sh (to have it back: ")
	c.has(c.person(strings.TrimSuffix(command, ").")+"\ncat shop.sh"), "A plan")
}
