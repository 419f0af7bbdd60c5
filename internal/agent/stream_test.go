package agent_test

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"loopproof/internal/agent"
)

func follow(tb testing.TB, name string, l agent.Launch, stream string) agent.Reader {
	tb.Helper()
	r := lookup(tb, name).NewReader(l)
	if n, err := io.WriteString(r, stream); n != len(stream) || err != nil {
		tb.Fatalf("wrote %d of %d: %v", n, len(stream), err)
	}
	return r
}

func doomed(r agent.Reader) bool {
	select {
	case <-r.Doomed():
		return true
	default:
		return false
	}
}

type want struct {
	failure         agent.Failure
	tokens, money   int64
	partial, doomed bool
}

func judge(t *testing.T, name, stream string, exit int, w want) {
	t.Helper()
	r := follow(t, name, agent.Launch{Dir: "/project"}, stream)
	early := doomed(r)
	out := r.Finish(exit, "")
	if got := (want{out.Failure, amount(out.Usage.Tokens), amount(out.Usage.Money), out.Partial, early}); got != w {
		t.Errorf("got %+v (%s), want %+v", got, out.Message, w)
	}
}

// The streams come from `go test -run Real -record`. With no transcript beside
// them, they show what the stream alone can tell.
func TestRecordedStreams(t *testing.T) {
	for _, c := range []struct {
		file string
		exit int
		want want
	}{
		{"claude/work", 0, want{"", 6158, 24584, false, false}},
		{"claude/work", 1, want{agent.Crashed, 6158, 24584, false, false}},
		{"claude/login", 0, want{agent.Login, 0, 0, false, true}},
		{"claude/limit", 0, want{agent.RateLimit, 1496, 5908, false, true}},
		{"claude/interrupt", 0, want{agent.Crashed, 1496, 5908, true, false}},
		{"claude/refused", 0, want{agent.Permission, 4575, 18200, false, false}},
		{"claude/money", 1, want{agent.MoneyLimit, 3021, 11975, false, false}},
		{"claude/unpriced", 0, want{"", 1554, unknown, false, false}},
		{"codex/work", 0, want{"", 6158, unknown, false, false}},
		{"codex/login", 1, want{agent.Login, unknown, unknown, true, true}},
		{"codex/limit", 1, want{agent.RateLimit, unknown, unknown, true, false}},
		{"codex/interrupt", 1, want{agent.Crashed, unknown, unknown, true, false}},
		{"gemini/work", 0, want{"", 7770, unknown, false, false}},
		{"gemini/login", 145, want{agent.Login, 1496, unknown, false, false}},
		{"gemini/refused", 0, want{agent.Permission, 6158, unknown, false, false}},
	} {
		t.Run(c.file, func(t *testing.T) {
			stream, err := os.ReadFile(filepath.Join("testdata", c.file+".jsonl"))
			must(t, err)
			judge(t, filepath.Dir(c.file), string(stream), c.exit, c.want)
		})
	}
}

func claudeUse(model string, tokens int, dollars, basis string) string {
	return fmt.Sprintf(`%q:{"inputTokens":%d,"outputTokens":0,"cacheReadInputTokens":0,"cacheCreationInputTokens":0,"costUSD":%s,"costBasis":%q}`,
		model, tokens, dollars, basis)
}

func claudeResult(extra string, uses ...string) string {
	return `{"type":"result","subtype":"success","is_error":false,"modelUsage":{` + strings.Join(uses, ",") + "}" + extra + "}\n"
}

func claudeAnswer(id, block string) string {
	return `{"type":"assistant","message":{"id":"` + id + `","model":"m","content":[` + block +
		`],"usage":{"input_tokens":7,"output_tokens":1,"cache_read_input_tokens":2,"cache_creation_input_tokens":0}}}` + "\n"
}

func claudeRetry(status, attempt, delay int) string {
	return fmt.Sprintf(`{"type":"system","subtype":"api_retry","error_status":%d,"attempt":%d,"retry_delay_ms":%d}`+"\n", status, attempt, delay)
}

func claudeRan(tool string) string {
	return claudeAnswer(tool, `{"type":"tool_use","id":"t","name":"`+tool+`"}`) +
		`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t"}]}}` + "\n"
}

func claudeDenied(paths ...string) string {
	for i, path := range paths {
		paths[i] = fmt.Sprintf(`{"tool_name":"Edit","tool_input":{"file_path":%q}}`, path)
	}
	return claudeResult(`,"permission_denials":[`+strings.Join(paths, ",")+"]", claudeUse("m", 100, "0.5", "list"))
}

