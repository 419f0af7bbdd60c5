package results

import (
	"regexp"
	"sync"
)

// A pattern is a regular expression that is compiled at its first use. Compiling
// them all takes milliseconds, which every hook event and shim would pay.
type pattern func() *regexp.Regexp

func lazy(expr string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

func (p pattern) matches(text string) bool { return p().MatchString(text) }

func (p pattern) groups(text string) []string { return p().FindStringSubmatch(text) }
