package ecotest

import (
	"slices"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/testkit/testenv"
)

// Places lists findings by file and rule, or else by key.
func Places(found []proof.Finding) string {
	var all []string
	for _, f := range found {
		if f.File == "" {
			all = append(all, f.Key)
		} else {
			all = append(all, strings.TrimSpace(f.File+" "+f.Rule))
		}
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}

func keys(found []proof.Finding) string {
	var all []string
	for _, f := range found {
		all = append(all, f.Key)
	}
	slices.Sort(all)
	return strings.Join(all, "\n")
}

// WantFindings runs a real tool twice, in two folders, the second time with the
// line "//MOVE" or "#MOVE" grown longer. The findings must be the same ones, at
// the Places in want.
func WantFindings(t *testing.T, needs, command string, files Files, want string) {
	t.Helper()
	t.Run(command[:min(len(command), 24)], func(t *testing.T) {
		t.Parallel()
		testenv.Need(t, strings.Fields(needs)...)
		var seen []string
		for _, lines := range []int{1, 12} {
			moved := Files{}
			for name, text := range files {
				moved[name] = strings.NewReplacer("//MOVE\n", strings.Repeat("// x\n", lines), "#MOVE\n", strings.Repeat("# x\n", lines)).Replace(text)
			}
			got := Check(t, OnDisk(t, t.TempDir(), moved), command)
			Equal(t, "outcome", got.Outcome(), proof.Failed)
			Equal(t, "findings in\n"+got.Output, Places(got.Findings), want)
			seen = append(seen, keys(got.Findings))
		}
		Equal(t, "keys", seen[1], seen[0])
	})
}

// WantTrouble runs a command that cannot run for that cause, and whose
// explanation says so. With no cause, it must be an ordinary failure.
func WantTrouble(t *testing.T, needs, command string, files Files, cause proof.Cause, says string) {
	t.Helper()
	t.Run(command, func(t *testing.T) {
		t.Parallel()
		testenv.Need(t, strings.Fields(needs)...)
		switch got := Check(t, OnDisk(t, t.TempDir(), files), command); {
		case cause == "":
			Equal(t, "outcome", got.Outcome(), proof.Failed)
		case got.Trouble == nil:
			t.Fatalf("no trouble in exit %d:\n%s", got.Exit, got.Output)
		default:
			Equal(t, "cause", got.Trouble.Cause, cause)
			Contains(t, "explanation", got.Trouble.Message+"\n"+got.Trouble.Remedy, says)
		}
	})
}
