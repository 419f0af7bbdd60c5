package ecotest

import (
	"slices"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/probe"
	"loopproof/internal/ecosystem/results"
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

// A Lint is a run of a real linter or type checker, and how far it should be seen to get.
type Lint struct {
	Name, Command string
	Files         Files
	// Trouble and Stopped are parts of those texts, and empty if there is none.
	Trouble, Stopped string
	// Unread lists what the findings kept from being examined, and Places are all the findings.
	Unread, Places string
}

// WantLints runs each as a lint check, in a project made of base and its own files.
func WantLints(t *testing.T, needs string, base Files, lints []Lint) {
	t.Helper()
	for _, l := range lints {
		t.Run(l.Name, func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, strings.Fields(needs)...)
			root := OnDisk(t, t.TempDir(), base)
			l.Files.Write(t, root)
			check := proof.Check{Command: l.Command, Kind: proof.KindLint}
			l.verify(t, Observe(t, probe.Setup{Check: check, Root: root, Project: root, RootCache: t.TempDir()}))
		})
	}
}

func (l Lint) verify(t *testing.T, got Observed) {
	t.Helper()
	trouble := ""
	if got.Trouble != nil {
		trouble = got.Trouble.Message
		Equal(t, "cause", got.Trouble.Cause, proof.ExaminedNothing)
	}
	Equal(t, "has trouble", trouble != "", l.Trouble != "")
	Contains(t, "trouble", trouble, l.Trouble)
	Equal(t, "has stopped", got.Stopped != "", l.Stopped != "")
	Contains(t, "stopped", got.Stopped, l.Stopped)
	if l.Stopped == "" {
		var unread []string
		for _, f := range got.Findings {
			unread = append(unread, f.Unread)
		}
		Equal(t, "unread", strings.TrimSpace(strings.Join(results.Distinct(unread), " ")), l.Unread)
		Equal(t, "findings", Places(got.Findings), l.Places)
	}
	if t.Failed() {
		t.Logf("exit %d, trouble %q, stopped %q, output:\n%s", got.Exit, trouble, got.Stopped, got.Tail)
	}
}
