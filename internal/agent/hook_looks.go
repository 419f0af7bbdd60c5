package agent

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// onlyLooks reports whether a command line is made of nothing but the common
// ways to read a project. Codex has no other tool for that.
func onlyLooks(line string) bool {
	file, err := parseShell(line)
	if err != nil {
		return false
	}
	looks := true
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Stmt:
			looks = looks && !n.Background && !n.Coprocess
		case *syntax.Redirect:
			target, _ := literal(n.Word.Parts)
			looks = looks && (n.Op == syntax.RdrIn || target == "/dev/null" || n.Op == syntax.DplOut && among("1 2", target))
		case *syntax.CallExpr:
			looks = looks && reads(literals(n))
		}
		return looks
	})
	return looks
}

func reads(words []string) bool {
	if len(words) == 0 {
		return true
	}
	given := func(prefixes ...string) bool {
		return slices.ContainsFunc(words[1:], func(word string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(word, prefix) })
		})
	}
	switch words[0] {
	case "git":
		return len(words) > 1 && among("status log diff show blame grep ls-files rev-parse", words[1]) && !given("--output")
	case "sed":
		return slices.Contains(words, "-n") && !given("-i", "--in-place")
	case "find":
		return !given("-exec", "-ok", "-delete", "-fprint", "-fls")
	}
	return among("cat cd cut diff echo grep head ls nl pwd rg stat tail wc", words[0])
}
