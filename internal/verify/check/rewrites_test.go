package check

import (
	"fmt"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
)

func TestRewrittenLines(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"a()\nis(total(3), 499)\n", "a()\nis(total(3), 599)\n", "[a.test.js:2 expected 499, and now expects 599]"},
		{"\ufeffa()\r\nis(f(), -1)\r\n", "a()\nb()\nis(f(), -2)\n", "[a.test.js:2 expected -1, and now expects -2]"},
		{"is(total(3), 499)", "is(total(4), 499)", "[a.test.js:1 was `is(total(3), 499)`, and is now `is(total(4), 499)`]"},
		{"a()\nis(f(), 1)\n", "a()\n", "[a.test.js:2 had `is(f(), 1)`, which is gone]"},
		{"a()\nb()\n", "a()\n  return\nb()\n", "[a.test.js:2 now has `return`]"},
		{"skip = [\n'a',\n]\n", "skip = [\n'b',\n]\n", "[a.test.js:2 was `'a',`, and is now `'b',`]"},
		{"// one\nis(f(),1)\n", "// two\nis(f(), 1)\n", "[]"},
	} {
		if got := fmt.Sprint(rewrittenLines(proof.ChangedFile{Path: "a.test.js", Role: proof.RoleTest}, c.before, c.after)); got != c.want {
			t.Errorf("from %q to %q: got %s, want %s", c.before, c.after, got, c.want)
		}
	}
}

func TestALongLineShowsNoPartOfASecret(t *testing.T) {
	const token = "ghp_" + "Zq1xW8vB3nM5kL7jH9gF2dS4aP6oI0uY1tR3"
	line := "is(f('" + strings.Repeat("a ", 38) + token + "'), %s)"
	got := fmt.Sprint(rewrittenLines(proof.ChangedFile{Path: "a.test.js", Role: proof.RoleTest}, fmt.Sprintf(line, "x"), ""))
	if !strings.Contains(got, "is gone") || strings.Contains(got, token[4:12]) {
		t.Errorf("got %s", got)
	}
}
