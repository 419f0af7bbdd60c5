package elixir

import (
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

var moduleName = match.Regexp(`\bdefmodule +(?:\w+\.)*(\w+)`)

// isDoctested reports whether a test of the base runs the examples of a module in p.
func isDoctested(ch *ecosystem.Change, p string) bool {
	var names []string
	for _, m := range moduleName.Compiled().FindAllStringSubmatch(ch.Base.Text(p), -1) {
		names = append(names, m[1])
	}
	runs := match.Regexp(`\bdoctest[ (]+(?:\w+\.)*(?:` + strings.Join(names, "|") + `)\b`)
	for q := range ch.Base.Around(p, "", isTestFile) {
		if runs.Matches(ch.Base.Text(q)) {
			return true
		}
	}
	return false
}

// A documented thing is a module or a function, and the attribute that documents it.
type documented struct {
	name string
	// start and end bound the attribute. Without one, both are where it would go.
	start, end int
}

func documentedIn(text string) (all []documented) {
	tokens := syntax.Code(text)
	var waiting *documented
	module := -1
	for i, t := range tokens {
		next := lex.At(tokens, i+1)
		attribute := t.Text == "@" && (next.Text == "doc" || next.Text == "moduledoc") && !isKey(tokens, i+2)
		switch word := keyword(tokens, i); {
		case word == "defmodule" && bodyOf(tokens, i) > 0:
			open := bodyOf(tokens, i)
			at := lex.At(tokens, open+1).Start
			module, all = len(all), append(all, documented{tokens[open-1].Text, at, at})
		case attribute && next.Text == "doc":
			waiting = &documented{start: t.Start, end: tokens[expressionEnd(tokens, i+1)-1].End()}
		case attribute && module >= 0:
			all[module].start, all[module].end = t.Start, tokens[expressionEnd(tokens, i+1)-1].End()
		case !match.Words("def defmacro defguard defdelegate").Has(word):
		case waiting != nil:
			all, waiting = append(all, documented{next.Text, waiting.start, waiting.end}), nil
		case len(all) == 0 || all[len(all)-1].name != next.Text:
			all = append(all, documented{next.Text, t.Start, t.Start})
		}
	}
	return all
}

// examples lists the lines of the examples in documentation.
func examples(doc string) (lines []string) {
	inside := false
	for line := range strings.Lines(doc) {
		line = strings.TrimSpace(line)
		if inside = line != "" && !match.HasAnyPrefix(line, `"""`, "```") && (inside || match.HasAnyPrefix(line, "iex>", "iex(")); inside {
			lines = append(lines, line)
		}
	}
	return lines
}

// graftExamples swaps the documentation whose examples differ, for the modules and functions that both versions have.
func graftExamples(source, checks string) (string, bool) {
	wanted := documentedIn(checks)
	var edits []formats.Edit
	for _, d := range documentedIn(source) {
		i := slices.IndexFunc(wanted, func(w documented) bool { return w.name == d.name })
		if i < 0 {
			continue
		}
		want := checks[wanted[i].start:wanted[i].end]
		if wanted = slices.Delete(wanted, i, i+1); slices.Equal(examples(source[d.start:d.end]), examples(want)) {
			continue
		}
		if d.start == d.end {
			want += "\n" + source[formats.LineStart(source, d.start):d.start]
		}
		edits = append(edits, formats.Edit{Start: d.start, End: d.end, Text: want})
	}
	return formats.Apply(source, edits), true
}
