// Package match has word lists and regular expressions that cost nothing until
// they are used. A hook starts a process for every event, and so would pay for
// every map and every compiled pattern in a package's variables.
package match

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Words is a list of words, with white space between them.
type Words string

// Has reports whether word is one of the words.
func (w Words) Has(word string) bool {
	list := string(w)
	for from := 0; word != ""; {
		i := strings.Index(list[from:], word)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(word)
		if (start == 0 || list[start-1] <= ' ') && (end == len(list) || list[end] <= ' ') {
			return !strings.ContainsAny(word, " \t\n")
		}
		from = start + 1
	}
	return false
}

// Any reports whether the list has one of the items.
func (w Words) Any(items []string) bool { return slices.ContainsFunc(items, w.Has) }

// List gives the words in order.
func (w Words) List() []string { return strings.Fields(string(w)) }

// A Pattern is a regular expression that is compiled at its first use.
type Pattern struct {
	expr     string
	once     sync.Once
	compiled *regexp.Regexp
}

// Regexp makes a Pattern. It must stay one expression: the compiler then lays
// out a package's variable at build time, if expr is a constant.
func Regexp(expr string) *Pattern { return &Pattern{expr: expr} }

// Compiled panics if the expression is malformed.
func (p *Pattern) Compiled() *regexp.Regexp {
	p.once.Do(func() { p.compiled = regexp.MustCompile(p.expr) })
	return p.compiled
}

// String gives the expression.
func (p *Pattern) String() string { return p.expr }

// Matches reports whether text holds a match. A nil Pattern matches nothing.
func (p *Pattern) Matches(text string) bool { return p != nil && p.Compiled().MatchString(text) }

// Groups gives the first match and its groups, or nil.
func (p *Pattern) Groups(text string) []string {
	if p == nil {
		return nil
	}
	return p.Compiled().FindStringSubmatch(text)
}
