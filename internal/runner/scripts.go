package runner

import (
	"maps"
	"slices"

	"loopproof/internal/proof"
)

var measureWords = words("score scores scoring bench benchmark measure metric metrics eval evaluate")

// Scripts lists the project's files that a measuring command runs. A program
// whose output another command reads is what is being measured, unless its name
// says otherwise.
func Scripts(command string, files Files) []string {
	t := newTree(files)
	tr := follow(t, proof.Check{Command: command})
	found := set{}
	for p, role := range tr.roles {
		if role == proof.RoleConfig && t.has(p) {
			found[p] = true
		}
	}
	s, _ := readShell(command, "", "")
	for _, c := range s.calls {
		word, _ := program(c)
		for _, p := range t.expand(c.dir, word) {
			if t.has(p) && (!c.observed || measureWords.any(nameWords(stem(p)))) {
				found[p] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}
