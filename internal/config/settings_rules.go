package config

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	agents "loopproof/internal/agent/all"
	"loopproof/internal/core/budget"
	"loopproof/internal/core/proof"
	"loopproof/internal/sys/jsonc"
)

// valueRules are the values of the rule tag.
var valueRules = sync.OnceValue(func() jsonc.Rules {
	return jsonc.Rules{
		"agent":     {OneOf: agents.Launchable().Names()},
		"builder":   {Clean: cleanBuilder, Pattern: agents.Pattern()},
		"kind":      {OneOf: []string{string(proof.KindTest), string(proof.KindTypecheck), string(proof.KindLint), string(proof.KindBuild)}},
		"direction": {OneOf: []string{"maximize", "minimize"}},
		"line":      {Clean: oneLine},
		"command":   {Clean: cleanCommand},
		"scope":     {Clean: budget.CleanScope},
		"glob":      {Clean: CleanGlob},
		"files":     {Clean: cleanFiles},
		"folder":    {Clean: CleanPath},
		"input":     {Clean: cleanInput},
		"variable":  {Clean: cleanVariable},
	}
})

func cleanBuilder(name string) (string, error) {
	_, err := agents.Builder(name)
	return name, cmp.Or(err, refuseControls(name, ""))
}

func oneLine(text string) (string, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return "", errors.New("is empty; fill it in, or remove it")
	}
	return text, refuseControls(text, "")
}

// refuseControls catches Windows paths, where JSON reads the \f of
// "tests\fixtures" as a form feed.
func refuseControls(text, allowed string) error {
	for _, r := range text {
		if unicode.IsControl(r) && !strings.ContainsRune(allowed, r) {
			return fmt.Errorf(`holds the control character %q; remove it, or if you meant a backslash, write \\ (or / in a path)`, r)
		}
	}
	return nil
}

func cleanCommand(command string) (string, error) {
	if strings.TrimSpace(command) == "" {
		return "", errors.New("is an empty command, which would always pass; write the command, or remove it (false turns a check off)")
	}
	return command, refuseControls(command, "\n\t")
}

func cleanInput(input string) (string, error) {
	input, err := oneLine(input)
	if strings.HasPrefix(input, "$") && !regexp.MustCompile(`^\$[A-Za-z_][A-Za-z0-9_]*$`).MatchString(input) {
		return "", fmt.Errorf(`is %q, which names no variable; write one name, as in "$DATABASE_URL"`, input)
	}
	return input, err
}

// cleanVariable does not quote what it refuses, which may be the secret itself.
func cleanVariable(name string) (string, error) {
	name = strings.TrimPrefix(strings.TrimSpace(name), "$")
	if !regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.-]*$`).MatchString(name) {
		return "", errors.New(`is not a variable's name; write the name and never the value, as in "PARTNER_CODE"`)
	}
	return name, nil
}

// CleanPath is the rule for a relative path that stays inside the project.
func CleanPath(name string) (string, error) {
	name, err := oneLine(name)
	switch {
	case err != nil:
		return "", err
	case strings.Contains(name, `\`):
		return "", fmt.Errorf("has a backslash in %#q; separate folders with /", name)
	case name[0] == '/', strings.HasPrefix(name, "~/"), strings.HasPrefix(name[1:], ":/"), slices.Contains(strings.Split(name, "/"), ".."):
		return "", fmt.Errorf(`is %q, which may lead out of the project; write a relative path, with no ".."`, name)
	}
	return path.Clean(name), nil
}

// CleanGlob trims a glob, and refuses one that could never match as meant. Its
// slashes stay, since they say where it is anchored, as in .gitignore. The
// error is written to follow the name of the setting or flag.
func CleanGlob(glob string) (string, error) {
	glob, err := oneLine(glob)
	if err != nil {
		return "", err
	}
	// Brackets occur in real file names. Any other backslash is a separator.
	unescaped := strings.NewReplacer(`\[`, "[", `\]`, "]", `\{`, "{", `\}`, "}").Replace(glob)
	if strings.HasPrefix(unescaped, "/") {
		unescaped = "." + unescaped
	}
	switch _, err := CleanPath(unescaped); {
	case err != nil:
		return "", err
	case glob[0] == '!':
		return "", fmt.Errorf("is %q, but a glob cannot be negated; list only the paths that it should match", glob)
	case !doublestar.ValidatePattern(glob):
		return "", fmt.Errorf(`is %q, which is not a valid glob; close every [ and {, as in "src/**/*.{js,ts}"`, glob)
	}
	return glob, nil
}

// cleanFiles is for a glob that is joined to a folder, and so has no anchor.
func cleanFiles(glob string) (string, error) {
	if _, err := CleanGlob(glob); err != nil {
		return "", err
	}
	return CleanPath(glob)
}
