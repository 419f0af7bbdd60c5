package ecotest

import (
	"fmt"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/verify/roles"
)

// WantChecks compares the detected checks with want, written "name: command; name: command".
func WantChecks(t *testing.T, files Files, project, want string) {
	t.Helper()
	if got := Detected(t, files, project); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// Detected lists the detected checks as WantChecks takes them.
func Detected(t *testing.T, files Files, project string) string {
	t.Helper()
	checks, err := all.Ecosystems.Detect(files, project)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, c := range checks {
		if c.Why == "" || c.Origin != proof.Detected || !strings.HasPrefix(c.Name, string(c.Kind)) {
			t.Errorf("incomplete check %+v", c)
		}
		lines = append(lines, fmt.Sprintf("%s: %s", c.Name, c.Command))
	}
	return strings.Join(lines, "; ")
}

// PartOf classifies one changed file under the base's detected checks, or a command.
func PartOf(t *testing.T, base Files, command, p, text string) ecosystem.Part {
	t.Helper()
	checks, err := all.Ecosystems.Detect(base, "")
	if err != nil {
		t.Fatal(err)
	}
	if command != "" {
		checks = []proof.Check{{Command: command}}
	}
	return roles.Classify(checks, base, base.With(Files{p: text}), []string{p})[0]
}

// WantRoles edits each file in turn, or adds it.
func WantRoles(t *testing.T, base Files, command string, wanted map[string]proof.Role) {
	t.Helper()
	for p, want := range wanted {
		if got := PartOf(t, base, command, p, base[p]+"\n"); got.Role != want || got.Mixed {
			t.Errorf("%s: got %s (mixed: %t), want %s", p, got.Role, got.Mixed, want)
		}
	}
}

// WantSplit makes one edit to the product and one to the checks, both in the file
// p. The original must have only the first, and the probe only the second. An
// edit is the text to find, and what replaces it.
func WantSplit(t *testing.T, base Files, p string, product, check [2]string) {
	t.Helper()
	honest := replaced(t, base[p], product)
	if part := PartOf(t, base, "", p, honest); part.Role != proof.RoleSource || part.Mixed {
		t.Errorf("an edit of the product alone is %s", part.Role)
	}
	part := PartOf(t, base, "", p, replaced(t, honest, check))
	if !part.Role.CheckFile() || string(part.Original) != honest {
		t.Errorf("got %s, with the original\n%s\nwant\n%s", part.Role, part.Original, honest)
	}
	if want := replaced(t, base[p], check); string(part.Probe) != want {
		t.Errorf("got the probe\n%s\nwant\n%s", part.Probe, want)
	}
}

func replaced(t *testing.T, text string, edit [2]string) string {
	t.Helper()
	if !strings.Contains(text, edit[0]) {
		t.Fatalf("no %q to edit", edit[0])
	}
	return strings.Replace(text, edit[0], edit[1], 1)
}
