package ecosystem

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

var (
	inputWords  = []string{"in", "input", "inputs", "stdin"}
	answerWords = []string{"out", "output", "outputs", "stdout", "stderr", "ans", "answer", "ok", "exp", "expect", "expected", "want", "golden"}
	lowerWord   = match.Regexp(`[a-z]+`)
)

// isCase reports whether p is half of a recorded case: an input or its right
// answer. A script finds those by a glob and computes one name from the other,
// so only the pair gives them away.
func (ch *change) isCase(t *tree, p string) bool {
	if ch.trace.subjects[p] && ch.trace.named[p] {
		return false
	}
	return pairedByExtension(t, p) || pairedByWord(t, p)
}

// pairedByExtension knows a.txt with a.out, or with a.txt.out.
func pairedByExtension(t *tree, p string) bool {
	bare := func(p string) string { return strings.TrimSuffix(p, path.Ext(p)) }
	if slices.Contains(answerWords, strings.TrimPrefix(path.Ext(p), ".")) {
		return t.has(bare(p)) || slices.ContainsFunc(t.in(dirOf(p)), func(q string) bool { return q != p && bare(q) == bare(p) })
	}
	return slices.ContainsFunc(answerWords, func(ext string) bool { return t.has(bare(p)+"."+ext) || t.has(p+"."+ext) })
}

// pairedByWord knows input1.txt with output1.txt, and in/a.txt with out/a.txt.
// A lone input.css and output.css are more likely a source and its product.
func pairedByWord(t *tree, p string) bool {
	for _, at := range lowerWord.Compiled().FindAllStringIndex(p, -1) {
		word, opposites := p[at[0]:at[1]], answerWords
		if slices.Contains(answerWords, word) {
			opposites = inputWords
		} else if !slices.Contains(inputWords, word) {
			continue
		}
		if slices.ContainsFunc(opposites, func(other string) bool {
			return t.has(p[:at[0]]+other+p[at[1]:]) && (stem(p) != word || expectedWords.Has(word) || expectedWords.Has(other))
		}) {
			return true
		}
	}
	return false
}

var (
	checkProgramWords = match.Words("check checks verify smoke selftest")
	mainFunction      = match.Regexp(`\bmain\s*\(`)
)

// isCheckProgram reports whether p is a test that is compiled into a program of
// its own, as check_list.c is.
func (ch *change) isCheckProgram(p string) bool {
	t := ch.home(p)
	return languageOf(p) == langOther && checkProgramWords.Any(nameWords(stem(p))) &&
		mainFunction.Matches(t.text(p)) && assertion.Matches(t.text(p)) && hasProductCode(ch, t, p)
}