func TestClaudeTraps(t *testing.T) {
	priced := claudeUse("m", 100, "0.5", "list")
	fine, answer := want{"", 100, 500_000, false, false}, claudeAnswer("a", "")
	for name, c := range map[string]struct {
		stream string
		want   want
	}{
		"nothing":                {"", want{agent.Crashed, unknown, unknown, true, false}},
		"prose":                  {"All done. Cost: $0.01\n", want{agent.Crashed, unknown, unknown, true, false}},
		"no last newline":        {strings.TrimSpace(claudeResult("", priced)), fine},
		"running totals":         {claudeResult("", claudeUse("m", 40, "0.2", "list")) + answer + claudeResult("", priced), fine},
		"killed":                 {answer + answer + claudeAnswer("b", ""), want{agent.Crashed, 20, unknown, true, false}},
		"work after a result":    {claudeResult("", priced) + answer, want{"", 110, 500_000, true, false}},
		"result without usage":   {claudeResult(""), want{"", unknown, unknown, false, false}},
		"zeroed result":          {answer + claudeResult(`,"total_cost_usd":0`), want{"", 10, unknown, true, false}},
		"one model unpriced":     {claudeResult("", priced, claudeUse("x", 5, "9", "unknown")), want{"", 105, 500_000, true, false}},
		"negative":               {claudeResult("", priced, claudeUse("x", -5, "-1", "list")), want{"", 100, 500_000, true, false}},
		"absurd price":           {claudeResult("", claudeUse("m", 100, "1e300", "list")), want{"", 100, unknown, false, false}},
		"tokens as text":         {claudeResult("", strings.Replace(priced, "100", `"100"`, 1)), want{"", 0, 500_000, true, false}},
		"price as text":          {claudeResult("", claudeUse("m", 100, `"0.5"`, "list")), want{"", 100, unknown, false, false}},
		"success subtype, error": {claudeResult(`,"is_error":true,"api_error_status":500`, priced), want{agent.Crashed, 100, 500_000, false, false}},
		"a renewed token":        {claudeRetry(401, 1, 500) + claudeResult("", priced), fine},
		"a burst":                {claudeRetry(429, 2, 1000) + claudeResult("", priced), fine},
		"an overloaded server":   {claudeRetry(529, 9, 40000) + claudeResult("", priced), fine},
		"outlived its doom":      {claudeRetry(429, 3, 1000) + claudeResult("", priced), want{"", 100, 500_000, false, true}},
		"a long wait":            {claudeRetry(429, 1, 50000), want{agent.RateLimit, unknown, unknown, true, true}},
		"another mode":           {`{"type":"system","subtype":"init","permissionMode":"default"}` + "\n", want{agent.Permission, unknown, unknown, true, true}},
		"refused, but edited":    {claudeRan("Write") + claudeDenied("/project/a", "/project/b"), fine},
		"refused once":           {claudeRan("Bash") + claudeDenied("/project/a"), fine},
		"refused elsewhere":      {claudeDenied("/project2/a", "/etc/b"), fine},
		"always refused":         {claudeRan("Bash") + claudeDenied("/project/a", "/project/b"), want{agent.Permission, 100, 500_000, false, false}},
	} {
		t.Run(name, func(t *testing.T) { judge(t, "claude", c.stream, 0, c.want) })
	}
}

func TestEditingThroughTheShellIsWork(t *testing.T) {
	dir := t.TempDir()
	r := follow(t, "claude", agent.Launch{Dir: dir}, claudeRan("Bash")+claudeDenied("a", "b"))
	write(t, filepath.Join(dir, "a"), "by sed")
	must(t, os.Chtimes(filepath.Join(dir, "a"), time.Time{}, time.Now().Add(time.Minute)))
	if out := r.Finish(0, ""); out.Failure != "" {
		t.Error(out.Message)
	}
}

func TestProviderErrors(t *testing.T) {
	codex := func(text string) string { return fmt.Sprintf(`{"type":"turn.failed","error":{"message":%q}}`, text) }
	gemini := func(text string) string {
		return fmt.Sprintf(`{"type":"result","status":"error","error":{"message":%q}}`, text)
	}
	inAnHour := time.Now().Add(time.Hour)
	for _, c := range []struct {
		name, stream string
		failure      agent.Failure
		wait         time.Duration
	}{
		{"claude", fmt.Sprintf(`{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%d}}`+"\n", inAnHour.Unix()) +
			claudeResult(`,"is_error":true,"api_error_status":429`), agent.RateLimit, time.Hour},
		{"claude", `{"type":"assistant","error":"billing_error","message":{"model":"<synthetic>"}}` + "\n" +
			claudeResult(`,"is_error":true,"api_error_status":400`), agent.Login, 0},
		{"codex", codex("You've hit your usage limit. Try again at " + inAnHour.Format("Jan 2th, 2006 3:04 PM.")), agent.RateLimit, time.Hour},
		{"codex", codex("Rate limit reached. Please try again in 20m0.5s."), agent.RateLimit, 20 * time.Minute},
		{"codex", codex("Quota exceeded. Check your plan and billing details."), agent.Login, 0},
		{"codex", codex("unexpected status 500, url: http://127.0.0.1:429/401"), agent.Crashed, 0},
		{"gemini", gemini("API key not valid. Please pass a valid API key."), agent.Login, 0},
		{"gemini", gemini("You have exhausted your capacity. Your quota will reset after 2h3m4s."), agent.RateLimit, 123 * time.Minute},
		{"gemini", gemini("Reached max session turns"), agent.Crashed, 0},
	} {
		out := follow(t, c.name, agent.Launch{}, c.stream).Finish(1, "")
		if out.Failure != c.failure || (out.RetryAfter-c.wait).Abs() > 5*time.Minute {
			t.Errorf("%s: %q after %v, want %q after %v", c.stream, out.Failure, out.RetryAfter, c.failure, c.wait)
		}
	}
}

