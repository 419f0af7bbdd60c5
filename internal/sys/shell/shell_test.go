package shell

import (
	"cmp"
	"slices"
	"strings"
	"testing"
)

var moreLaunchers = []Launcher{{Names: "uv:run", Valued: "--with", Direct: true}}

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
		c := Call{Args: strings.Fields(line)}
		got := strings.Join(c.Unwrap(moreLaunchers, false).Args, " ")
		if c.Unwrap(moreLaunchers, true).Launcher != nil {
			got += ", direct"
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

// Each call is shown as its folder and words, after ! if it is certain and ? if it may fail.
func TestRead(t *testing.T) {
	for _, c := range []struct{ source, likely, exact string }{
		{"a && b; c | d", "!a, !b, !c, !d", ""},
		{"a || b; c", "!?a, ?b, !c", ""},
		{"a && b || c", "?a, ?b, ?c", ""},
		{"a || exit 0; b", "!?a, ?exit 0, b", ""},
		{"a || exit 1; b", "!?a, ?exit 1, !b", ""},
		{"if a; then exit; fi; b", "?a, ?exit, b", ""},
		{"(cd x; a); { cd y; b; }; c", "!x:a, !y:b, !y:c", ""},
		{"cd $X; a", "a", ""},
		{"if a; then cd x; fi; b", "?a, !x:b", "?a, !b"},
		{"T=a; $T $(b)", "b, !a *|", "b, !* *"},
		{"for f in x y; do a $f; done", "?a x y", "?a *"},
		{"xargs a; env b", "!a, !b", "!xargs a, !b"},
	} {
		for exact, want := range map[bool]string{false: c.likely, true: cmp.Or(c.exact, c.likely)} {
			s, _ := Read(c.source, Start{Certain: true, Exact: exact})
			var calls []string
			for _, call := range s.Calls {
				text := strings.TrimPrefix(call.Dir+":"+strings.Join(call.Args, " "), ":")
				calls = append(calls, map[bool]string{true: "!"}[call.Certain]+map[bool]string{true: "?"}[call.Optional]+text)
			}
			if got := strings.ReplaceAll(strings.Join(calls, ", "), Unknown, "*"); got != want {
				t.Errorf("%s (exact: %t): got %s, want %s", c.source, exact, got, want)
			}
		}
	}
}

// Any source can be read, and every call in it has a program.
func FuzzRead(f *testing.F) {
	f.Add(`env -u A B="$c" npm -w a run 'b' -- c | make -C d -f`)
	f.Add("pnpm t; uv run --with; a=($(b)); [[ $a ]]; time; f() { cd; }")
	f.Fuzz(func(t *testing.T, source string) {
		for _, exact := range []bool{false, true} {
			s, _ := Read(source, Start{Exact: exact, Launchers: moreLaunchers})
			if slices.ContainsFunc(s.Calls, func(c Call) bool { return len(c.Args) == 0 || c.Certain }) {
				t.Errorf("got %+v", s.Calls)
			}
		}
	})
}
