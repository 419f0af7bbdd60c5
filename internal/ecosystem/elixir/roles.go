package elixir

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

func classify(ch *ecosystem.Change, p string) (ecosystem.Part, bool) {
	if inBuildFolder(ch.Base, p) {
		return ecosystem.Part{Role: proof.RoleSource}, true
	}
	if ch.Base.Language(p).Syntax != &syntax || ch.Deciding(p).TestSide(p) || slash.InFolder(p, "deps") {
		return ecosystem.Part{}, false
	}
	switch before, now := ch.Base.Text(p), ch.Candidate.Text(p); {
	case path.Base(p) == manifest:
		return ch.SplitSettings(p, func(source, checks string) (string, bool) { return graftManifest(source, checks, ch.Tasks(p)) }), true
	case path.Base(slash.Dir(p)) == "config" && runnerSettings(before) != runnerSettings(now):
		return ecosystem.Part{Role: proof.RoleConfig}, true
	case before != "" && now != "" && strings.Contains(before+now, "iex>") && isDoctested(ch, p):
		return ch.Split(p, proof.RoleTest, graftExamples), true
	}
	return ecosystem.Part{}, false
}

// inBuildFolder reports whether p lies in a project's _build, which git may track. Mix rewrites
// it from the source, and its folder "test" is named for an environment, not for tests.
func inBuildFolder(t *ecosystem.Tree, p string) bool {
	top, _, found := strings.Cut("/"+p, "/_build/")
	owner := strings.TrimPrefix(top+"/"+manifest, "/")
	return found && t.Has(owner) && !t.IsSample(owner)
}

// runnerSettings is what a file of the application's settings says to ExUnit.
func runnerSettings(text string) string {
	var said []lex.Token
	tokens := syntax.Code(text)
	for i, t := range tokens {
		if t.Text == "ex_unit" || t.Text == "ExUnit" {
			said = append(said, tokens[i:expressionEnd(tokens, i)]...)
		}
	}
	return lex.Join(said, " ")
}

// steeringKey matches the keys in a manifest that decide which tests run, and how. It takes in
// the alias named test.
var steeringKey = match.Regexp(`^(?:test|test_(?:paths|pattern|\w+_filters|elixirc_options|coverage)|apps|apps_path)$`)

// steering lists a manifest's entries that take part in judging, given the aliases that the checks use.
func steering(tokens []lex.Token, aliases match.Set) []entry {
	return match.Filter(entries(tokens), func(e entry) bool { return steeringKey.Matches(e.key) || aliases[e.key] })
}

// graftManifest gives source the steering entries of checks. It fails if one is missing from
// source, or if the code that one calls differs, since the file must then go back whole.
func graftManifest(source, checks string, aliases match.Set) (string, bool) {
	have, want := syntax.Code(source), syntax.Code(checks)
	wanted := steering(want, aliases)
	var edits []formats.Edit
	for _, e := range steering(have, aliases) {
		i := slices.IndexFunc(wanted, func(w entry) bool { return w.key == e.key })
		if i < 0 {
			edits = append(edits, removal(have, e))
			continue
		}
		w := wanted[i]
		if wanted = slices.Delete(wanted, i, i+1); lex.Join(have[e.value:e.end], " ") != lex.Join(want[w.value:w.end], " ") {
			edits = append(edits, formats.Edit{Start: have[e.first].Start, End: have[e.end-1].End(), Text: checks[want[w.first].Start:want[w.end-1].End()]})
		}
	}
	grafted := formats.Apply(source, edits)
	return grafted, len(wanted) == 0 && calledBySteering(grafted, aliases) == calledBySteering(checks, aliases)
}

// removal takes an entry out of its list, with one comma.
func removal(tokens []lex.Token, e entry) formats.Edit {
	edit := formats.Edit{Start: tokens[e.first].Start, End: tokens[e.end-1].End()}
	if before := lex.At(tokens, e.first-1); before.Text == "," {
		edit.Start = before.Start
	} else if lex.At(tokens, e.end).Text == "," && e.end+1 < len(tokens) {
		edit.End = tokens[e.end+1].Start
	}
	return edit
}

// calledBySteering is the code of the functions and attributes that the steering entries name,
// and of whatever speaks to ExUnit or ends the process.
func calledBySteering(text string, aliases match.Set) string {
	tokens, named := syntax.Code(text), match.Set{}
	for _, e := range steering(tokens, aliases) {
		for _, t := range tokens[e.value:e.end] {
			named[t.Text] = t.Kind == lex.Name
		}
	}
	var code []lex.Token
	for _, c := range clauses(text) {
		if named[c.name] {
			code = append(code, syntax.Code(text[c.start:c.End])...)
		}
	}
	for i, t := range tokens {
		defines := t.Text == "@" && named[lex.At(tokens, i+1).Text] && lex.At(tokens, i-1).Line != t.Line
		if defines || match.Words("ExUnit ex_unit halt at_exit").Has(t.Text) {
			code = append(code, tokens[i:expressionEnd(tokens, i)]...)
		}
	}
	return lex.Join(code, " ")
}

var (
	skipTag  = match.Regexp(`@ (?:module|describe)?tag (?:: skip\b|skip : (?:true|"))`)
	otherTag = match.Regexp(`@ tag `)
)

// declaredTests takes a test with any tag for conditional, since the project may exclude that tag.
func declaredTests(t *ecosystem.Tree, p string) (tests []proof.DeclaredTest) {
	// Mix never runs a file that is misnamed a_test.ex, so its tests are listed in order to be missed.
	if path.Ext(p) != ".exs" && !strings.HasSuffix(p, "_test.ex") {
		return nil
	}
	tokens := syntax.Code(t.Text(p))
	shared := match.ContainsAny(t.Text(p), "@moduletag", "@describetag")
	for i, last := 0, 0; i < len(tokens); i++ {
		if word := keyword(tokens, i); word != "test" && word != "property" {
			continue
		}
		title := lex.At(tokens, i+1)
		if title.Text == "(" {
			title = lex.At(tokens, i+2)
		}
		if title.Kind != lex.String {
			continue
		}
		lead := lex.Join(tokens[last:i], " ")
		test := proof.DeclaredTest{Off: skipTag.Matches(lead)}
		test.Conditional = !test.Off && (shared || otherTag.Matches(lead))
		if !strings.ContainsAny(title.Text, `\#`) {
			test.Name = title.Value()
		}
		tests, last = append(tests, test), i
	}
	return tests
}
