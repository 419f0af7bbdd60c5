package node

import (
	"path"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
)

var (
	styledTemplate = match.Regexp("(?s)\\b(?:styled[.(][\\w.]*\\)?|css|keyframes|createGlobalStyle)`[^`]*`")
	frontMatter    = match.Regexp(`(?s)^---.*?\n---`)
	// scaffolding matches a line that only declares a component, or brings one in.
	scaffolding = match.Regexp(`^(?:import\b.*|(?:export )?(?:default )?(?:async )?(?:function +[A-Z]\w*|(?:const|let) +[A-Z]\w*[^=]*=) *(?:\([^=]*\))?(?::[^=()]*)? *(?:=>)?[ {(;]*|` +
		`export default \w+;?|["']use client["'];?|(?:return)?[ (){};,]*|//.*)$`)
	// plainValue matches an expression that only shows a value: a name, a string or a comment.
	plainValue = match.Regexp(`(?s)^\s*(?:[\w$.?]*|"[^"]*"|'[^']*'|/\*.*\*/)\s*$`)
	// looksAttribute matches the end of a tag's text before an expression that is only style.
	looksAttribute = match.Regexp(`\s(?:style|className|class|sx|css)=$`)
	handler        = match.Regexp(`\son[A-Z]\w*=$`)
	beforeElement  = match.Regexp(`(?:[(,=?:&|{\[;>]|\breturn|^)\s*$`)
)

// logic is what a module does, without its markup and style. What it cannot tell
// from logic counts as logic.
func logic(p, text string) (kept string, mixed bool) {
	switch path.Ext(p) {
	case ".vue", ".svelte", ".astro":
		return frontMatter.Compiled().FindString(text) + ecosystem.MarkupLogic(text), true
	}
	unstyled := styledTemplate.Compiled().ReplaceAllString(text, "")
	s := &jsxScanner{text: unstyled, plain: path.Ext(p) == ".ts"}
	var lines []string
	for line := range strings.Lines(s.code(0)) {
		if line = strings.Join(strings.Fields(line), " "); !scaffolding.Matches(line) {
			lines = append(lines, line)
		}
	}
	if s.broken {
		return text, false
	}
	return strings.Join(lines, "\n"), s.elements > 0 || unstyled != text
}

// A jsxScanner takes the elements out of a module, and keeps the code within them.
type jsxScanner struct {
	text string
	at   int
	// plain marks a language in which no element can stand.
	plain    bool
	elements int
	// broken is set if the text ended within an element, or is nested too deeply.
	broken bool
}

const maxNesting = 200

// code reads up to the brace that closes the present expression, or to the end.
func (s *jsxScanner) code(depth int) string {
	var kept strings.Builder
	for open := 0; s.at < len(s.text); {
		rest := s.text[s.at:]
		n := 1
		switch c := rest[0]; {
		case c == '}' && open == 0 && depth > 0:
			s.at++
			return kept.String()
		case c == '{':
			open++
		case c == '}':
			open--
		case c == '"' || c == '\'' || c == '`':
			n = quotedLength(rest)
		case strings.HasPrefix(rest, "//"):
			n = lengthThrough(rest, "\n")
		case strings.HasPrefix(rest, "/*"):
			n = lengthThrough(rest, "*/")
		case s.atElement():
			kept.WriteString(s.element(depth + 1))
			continue
		}
		kept.WriteString(rest[:n])
		s.at += n
	}
	return kept.String()
}

func (s *jsxScanner) atElement() bool {
	const lookBack = 200
	rest := s.text[s.at:]
	return !s.plain && len(rest) > 1 && rest[0] == '<' && (rest[1] == '>' || match.IsWordByte(rest[1])) && beforeElement.Matches(s.text[max(0, s.at-lookBack):s.at])
}

// element reads one element with its children, and returns the logic in it.
func (s *jsxScanner) element(depth int) string {
	var kept strings.Builder
	s.elements++
	for open, inTag, closing := 0, false, false; s.at < len(s.text) && depth < maxNesting; {
		before, rest := s.text[max(0, s.at-40):s.at], s.text[s.at:]
		s.at++
		switch c := rest[0]; {
		case c == '{':
			if inner := s.code(depth + 1); handler.Matches(before) || !plainValue.Matches(inner) && !looksAttribute.Matches(before) {
				kept.WriteString("<" + strings.Join(strings.Fields(inner), "") + ">")
			}
		case inTag && (c == '"' || c == '\''):
			s.at += lengthThrough(rest[1:], string(c))
		case !inTag && c == '<':
			inTag, closing = true, strings.HasPrefix(rest, "</")
		case inTag && c == '>':
			if inTag = false; closing {
				open--
			} else if !strings.HasSuffix(before, "/") {
				open++
			}
			if open == 0 {
				return "\n" + kept.String() + "\n"
			}
		}
	}
	s.broken, s.at = true, len(s.text)
	return ""
}

// lengthThrough is the length of text up to and with end, or all of it.
func lengthThrough(text, end string) int {
	if i := strings.Index(text, end); i >= 0 {
		return i + len(end)
	}
	return len(text)
}

// quotedLength is the length of the string that text starts with. Only a template spans lines.
func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == text[0], c == '\n' && text[0] != '`':
			return i + 1
		}
	}
	return len(text)
}
