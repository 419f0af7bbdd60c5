package roles

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

var (
	inputWords  = []string{"in", "input", "inputs", "stdin"}
	answerWords = []string{"out", "output", "outputs", "stdout", "stderr", "ans", "answer", "ok", "exp", "expect", "expected", "want", "golden"}
	lowerWord   = match.Regexp(`[a-z]+`)
)

// isCase reports whether p is half of a recorded case: an input or its right
// answer. A script finds those by a glob and computes one name from the other,
// so only the pair gives them away.
func isCase(t *ecosystem.Tree, p string) bool {
	return pairedByExtension(t, p) || pairedByWord(t, p)
}

// pairedByExtension knows a.txt with a.out, or with a.txt.out.
func pairedByExtension(t *ecosystem.Tree, p string) bool {
	bare := func(p string) string { return strings.TrimSuffix(p, path.Ext(p)) }
	if slices.Contains(answerWords, strings.TrimPrefix(path.Ext(p), ".")) {
		return t.Has(bare(p)) || slices.ContainsFunc(t.In(slash.Dir(p)), func(q string) bool { return q != p && bare(q) == bare(p) })
	}
	return slices.ContainsFunc(answerWords, func(ext string) bool { return t.Has(bare(p)+"."+ext) || t.Has(p+"."+ext) })
}

// pairedByWord knows input1.txt with output1.txt, and in/a.txt with out/a.txt.
// A lone input.css and output.css are more likely a source and its product.
func pairedByWord(t *ecosystem.Tree, p string) bool {
	for _, at := range lowerWord.Compiled().FindAllStringIndex(p, -1) {
		word, opposites := p[at[0]:at[1]], answerWords
		if slices.Contains(answerWords, word) {
			opposites = inputWords
		} else if !slices.Contains(inputWords, word) {
			continue
		}
		if slices.ContainsFunc(opposites, func(other string) bool {
			return t.Has(p[:at[0]]+other+p[at[1]:]) && (slash.Stem(p) != word || ecosystem.HelperWords.Has(word) || ecosystem.HelperWords.Has(other))
		}) {
			return true
		}
	}
	return false
}

var mainFunction = match.Regexp(`\bmain\s*\(`)

// isCheckProgram reports whether p is a test that is compiled into a program of
// its own, as check_list.c is.
func (ch *change) isCheckProgram(p string) bool {
	t := ch.Deciding(p)
	return known.Language(p).ListedInBuilds && ecosystem.CheckProgramWords.Any(match.NameWords(slash.Stem(p))) &&
		mainFunction.Matches(t.Text(p)) && t.HasAssertion(p) && hasProductCode(ch, t, p)
}
