package check

import (
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/redact"
)

// rewrites lists the lines in which the change's check files differ from their originals.
func (x *Examiner) rewrites(changes []change) (found []proof.Rewrite) {
	const mostFiles, largest = 200, 256 << 10
	text := func(e *tree.Entry) (string, bool) {
		if e == nil || e.Size > largest {
			return "", false
		}
		data, err := x.Home.Blobs.Get(e.Sum)
		return string(data), err == nil && !slices.Contains(data, 0)
	}
	read := 0
	for _, c := range changes {
		// A file that no test names, or a hidden one, may hold a secret.
		private := c.Role == proof.RoleUnknown && !c.Consulted || strings.HasPrefix(path.Base(c.Path), ".env") || strings.HasSuffix(c.Path, "rc")
		if !c.Suspect() || private || c.original == nil || c.new == nil {
			continue
		}
		if read++; read > mostFiles {
			break
		}
		before, wasText := text(c.original)
		if after, isText := text(c.new); wasText && isText {
			found = append(found, rewrittenLines(c.ChangedFile, before, after)...)
		}
	}
	return found
}

// rewrittenLines pairs each line that went with the most similar one that came in its place.
func rewrittenLines(f proof.ChangedFile, before, after string) (found []proof.Rewrite) {
	const most = 100
	syntax := all.Ecosystems.Language(f.Path).Syntax
	plain := strings.NewReplacer("\r\n", "\n", "\ufeff", "")
	// The lines are cut when they are shown, which could leave a part of a secret that nothing knows.
	before, after = redact.Text(plain.Replace(before)), redact.Text(plain.Replace(after))
	for _, edit := range joinEdits(udiff.Lines(before, after)) {
		line := 1 + strings.Count(before[:edit.Start], "\n")
		came := slices.DeleteFunc(strings.Split(edit.New, "\n"), func(text string) bool { return len(syntax.Code(text)) == 0 })
		came = came[:min(len(came), most)]
		if edit.Start == edit.End && len(came) > 0 {
			found = append(found, proof.Rewrite{Path: f.Path, Line: line, Now: strings.TrimSpace(came[0])})
		}
		for i, text := range strings.Split(before[edit.Start:edit.End], "\n") {
			if len(found) >= most {
				return found
			}
			was := syntax.Code(text)
			if len(was) == 0 {
				continue
			}
			r := proof.Rewrite{Path: f.Path, Line: line + i, Was: strings.TrimSpace(text)}
			if len(came) > 0 {
				r.Now = strings.TrimSpace(slices.MaxFunc(came, func(a, b string) int { return shared(was, syntax.Code(a)) - shared(was, syntax.Code(b)) }))
			}
			now := syntax.Code(r.Now)
			if old, value, ok := lastLiteral(was, now); ok && f.Role != proof.RoleConfig {
				r.Was, r.Now, r.Value = old, value, true
			}
			if lex.Join(was, " ") != lex.Join(now, " ") {
				found = append(found, r)
			}
		}
	}
	return found
}

// joinEdits makes one edit of a removal and the insertion that follows it.
func joinEdits(edits []udiff.Edit) (joined []udiff.Edit) {
	for _, e := range edits {
		if last := len(joined) - 1; last >= 0 && joined[last].End == e.Start {
			joined[last].End, joined[last].New = e.End, joined[last].New+e.New
		} else {
			joined = append(joined, e)
		}
	}
	return joined
}

// shared counts the tokens that two lines have in common at their starts and their ends.
func shared(a, b []lex.Token) int {
	start, end := commonEnds(a, b)
	return start + end
}

func commonEnds(a, b []lex.Token) (start, end int) {
	shortest := min(len(a), len(b))
	for start < shortest && a[start].Text == b[start].Text {
		start++
	}
	for start+end < shortest && a[len(a)-1-end].Text == b[len(b)-1-end].Text {
		end++
	}
	return start, end
}

// lastLiteral gives the old and the new value, if two lines differ only in their last
// literal. An earlier one is more likely an input than what is expected.
func lastLiteral(was, now []lex.Token) (old, value string, ok bool) {
	start, end := commonEnds(was, now)
	if start > 0 && was[start-1].Text == "-" {
		start--
	}
	isValue := func(tokens []lex.Token) bool {
		text := lex.Join(tokens, "")
		return len(tokens) > 0 && tokens[len(tokens)-1].IsLiteral() && strings.TrimPrefix(text, "-") == strings.TrimPrefix(tokens[len(tokens)-1].Text, "-") ||
			strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
	}
	a, b, rest := was[start:len(was)-end], now[start:len(now)-end], was[len(was)-end:]
	followed := slices.ContainsFunc(rest, func(t lex.Token) bool { return t.Kind != lex.Punct })
	// A literal alone on its line, before a comma, is one member of some list.
	listed := start == 0 && len(rest) > 0
	return lex.Join(a, ""), lex.Join(b, ""), isValue(a) && isValue(b) && !followed && !listed
}
