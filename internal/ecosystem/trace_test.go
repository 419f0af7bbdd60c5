package ecosystem_test

import (
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/sys/shell"
	"loopproof/internal/testkit/ecotest"
)

// A stored tree and the disk are read alike, but that only the disk is sure of a
// step, and only a stored tree guesses at one.
func TestOneTraceFollowsScriptsAndTasks(t *testing.T) {
	files := ecotest.Files{
		"package.json": `{"scripts": {"pretest": "before", "test": "make unit", "all": "run-s test"}}`,
		"Makefile":     "unit:\n\tsh check.sh\n",
		"check.sh":     "tool a; T=other; $T",
		"deep.sh":      "cd a; sh \"$0\"",
		"app.sh":       "product",
	}
	root := ecotest.OnDisk(t, t.TempDir(), files)
	for command, want := range map[string][2]string{
		"npm test":                       {"before tool other", "before !tool !?"},
		"npm run all":                    {"before tool other", "before tool ?"},
		"bash -o errexit -xc 'make'":     {"tool other", "!tool !?"},
		"bash --norc -l check.sh":        {"tool other", "tool ?"},
		"sh app.sh | grep -q ok":         {"grep", "!product !grep"},
		"make absent; npm run absent; (": {"?", "?"},
		"sh deep.sh":                     {"", "!sh"},
	} {
		stored := all.Ecosystems.Open(files).Follow(proof.Check{Command: command})
		onDisk := all.Ecosystems.FollowOnDisk(command, root, func(string) string { return "" })
		for i, tr := range []*ecosystem.Trace{stored, onDisk} {
			var got []string
			for _, s := range tr.Steps {
				if s.Kind == ecosystem.TaskStep || s.Kind == ecosystem.FileStep || s.Followed {
					continue
				}
				name := strings.ReplaceAll(s.Name(), shell.Unknown, "?")
				if tr == onDisk && s.Certain {
					name = "!" + name
				}
				got = append(got, name)
			}
			ecotest.Equal(t, command, strings.Join(got, " "), want[i])
		}
	}
}
