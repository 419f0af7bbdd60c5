package cpp

import (
	"path"
	"strings"

	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

const listsFile = "CMakeLists.txt"

func isCMakeFile(p string) bool { return path.Base(p) == listsFile || path.Ext(p) == ".cmake" }

var cmakeSyntax = lex.Syntax{Comments: "#", Block: [2]string{"#[[", "]]"}, LongQuotes: `"`}

// A command is one call in a file of CMake's.
type command struct {
	// name is in lower case.
	name string
	args []argument
	// start and end bound its text.
	start, end int
}

type argument struct {
	// text has no quotes.
	text       string
	start, end int
}

// commandsIn reads as many commands as it can.
func commandsIn(text string) (all []command) {
	tokens := cmakeSyntax.Code(text)
	for i := 0; i+1 < len(tokens); i++ {
		if tokens[i].Kind != lex.Name || tokens[i+1].Text != "(" {
			continue
		}
		c := command{name: strings.ToLower(tokens[i].Text), start: tokens[i].Start}
		depth := 1
		for i += 2; i < len(tokens); i++ {
			t := tokens[i]
			if depth += strings.Count("(", t.Text) - strings.Count(")", t.Text); depth == 0 {
				c.end = t.End()
				all = append(all, c)
				break
			}
			if last := len(c.args) - 1; last >= 0 && c.args[last].end == t.Start {
				c.args[last].text, c.args[last].end = c.args[last].text+t.Value(), t.End()
			} else {
				c.args = append(c.args, argument{t.Value(), t.Start, t.End()})
			}
		}
	}
	return all
}

// arg is the text of an argument, or "".
func (c command) arg(i int) string {
	if i < 0 || i >= len(c.args) {
		return ""
	}
	return c.args[i].text
}

func (c command) words() []string {
	words := make([]string, len(c.args))
	for i, a := range c.args {
		words[i] = a.text
	}
	return words
}

// String is the same however the command is laid out.
func (c command) String() string { return c.name + "(" + strings.Join(c.words(), " ") + ")" }

var leadingVariable = match.Regexp(`^\$\{(\w+)\}/`)

// pathIn gives the file that an argument names, in a file that lies in dir. It takes a
// variable for dir, unless its name is that of the project's top folder.
func pathIn(dir, top, arg string) string {
	if m := leadingVariable.Groups(arg); m != nil {
		if arg = arg[len(m[0]):]; strings.HasSuffix(m[1], "_SOURCE_DIR") && !strings.Contains(m[1], "CURRENT") {
			dir = top
		}
	}
	return path.Join(dir, arg)
}
