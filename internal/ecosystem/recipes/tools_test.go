package recipes_test

import (
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/ecotest"
)

func TestTrouble(t *testing.T) {
	t.Parallel()
	project := ecotest.Files{
		"Makefile": "direct:\n\tabsent-tool\nshell:\n\tcd . && absent-tool\nred:\n\t@cat words; false\n",
		"justfile": "absent:\n  absent-tool\n",
		"words":    "sh: 1: pytest: not found\ngo tset: unknown command\n/usr/bin/python3: No module named pytest\nerror: unexpected argument '--x'\n",
	}
	const missing, bad = proof.MissingTool, proof.BadArguments
	for _, c := range []struct {
		needs, command string
		cause          proof.Cause
		says           string
	}{
		{"make", "make direct", missing, "absent-tool"},
		{"make", "make shell", missing, "absent-tool"},
		{"just", "just absent", missing, "absent-tool"},
		{"make", "make nope", bad, "No rule"},
		{"just", "just nope", bad, "nope"},
		{"make", "make red", "", ""},
	} {
		ecotest.WantTrouble(t, c.needs, c.command, project, c.cause, c.says)
	}
}
