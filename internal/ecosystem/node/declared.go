package node

import (
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

const (
	testCalls  = match.Words("test it xtest xit")
	groupCalls = match.Words("describe suite xdescribe")
	// plainModifiers leave a call's first argument its title.
	plainModifiers = match.Words("skip ignore only concurrent sequential serial fails failing")
)

// These are for a type checker or a benchmark, and not for a test runner.
var neverRun = match.Regexp(`-d$|\.bench$`)

func declaredTests(t *ecosystem.Tree, p string) []proof.DeclaredTest {
	if !isJS(p) || !t.TestSide(p) || neverRun.Matches(slash.Stem(p)) {
		return nil
	}
	return testsIn(syntax.Code(t.Text(p)), proof.DeclaredTest{}, 0)
}

// testsIn lists the tests among tokens. They inherit what outer says. One that lies
// in any block but a group's, such as an if or a helper, is conditional.
func testsIn(tokens []lex.Token, outer proof.DeclaredTest, depth int) (tests []proof.DeclaredTest) {
	const deepest = 32
	for i := 0; i < len(tokens) && depth < deepest; i++ {
		inner := outer
		if tokens[i].Text == "{" {
			end := lex.GroupEnd(tokens, i)
			inner.Conditional = true
			tests, i = append(tests, testsIn(tokens[i+1:end], inner, depth+1)...), end-1
			continue
		}
		open, off := callAt(tokens, i)
		if open < 0 {
			continue
		}
		end := lex.GroupEnd(tokens, open)
		args := tokens[open+1 : end]
		inner.Off = outer.Off || off
		start := callStart(tokens, i)
		inner.Conditional = outer.Conditional || start > 0 && isGuard(tokens[start-1], tokens[start])
		switch {
		case groupCalls.Has(tokens[i].Text):
			tests = append(tests, testsIn(groupBody(args), inner, depth+1)...)
		case len(args) > 2 && args[0].Kind == lex.String:
			inner.Name = literalTitle(args)
			tests = append(tests, inner)
		}
		i = end - 1
	}
	return tests
}

// isGuard reports whether the token before a call makes it part of a larger statement.
func isGuard(before, call lex.Token) bool {
	return match.Words("&& || ? : => else (").Has(before.Text) || before.Text == ")" && before.Line == call.Line
}

// callStart is where the name at i begins: at "Deno", for Deno.test.
func callStart(tokens []lex.Token, i int) int {
	if i > 1 && tokens[i-1].Text == "." && tokens[i-2].Text == "Deno" {
		return i - 2
	}
	return i
}

// callAt gives the index of the bracket that opens a test's or a group's arguments, or -1.
func callAt(tokens []lex.Token, i int) (open int, off bool) {
	name := tokens[i].Text
	if !testCalls.Has(name) && !groupCalls.Has(name) || i > 0 && tokens[i-1].Text == "." && callStart(tokens, i) == i {
		return -1, false
	}
	open, off = i+1, name[0] == 'x'
	for open+1 < len(tokens) && tokens[open].Text == "." && plainModifiers.Has(tokens[open+1].Text) {
		open, off = open+2, off || tokens[open+1].Text == "skip" || tokens[open+1].Text == "ignore"
	}
	if open >= len(tokens) || tokens[open].Text != "(" {
		return -1, false
	}
	return open, off
}

// groupBody is the inside of the last block among a group's arguments.
func groupBody(args []lex.Token) (body []lex.Token) {
	for i := 0; i < len(args); i++ {
		if args[i].Text == "{" {
			end := lex.GroupEnd(args, i)
			body, i = args[i+1:end], end-1
		}
	}
	// A group that may be skipped by an option lists none of its tests.
	if slices.ContainsFunc(args[:len(args)-len(body)], func(t lex.Token) bool { return t.Text == "skip" }) {
		return nil
	}
	return body
}

// literalTitle is "" unless a report will spell the title as the source does.
func literalTitle(args []lex.Token) string {
	title := args[0].Value()
	if args[1].Text != "," || strings.ContainsAny(title, "\\\n") {
		return ""
	}
	return strings.TrimSpace(title)
}
