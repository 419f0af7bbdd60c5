package tree

import "strings"

// Only returns rules under which nothing counts but what o.Include names.
func Only(o Options) (*Rules, error) {
	r, err := newRules(o)
	if err == nil {
		r.ignores[""] = []*ignoreFile{compileIgnore("", "", "*\n", false)}
	}
	return r, err
}

// Literal makes a glob that matches one path, and what lies in it.
func Literal(path string) string {
	if path == "." {
		return "**"
	}
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `{`, `\{`).Replace(path)
}
