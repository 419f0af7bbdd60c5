package main

import "testing"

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
}
