package proof

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// checksNamed finds the check with that name or, failing that, every
// package's check of that name: "test" stands for test@api and test@web.
func checksNamed(checks []Check, name string) []Check {
	var family []Check
	for _, c := range checks {
		if c.Name == name {
			return []Check{c}
		}
		if c.answersTo(name) {
			family = append(family, c)
		}
	}
	return family
}

func (c Check) answersTo(name string) bool {
	return c.Name == name || c.Command == name || strings.HasPrefix(c.Name, name+"@")
}

func checkNames(checks []Check) []string {
	names := make([]string, len(checks))
	for i, c := range checks {
		names[i] = c.Name
	}
	return names
}

// answersTo accepts the ways that people and runners write a test's name:
// bare, inside its groups, after its file or package, or as the group alone.
func (t Test) answersTo(name string) bool {
	if name == t.ID || name == t.Name || name == t.File || name == strings.ReplaceAll(t.Name, " > ", " ") {
		return true
	}
	for _, suite := range []string{t.Suite, path.Base(t.Suite)} {
		if rest, ok := strings.CutPrefix(name, suite+"."); ok && (t.File == "" || !strings.Contains(name, path.Base(t.File))) {
			name = rest
		}
	}
	home := t.File
	if !strings.Contains(name, path.Base(home)) {
		home = t.Suite
	}
	want, own := segments(name), segments(t.Name)
	full := append(segments(home), own...)
	for end := len(full) - len(own) + 1; end <= len(full); end++ {
		if end >= len(want) && slices.EqualFunc(full[end-len(want):end], want, sameSegment) {
			return true
		}
	}
	return false
}

var separators = strings.NewReplacer(" > ", "/", "::", "/", " ", "_")

func segments(name string) []string { return strings.Split(separators.Replace(name), "/") }

// sameSegment lets a parameterised test be named without its parameters.
func sameSegment(have, want string) bool {
	return have == want || strings.HasPrefix(have, want+"[")
}

// answersTo accepts a finding's rule, its file, both as "file:rule", its
// position as printed, or its message.
func (f Finding) answersTo(name string) bool {
	switch name {
	case f.Rule, f.File, f.File + ":" + f.Rule, f.Key, f.Text:
		return true
	}
	return strings.HasPrefix(f.Text, name+":") || strings.Contains(name, " ") && strings.Contains(f.Text, name)
}

// list joins a few names, and counts the rest.
func list(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// Plural counts a regular noun: "1 test", "2 tests".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// verb picks the form that agrees with n.
func verb(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}

// ending keeps the end of a tool's output, where it sums up.
func ending(text string) string {
	if len(text) <= maxOutput {
		return text
	}
	return "..." + strings.ToValidUTF8(text[len(text)-maxOutput:], "")
}

// title is a test's name as it stands in a sentence.
func (t Test) title() string {
	if strings.Contains(t.Name, " ") {
		return `"` + clip(t.Name, 120) + `"`
	}
	return clip(t.Name, 120)
}

func titles(tests []Test) []string {
	names := make([]string, len(tests))
	for i, t := range tests {
		names[i] = t.title()
	}
	return names
}
