package runner

import (
	"maps"
	"path"
	"slices"
	"strings"

	"loopproof/internal/proof"
)

var measureWords = words("score scores scoring bench benchmark measure metric metrics eval evaluate review critic render capture ready readiness")

// Scripts lists the files that a measuring command runs. They may lie outside
// the tree, or not exist. A program that one of them runs in turn, or whose
// output another command reads, is what is being measured, unless its name says
// otherwise.
func Scripts(command string, files Files) []string {
	t := newTree(files)
	tr := follow(t, proof.Check{Command: command})
	found := set{}
	for p, role := range tr.roles {
		if role == proof.RoleConfig && t.has(p) && measureWords.any(nameWords(stem(p))) {
			found[p] = true
		}
	}
	s, _ := readShell(command, "", "")
	for _, c := range s.calls {
		word, _ := program(c)
		if word == "" || strings.Contains(word, unknown) || c.observed && !measureWords.any(nameWords(stem(word))) {
			continue
		}
		if !path.IsAbs(word) {
			word = path.Join(c.dir, word)
		}
		found[word] = true
		if c.name() == "go" {
			for _, p := range t.in(word) {
				found[p] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}
