package jvm

import (
	"fmt"
	"slices"
	"strings"
)

// A node is an element of a POM, or a statement of a script.
type node struct {
	// key tells it from its siblings, in any version of the file.
	key string
	// Its text begins where the previous sibling's ends.
	start, end int
	// judges marks a check part, and meaning is then its text without layout and comments.
	judges  bool
	meaning string
	// children, which begin at inner, are listed only if it may hold check parts.
	inner    int
	children []*node
}

// holdsChecks reports whether it is a check part, or has one inside it.
func (n *node) holdsChecks() bool {
	return n.judges || slices.ContainsFunc(n.children, (*node).holdsChecks)
}

// onlyChecks reports whether it has nothing inside it but check parts.
func (n *node) onlyChecks() bool {
	return n.judges || len(n.children) > 0 && !slices.ContainsFunc(n.children, func(c *node) bool { return !c.onlyChecks() })
}

// checkText is the meaning of all its check parts.
func (n *node) checkText() string {
	if n.judges {
		return n.meaning + "\n"
	}
	var all strings.Builder
	for _, c := range n.children {
		all.WriteString(c.checkText())
	}
	return all.String()
}

// numbered makes the keys of siblings unique.
func numbered(siblings []*node) []*node {
	seen := map[string]int{}
	for _, n := range siblings {
		seen[n.key]++
		n.key = fmt.Sprint(n.key, "#", seen[n.key])
	}
	return siblings
}

// grafter gives the graft that ecosystem.Change.Split wants, for the files that parse can read.
func grafter(parse func(text string) (*node, bool)) func(source, checks string) (string, bool) {
	return func(source, checks string) (string, bool) {
		have, readable := parse(source)
		want, readableToo := parse(checks)
		if !readable || !readableToo {
			return "", false
		}
		return graft{source, checks}.node(have, want), true
	}
}

type graft struct{ source, checks string }

// node is the text of have, with the check parts of want. Either may be nil.
func (g graft) node(have, want *node) string {
	switch {
	case have == nil && want.holdsChecks():
		return g.checks[want.start:want.end]
	case have == nil, want == nil && have.onlyChecks():
		return ""
	case want == nil:
		want = &node{}
	case have.judges && have.meaning != want.meaning:
		return g.checks[want.start:want.end]
	}
	if have.judges || !have.holdsChecks() && !want.holdsChecks() {
		return g.source[have.start:have.end]
	}
	if have.inner < have.start { // It has no inside, as in <properties/>.
		return g.checks[want.start:want.end]
	}
	return g.children(have, want)
}

// children puts a part that have lacks before the next sibling that both have.
func (g graft) children(have, want *node) string {
	present := map[string]bool{}
	for _, c := range have.children {
		present[c.key] = true
	}
	twins, before, lacking := map[string]*node{}, map[string]string{}, ""
	for _, c := range want.children {
		if present[c.key] {
			twins[c.key], before[c.key], lacking = c, lacking, ""
		} else {
			lacking += g.node(nil, c)
		}
	}
	pieces, rest := []string{g.source[have.start:have.inner]}, have.inner
	for _, c := range have.children {
		pieces, rest = append(pieces, before[c.key], g.node(c, twins[c.key])), c.end
	}
	if lacking == "" && strings.Join(pieces, "") == g.source[have.start:rest] {
		return g.source[have.start:have.end]
	}
	var out strings.Builder
	for i, piece := range append(pieces, lacking) {
		// A statement that was first in its file, or followed a semicolon, has no line break before it.
		if i > 0 && out.Len() > 0 && piece != "" && !strings.ContainsAny(piece[:1], " \t\r\n<;") && !strings.HasSuffix(out.String(), "{") {
			out.WriteByte('\n')
		}
		out.WriteString(piece)
	}
	return out.String() + g.source[rest:have.end]
}
