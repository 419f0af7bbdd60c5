package proof

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// A request is the words of a task or a prompt, in lower case, with a space
// around each.
type request string

func requestOf(text string) request {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return request(" " + strings.Join(words, " ") + " ")
}

// says reports whether the request holds the words of one of the phrases, in order.
func (r request) says(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool {
		words := requestOf(phrase)
		return len(words) > len(" ab ") && strings.Contains(string(r), string(words))
	})
}

// names reports whether the request is about this failure, which is then never old.
// tools are the programs that the check runs.
func (r request) names(c Check, tools []string, f failure) bool {
	switch f.kind {
	case failedTest:
		name, _, _ := strings.Cut(f.test.Name, "[")
		parts := segments(name)
		own := parts[len(parts)-1]
		// A group such as "cart" or "parse" is any request's word. TestCart is not.
		inFunction := strings.HasPrefix(strings.ToLower(parts[0]), "test") && r.says(parts[0])
		if inFunction || r.says(name, own, strings.ReplaceAll(own, "_", " ")) || r.saysFile(f.test.File) {
			return true
		}
	case failedSuite:
		if r.saysFile(f.suite.Path) {
			return true
		}
	case failedFinding:
		if strings.ContainsAny(f.finding.Rule, "-0123456789") && r.says(f.finding.Rule) {
			return true
		}
	}
	return r.namesCheck(c, tools)
}

func (r request) saysFile(file string) bool { return path.Ext(file) != "" && r.says(path.Base(file)) }

// namesCheck does not take the words "test" and "build" for names, since
// requests such as "build a cart, with a test" use them freely.
func (r request) namesCheck(c Check, tools []string) bool {
	family, _, _ := strings.Cut(c.Name, "@")
	switch {
	case strings.Contains(c.Command, " ") && r.says(c.Command):
		return true
	case c.Kind == KindBuild:
		return r.says("the build")
	case family != string(c.Kind) && r.says(strings.TrimPrefix(family, string(c.Kind)+"-")):
		return true
	case c.Kind == KindLint:
		return r.says("lint", "linter", "linters", "linting") || r.says(tools...)
	case c.Kind == KindTypecheck:
		return r.says("typecheck", "typechecks", "type check", "type checker", "type error", "type errors") || r.says(tools...)
	}
	return false
}
