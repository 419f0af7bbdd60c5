package probe_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/ecosystem/probe"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/testkit/ecotest"
)

func TestFindings(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		needs, command string
		files          ecotest.Files
		want           string
	}{
		{"sh", "cat out; echo \"$PWD/x at $(mktemp -u /tmp/t.XXXXXX) took 0.$$s\"; exit 1", ecotest.Files{"out": "3 failed\n\n"}, "3 failed, x at <temp> took <time>"},
	} {
		ecotest.WantFindings(t, c.needs, c.command, c.files, c.want)
	}
}

// replay gives the result of a command that printed output, without running it.
func replay(tb testing.TB, command, output string, exit int) proof.Result {
	tb.Helper()
	p, err := probe.Prepare(&all.Ecosystems, probe.Setup{Check: proof.Check{Command: command}, Root: tb.TempDir(), Temp: tb.TempDir()})
	ecotest.Must(tb, err)
	_, err = p.Write([]byte(output))
	ecotest.Must(tb, err)
	result, _ := p.Finish(exit, output[max(0, len(output)-results.MaxLine):])
	return result
}

func TestFindingsInOtherForms(t *testing.T) {
	t.Parallel()
	for command, c := range map[string]struct{ output, want string }{
		"staticcheck":      {"a.go:3:6: func f is unused (U1000)\n", "a.go U1000"},
		"pyright":          {"a.py\n  a.py:2:10 - error: Type \"str\" is not assignable\n    more (reportAssignmentType)\n1 error, 0 warnings, 0 informations\n", "a.py"},
		"prettier --check": {"Checking formatting...\n[warn] a.js\n[warn] Code style issues found in the above file.\n", "a.js format"},
		"biome check":      {"a.js:1:1 lint/style/noVar  FIXABLE  ━━━━━━━\n\n  × Use let.\n\nFound 1 error.\n", "a.js lint/style/noVar"},
		"oxlint":           {"  x eslint(no-debugger): not allowed\n   ,-[a.js:1:1]\n 1 | debugger\nFound 0 warnings and 1 error.\n", "a.js eslint(no-debugger)"},
		"own":              {"\x1b[31mdocs/a.md:12: dead link\x1b[0m\r\n2 problems\n", "docs/a.md"},
		"silent":           {"", ""},
	} {
		ecotest.Equal(t, command, ecotest.Places(replay(t, command, c.output, 1).Findings), c.want)
	}
	ecotest.Equal(t, "after success", len(replay(t, "own", "a.go:1:1: remark\n", 0).Findings), 0)
}

func TestTooMuchOutputOverflows(t *testing.T) {
	t.Parallel()
	for name, output := range map[string]string{
		"many lines":      strings.Repeat("x\n", probe.MaxFindings+1),
		"one endless one": strings.Repeat("x", probe.MaxSpool+1),
	} {
		ecotest.Equal(t, name, replay(t, "own", output, 1).Overflow, true)
	}
}

func TestKeysIgnorePlaceAndTimeOnly(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(0, 99999)
		line := func(count int) string {
			return probe.StableKey(fmt.Sprintf("a.rb:%d:%d %d failed in %d.%ds", n.Draw(t, "line"), n.Draw(t, "column"), count, n.Draw(t, "s"), n.Draw(t, "ms")))
		}
		count := n.Draw(t, "count")
		if a, b, other := line(count), line(count), line(count+1); a != b || a == other {
			t.Fatalf("keys %q, %q and %q", a, b, other)
		}
	})
}

func BenchmarkTwoGigabytes(b *testing.B) {
	chunk := []byte(strings.Repeat("a line of output\n", 2048))
	b.ReportAllocs()
	for b.Loop() {
		p, err := probe.Prepare(&all.Ecosystems, probe.Setup{Check: proof.Check{Command: "own"}, Root: b.TempDir(), Temp: b.TempDir(), Env: os.Environ()})
		ecotest.Must(b, err)
		for range (2 << 30) / len(chunk) {
			_, _ = p.Write(chunk)
		}
		p.Finish(1, "")
	}
}
