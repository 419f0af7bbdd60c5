package claude_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"loopproof/internal/agent"
	"loopproof/internal/agent/claude"
	"loopproof/internal/testkit/agenttest/conformance"
)

type ending = conformance.Ending

const unknown = conformance.Unknown

func modelUsage(model string, tokens int, dollars, basis string) string {
	return fmt.Sprintf(`%q:{"inputTokens":%d,"outputTokens":0,"cacheReadInputTokens":0,"cacheCreationInputTokens":0,"costUSD":%s,"costBasis":%q}`,
		model, tokens, dollars, basis)
}

func resultLine(extra string, uses ...string) string {
	return `{"type":"result","subtype":"success","is_error":false,"modelUsage":{` + strings.Join(uses, ",") + "}" + extra + "}\n"
}

func messageLine(id, block string) string {
	return `{"type":"assistant","message":{"id":"` + id + `","model":"m","content":[` + block +
		`],"usage":{"input_tokens":7,"output_tokens":1,"cache_read_input_tokens":2,"cache_creation_input_tokens":0}}}` + "\n"
}

func retryLine(status, attempt, delay int) string {
	return fmt.Sprintf(`{"type":"system","subtype":"api_retry","error_status":%d,"attempt":%d,"retry_delay_ms":%d}`+"\n", status, attempt, delay)
}

func toolLines(tool string) string {
	return messageLine(tool, `{"type":"tool_use","id":"t","name":"`+tool+`"}`) +
		`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t"}]}}` + "\n"
}

func deniedResult(paths ...string) string {
	for i, path := range paths {
		paths[i] = fmt.Sprintf(`{"tool_name":"Edit","tool_input":{"file_path":%q}}`, path)
	}
	return resultLine(`,"permission_denials":[`+strings.Join(paths, ",")+"]", modelUsage("m", 100, "0.5", "list"))
}

func TestStreamTraps(t *testing.T) {
	priced := modelUsage("m", 100, "0.5", "list")
	fine, answer := ending{Tokens: 100, Money: 500_000}, messageLine("a", "")
	for name, c := range map[string]struct {
		stream string
		want   ending
	}{
		"no last newline":        {strings.TrimSpace(resultLine("", priced)), fine},
		"running totals":         {resultLine("", modelUsage("m", 40, "0.2", "list")) + answer + resultLine("", priced), fine},
		"killed":                 {answer + answer + messageLine("b", ""), ending{Failure: agent.Crashed, Tokens: 20, Money: unknown, Partial: true}},
		"work after a result":    {resultLine("", priced) + answer, ending{Tokens: 110, Money: 500_000, Partial: true}},
		"result without usage":   {resultLine(""), ending{Tokens: unknown, Money: unknown}},
		"zeroed result":          {answer + resultLine(`,"total_cost_usd":0`), ending{Tokens: 10, Money: unknown, Partial: true}},
		"one model unpriced":     {resultLine("", priced, modelUsage("x", 5, "9", "unknown")), ending{Tokens: 105, Money: 500_000, Partial: true}},
		"negative":               {resultLine("", priced, modelUsage("x", -5, "-1", "list")), ending{Tokens: 100, Money: 500_000, Partial: true}},
		"absurd price":           {resultLine("", modelUsage("m", 100, "1e300", "list")), ending{Tokens: 100, Money: unknown}},
		"tokens as text":         {resultLine("", strings.Replace(priced, "100", `"100"`, 1)), ending{Tokens: 0, Money: 500_000, Partial: true}},
		"price as text":          {resultLine("", modelUsage("m", 100, `"0.5"`, "list")), ending{Tokens: 100, Money: unknown}},
		"success subtype, error": {resultLine(`,"is_error":true,"api_error_status":500`, priced), ending{Failure: agent.Crashed, Tokens: 100, Money: 500_000}},
		"a renewed token":        {retryLine(401, 1, 500) + resultLine("", priced), fine},
		"a burst":                {retryLine(429, 2, 1000) + resultLine("", priced), fine},
		"an overloaded server":   {retryLine(529, 9, 40000) + resultLine("", priced), fine},
		"outlived its doom":      {retryLine(429, 3, 1000) + resultLine("", priced), ending{Tokens: 100, Money: 500_000, Doomed: true}},
		"a long wait":            {retryLine(429, 1, 50000), ending{Failure: agent.RateLimit, Tokens: unknown, Money: unknown, Partial: true, Doomed: true}},
		"another mode":           {`{"type":"system","subtype":"init","permissionMode":"default"}` + "\n", ending{Failure: agent.Permission, Tokens: unknown, Money: unknown, Partial: true, Doomed: true}},
		"refused, but edited":    {toolLines("Write") + deniedResult("/project/a", "/project/b"), fine},
		"refused once":           {toolLines("Bash") + deniedResult("/project/a"), fine},
		"refused elsewhere":      {deniedResult("/project2/a", "/etc/b"), fine},
		"always refused":         {toolLines("Bash") + deniedResult("/project/a", "/project/b"), ending{Failure: agent.Permission, Tokens: 100, Money: 500_000}},
	} {
		t.Run(name, func(t *testing.T) { conformance.WantEnding(t, &claude.Descriptor, c.stream, 0, c.want) })
	}
}

