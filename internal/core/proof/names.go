package proof

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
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

// slashed writes a test's name with one separator between its groups, and no spaces.
func slashed(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ReplaceAll(name, " > ", "/"), "::", "/"), " ", "_")
}

func segments(name string) []string { return strings.Split(slashed(name), "/") }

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

// nearestTest finds the test that a mistyped or shortened name most likely means, or "".
func nearestTest(typed string, names []string) (nearest string) {
	const longest = 200
	if typed = strings.ToLower(typed); len(typed) > longest {
		return ""
	}
	best := len(typed)/3 + 1
	for _, name := range names {
		lower, parts := strings.ToLower(name), segments(strings.ToLower(name))
		_, distance := match.Nearest(typed, append(parts, lower))
		if len(typed) > 3 && strings.Contains(lower, typed) {
			distance = min(distance, 1)
		}
		if distance < best {
			best, nearest = distance, name
		}
	}
	return nearest
}
