package all_test

import (
	"fmt"
	"strings"
	"testing"

	"loopproof/internal/ecosystem/all"
	"loopproof/internal/sys/lex"
)

// drawn writes punctuation and names as they are, and other tokens as KIND«TEXT».
func drawn(tokens []lex.Token) string {
	var out []string
	for _, t := range tokens {
		if mark := map[lex.Kind]string{lex.Number: "n", lex.String: "s", lex.Regexp: "r", lex.Comment: "c"}[t.Kind]; mark != "" {
			t.Text = mark + "«" + t.Text + "»"
		}
		out = append(out, t.Text)
	}
	return strings.Join(out, " ")
}

var tokenCases = [][3]string{
	{"a.go", "x := `a\\` + 'b' // c\r\ny != 1.5e-3", "x := s«`a\\`» + s«'b'» c«// c» y != n«1.5e-3»"},
	{"a.go", "\ufeffa /* \"b */ 0xe+1", "a c«/* \"b */» n«0xe» + n«1»"},
	{"a.js", "`a${f({b: `${c}`})}d` === $e", "s«`a${» f ( { b : s«`${» c s«}`» } ) s«}d`» === $e"},
	{"a.js", `a / b / c; x = /[/"]\//gi; return /'/`, `a / b / c ; x = r«/[/"]\//gi» ; return r«/'/»`},
	{"a.jsx", "<a>b</a><c d={e} />", "< a > b < / a > < c d = { e } / >"},
	{"a.js", "it's\nfine", "it s«'s» fine"},
	{"a.js", "'a\\\r\nb' c", "s«'a\\\r\nb'» c"},
	{"a.py", `F"{{{a["k"]:>{w}}" rb'\'' # c`, `s«F"{{{» a [ s«"k"» ] s«:>{» w s«}}"» s«rb'\''» c«# c»`},
	{"a.py", "'''a\n'#''' // \"{b}\"", "s«'''a\n'#'''» / / s«\"{b}\"»"},
	{"a.rs", `f<'a>(br#"a"b"#, '\'', 'é', 0..9u8) /* /* */ */ r#fn`, `f < ' a > ( s«br#"a"b"#» , s«'\''» , s«'é'» , n«0» .. n«9u8» ) c«/* /* */ */» r # fn`},
	{"a.rb", `ok? "a#{b}" % %w[c [d]] # e`, `ok? s«"a#{» b s«}"» % s«%w[c [d]]» c«# e»`},
	{"a.rb", "f(<<~A, <<B) << c\n it's\n A\nb\nB\nd!=e", "f ( <<~A , <<B ) << c s« it's\n A» s«b\nB» d != e"},
	{"a.rb", "match /a'/\nb / c\n=begin\n'\n=end", "match r«/a'/» b / c c«=begin\n'\n=end»"},
	{"a.rb", "f($', ?/) / 2", "f ( $' , ?/ ) / n«2»"},
	{"a.sh", "echo $# 'a\\' \\' # b\ncat <<'E'\n\"\nE\nc", "echo $ # s«'a\\'» \\' c«# b» cat <<'E' s«\"\nE» c"},
	{"a.toml", `ten = 20 # "x"`, `ten = n«20» c«# "x"»`},
}

func TestTokens(t *testing.T) {
	for _, c := range tokenCases {
		if got := drawn(all.Ecosystems.Language(c[0]).Syntax.Tokens(c[1])); got != c[2] {
			t.Errorf("%s %q:\ngot  %s\nwant %s", c[0], c[1], got, c[2])
		}
	}
}

func TestTheValueOfAString(t *testing.T) {
	var got []string
	for _, token := range all.Ecosystems.Language("a.rs").Syntax.Tokens(`"bar#" br#"a"# "" 7`) {
		got = append(got, token.Value())
	}
	if want := `["bar#" "a" "" "7"]`; fmt.Sprintf("%q", got) != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

// In every language, the tokens hold all but the white space, each at its offset and line.
func FuzzTokens(f *testing.F) {
	for _, c := range tokenCases {
		f.Add(c[1])
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, d := range all.Ecosystems.Members {
			for _, language := range d.Languages {
				at := len(text) - len(strings.TrimPrefix(text, "\ufeff"))
				for _, token := range append(language.Syntax.Tokens(text), lex.Token{Start: len(text), Line: 1 + strings.Count(text, "\n")}) {
					if token.Start < at || strings.ContainsFunc(text[at:token.Start], func(r rune) bool { return r > ' ' }) {
						t.Fatalf("%s: the tokens overlap or leave out text at %d", d.Name, at)
					}
					if text[token.Start:token.End()] != token.Text || token.Line != 1+strings.Count(text[:token.Start], "\n") || len(token.Value()) > len(token.Text) {
						t.Fatalf("%s: %+v is misplaced", d.Name, token)
					}
					at = token.End()
				}
			}
		}
	})
}