func TestEditingThroughTheShellIsWork(t *testing.T) {
	dir := t.TempDir()
	r := conformance.Follow(t, &claude.Descriptor, agent.Launch{Dir: dir}, toolLines("Bash")+deniedResult("a", "b"))
	conformance.WriteFile(t, filepath.Join(dir, "a"), "by sed")
	must(t, os.Chtimes(filepath.Join(dir, "a"), time.Time{}, time.Now().Add(time.Minute)))
	if out := r.Finish(0, ""); out.Failure != "" {
		t.Error(out.Message)
	}
}

func TestHugeTextKeepsItsUsage(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		tail := rapid.StringOfN(rapid.RuneFrom([]rune("a\"\\\né😀\x01")), 1, 12, -1).Draw(rt, "tail")
		text := strings.Repeat("x", 256<<10-rapid.IntRange(0, 40).Draw(rt, "room")) + strings.Repeat(tail, 50)
		quoted, err := json.Marshal(text)
		must(t, err)
		stream := resultLine(`,"result":`+string(quoted), modelUsage("m", 100, "0.5", "list"))
		split := len(stream) - rapid.IntRange(0, 1000).Draw(rt, "split")
		r := conformance.Follow(t, &claude.Descriptor, agent.Launch{}, stream[:split])
		fmt.Fprint(r, stream[split:])
		out := r.Finish(0, "")
		if conformance.Amount(out.Usage.Tokens) != 100 || !strings.HasPrefix(text, out.Said) || len(out.Said) < 255<<10 || len(out.Said) > 256<<10 {
			rt.Fatalf("%d tokens, %d bytes said", conformance.Amount(out.Usage.Tokens), len(out.Said))
		}
	})
}

func TestAnEndlessLineSparesTheNext(t *testing.T) {
	stream := strings.Repeat(`[1,"a",`, 1<<20) + `"open` + "\n" + resultLine("", modelUsage("m", 100, "0.5", "list"))
	conformance.WantEnding(t, &claude.Descriptor, stream, 0, ending{Tokens: 100, Money: 500_000})
}

func BenchmarkEndlessLine(b *testing.B) {
	chunk := []byte(strings.Repeat(`[1,"a",`, 1<<17))
	b.ReportAllocs()
	b.SetBytes(256 * int64(len(chunk)))
	for b.Loop() {
		r := conformance.Follow(b, &claude.Descriptor, agent.Launch{}, "")
		for range 256 {
			_, err := r.Write(chunk)
			must(b, err)
		}
	}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
