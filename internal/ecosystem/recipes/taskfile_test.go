package recipes

import (
	"strings"
	"testing"

	"loopproof/internal/sys/shell"
)

func TestSettle(t *testing.T) {
	const text = "A = a\nB ?= b\nC ?= c\nD = d\nD = e\nifdef X\nE = e\nendif\ninclude more\ntest: x\n\t@$(A) $(B) $(C) $(D) $(E) $(F) $(G) $@ $< $$@\n"
	files := map[string]string{"Makefile": text, "more": "F := f\nG = g\n"}
	b := readTaskFile(makeDialect, "Makefile", func(file string) string { return files[file] }, strings.Fields)
	call := readRecipeCall(strings.Fields("make -j 4 G=h"))
	wantScript := func(want string) {
		t.Helper()
		goal := b.Goals(call)[0]
		if got := b.Scripts(b.RulesFor(goal)[0], goal)[0]; got != strings.ReplaceAll(want, "?", shell.UnknownVariable) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	wantScript("a b c e e f g test x $@")
	b = b.settled(call, func(name string) string { return map[string]string{"C": "set"}[name] })
	wantScript("a b ? ? ? f h test x $@")
}

// Clauses lie in order within their text, which is what grafting relies on.
func FuzzTaskFiles(f *testing.F) {
	f.Add("A ?= $(A)$(A)\nifeq (1,1)\ntest: a ; b \\\n c\n\t$(A)\nendif\ndefine B\nx\nendef\n%.o: %.c\ninclude a\n")
	f.Add("alias t := test\nexport a := 'b'\n[x]\ntest a='b': (c 1)\n  #!/bin/sh\n  {{a}}\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, d := range []dialect{makeDialect, justDialect} {
			at := 0
			for _, c := range d.clauses(text) {
				if c.Start < at || c.End <= c.Start || c.End > len(text) {
					t.Fatalf("%+v follows offset %d", c, at)
				}
				at = c.End
			}
			b := readTaskFile(d, "a", func(string) string { return text }, func(string) []string { return []string{"a", "b"} })
			goal := b.Goals(readRecipeCall(strings.Fields("make " + text)))[0]
			for _, rule := range b.RulesFor(goal) {
				b.Scripts(rule, goal)
			}
		}
	})
}