func TestGeminiMustLookAtEveryImage(t *testing.T) {
	l := agent.Launch{ReadOnly: true, Temp: t.TempDir(), Images: []string{"/a.png", "/b.png"}}
	out := follow(t, "gemini", l, `{"type":"result","status":"success"}`).Finish(0, "")
	if out.Failure != agent.Crashed || !strings.Contains(out.Message, "2 of its 2 images") {
		t.Errorf("%+v", out)
	}
	l.ReadOnly = false
	if out := follow(t, "gemini", l, `{"type":"result","status":"success"}`).Finish(0, ""); out.Failure != "" {
		t.Errorf("a builder that did not look: %+v", out)
	}
}

func TestMessagesHideKeys(t *testing.T) {
	for _, name := range agent.Names() {
		out := follow(t, name, agent.Launch{Env: []string{"MY_API_KEY=made-up-key"}}, "").Finish(1, "bad key made-up-key\x1b[2J")
		if !strings.HasSuffix(out.Message, "bad key $MY_API_KEY [2J") {
			t.Errorf("%q", out.Message)
		}
	}
}

func TestHugeTextKeepsItsUsage(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		tail := rapid.StringOfN(rapid.RuneFrom([]rune("a\"\\\né😀\x01")), 1, 12, -1).Draw(rt, "tail")
		text := strings.Repeat("x", 256<<10-rapid.IntRange(0, 40).Draw(rt, "room")) + strings.Repeat(tail, 50)
		quoted, err := json.Marshal(text)
		must(t, err)
		stream := claudeResult(`,"result":`+string(quoted), claudeUse("m", 100, "0.5", "list"))
		split := len(stream) - rapid.IntRange(0, 1000).Draw(rt, "split")
		r := follow(t, "claude", agent.Launch{}, stream[:split])
		fmt.Fprint(r, stream[split:])
		out := r.Finish(0, "")
		if amount(out.Usage.Tokens) != 100 || !strings.HasPrefix(text, out.Said) || len(out.Said) < 255<<10 || len(out.Said) > 256<<10 {
			rt.Fatalf("%d tokens, %d bytes said", amount(out.Usage.Tokens), len(out.Said))
		}
	})
}

func TestAnEndlessLineSparesTheNext(t *testing.T) {
	stream := strings.Repeat(`[1,"a",`, 1<<20) + `"open` + "\n" + claudeResult("", claudeUse("m", 100, "0.5", "list"))
	judge(t, "claude", stream, 0, want{"", 100, 500_000, false, false})
}

func BenchmarkEndlessLine(b *testing.B) {
	chunk := []byte(strings.Repeat(`[1,"a",`, 1<<17))
	b.ReportAllocs()
	b.SetBytes(256 * int64(len(chunk)))
	for b.Loop() {
		r := follow(b, "claude", agent.Launch{}, "")
		for range 256 {
			_, err := r.Write(chunk)
			must(b, err)
		}
	}
}

func FuzzReaders(f *testing.F) {
	files, err := filepath.Glob("testdata/*/*.jsonl")
	must(f, err)
	for _, file := range files {
		f.Add(read(file), 0)
	}
	f.Fuzz(func(t *testing.T, stream string, exit int) {
		for _, name := range agent.Names() {
			r := follow(t, name, agent.Launch{}, stream)
			out := r.Finish(exit, stream)
			for _, text := range []string{r.Activity(), out.Message, out.Usage.Model} {
				if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
					t.Errorf("%s: not fit for a terminal: %q", name, text)
				}
			}
			if u := out.Usage; u.Tokens != nil && *u.Tokens < 0 || u.Money != nil && *u.Money < 0 || out.RetryAfter < 0 {
				t.Errorf("%s: a negative amount in %+v", name, out)
			}
			if failed := out.Failure != ""; exit != 0 && !failed || failed != (out.Message != "" && out.Remedy != "") {
				t.Errorf("%s: exit %d gave %+v", name, exit, out)
			}
		}
	})
}
