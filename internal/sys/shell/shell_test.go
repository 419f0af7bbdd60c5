package shell

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

func TestLauncher(t *testing.T) {
	for line, want := range map[string]string{
		"env -u A B=1 go test":            "go test, direct",
		"timeout -k 5 1.5m pytest":        "pytest, direct",
		"time -p go test":                 "go test, direct",
		"uv run --with x --frozen pytest": "pytest, direct",
		"xargs -r -n 1 gofmt -l":          "gofmt -l",
		"command -v go":                   "command -v go",
		"uv sync":                         "uv sync",
	} {
		c := Command(strings.Fields(line))
		n, direct := c.Launcher()
		got := strings.Join(c[n:], " ")
		if direct {
			got += ", direct"
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestReadManagerCall(t *testing.T) {
	for line, want := range map[string]string{
		"npm t --prefix web -- -x":     "{[web] false false [] [test -- -x]}",
		"npm run t -w a":               "{[] true false [a] [t]}",
		"pnpm -r --filter a test -C x": "{[] false true [a] [test -C x]}",
		"yarn workspace a run lint":    "{[] true false [a] [lint]}",
	} {
		if got := fmt.Sprint(ReadManagerCall(strings.Fields(line))); got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func TestSettle(t *testing.T) {
	const text = "A = a\nB ?= b\nC ?= c\nD = d\nD = e\nifdef X\nE = e\nendif\ninclude more\ntest: x\n\t@$(A) $(B) $(C) $(D) $(E) $(F) $(G) $@ $< $$@\n"
	files := map[string]string{"Makefile": text, "more": "F := f\nG = g\n"}
	b := ReadCookbook(Make, "Makefile", func(file string) string { return files[file] }, strings.Fields)
	call := ReadRecipeCall(strings.Fields("make -j 4 G=h"))
	wantScript := func(want string) {
		t.Helper()
		goal := b.Goals(call)[0]
		if got := b.Scripts(b.RulesFor(goal)[0], goal)[0]; got != strings.ReplaceAll(want, "?", UnknownVariable) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	wantScript("a b c e e f g test x $@")
	b.Settle(call, func(name string) string { return map[string]string{"C": "set"}[name] })
	wantScript("a b ? ? ? f h test x $@")
}

// Any command can be taken apart, and none is changed by that.
func FuzzCommands(f *testing.F) {
	f.Add(`env -u A B="$c" npm -w a run 'b' -- c | make -C d -f`)
	f.Add("pnpm t; uv run --with; yarn workspace")
	f.Fuzz(func(t *testing.T, source string) {
		file, err := Parse(source)
		if err != nil {
			return
		}
		syntax.Walk(file, func(n syntax.Node) bool {
			if call, ok := n.(*syntax.CallExpr); ok && len(call.Args) > 0 {
				c := CommandOf(call)
				ReadManagerCall(c)
				ReadRecipeCall(c)
				if n, _ := c.Launcher(); n > len(c) || !slices.Equal(c, CommandOf(call)) {
					t.Errorf("%q has a launcher of %d words", c, n)
				}
			}
			return true
		})
	})
}

// Clauses lie in order within their text, which is what grafting relies on.
func FuzzCookbooks(f *testing.F) {
	f.Add("A ?= $(A)$(A)\nifeq (1,1)\ntest: a ; b \\\n c\n\t$(A)\nendif\ndefine B\nx\nendef\n%.o: %.c\ninclude a\n")
	f.Add("alias t := test\nexport a := 'b'\n[x]\ntest a='b': (c 1)\n  #!/bin/sh\n  {{a}}\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, d := range []Dialect{Make, Just} {
			at := 0
			for _, c := range d.Clauses(text) {
				if c.Start < at || c.End <= c.Start || c.End > len(text) {
					t.Fatalf("%+v follows offset %d", c, at)
				}
				at = c.End
			}
			b := ReadCookbook(d, "a", func(string) string { return text }, func(string) []string { return []string{"a", "b"} })
			goal := b.Goals(RecipeCall{})[0]
			for _, rule := range b.RulesFor(goal) {
				b.Scripts(rule, goal)
			}
		}
	})
}
