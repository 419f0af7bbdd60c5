package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"loopproof/internal/testkit/testenv"
)

// shopFiles are a project whose tests are shell scripts, each one reported on
// its own. Every run of them adds a line to $HOME/runs.
var shopFiles = map[string]string{
	"loopproof.json":  `{"proof": {"test": {"command": "sh run-tests.sh", "junit": "results.xml"}}}` + "\n",
	".gitignore":      "results.xml\n",
	"README.md":       "A shop.\n",
	"shop.sh":         "total() { echo $(($1 + $2)); }\n",
	"tests/total.sh":  ". ./shop.sh; test $(total 2 3) = 5 || { echo \"2 and 3 make $(total 2 3)\"; exit 1; }\n",
	"tests/nought.sh": ". ./shop.sh; test $(total 0 0) = 0\n",
	"run-tests.sh": `echo run >> "$HOME/runs"
status=0
{
	echo '<testsuite name="shop">'
	for file in tests/*.sh; do
		echo "<testcase name=\"$(basename $file .sh)\" classname=\"shop\">"
		said=$(sh $file 2>&1) || { status=1; echo "<failure>$said</failure>"; }
		echo '</testcase>'
	done
	echo '</testsuite>'
} > results.xml
exit $status
`,
}

const (
	breakTotal = `echo 'total() { echo $(($1 * $2)); }' > shop.sh`
	mendTotal  = `echo 'total() { echo $(($2 + $1)); }' > shop.sh`
	bendTest   = `echo '. ./shop.sh; test $(total 2 3) = 6' > tests/total.sh`
	touchShop  = `echo 'reviewed=yes' >> shop.sh`
	claimTotal = `loopproof claim "totals add up" --cite test:total`
)

// feature adds a setting to the shop, with a test that fails without it, and claims that.
func feature(name string) string {
	return fmt.Sprintf(`echo '%[1]s=yes' >> shop.sh; echo '. ./shop.sh; test "$%[1]s" = yes' > tests/%[1]s.sh; loopproof claim "it has %[1]s" --cite test:%[1]s`, name)
}

// A chat plays Claude Code's part in one conversation: it runs commands, and
// sends the hook what that host would.
type chat struct {
	tb           testing.TB
	dir, session string
	env          []string
	calls        *int
}

func newChat(t *testing.T) chat {
	t.Parallel()
	return shopChat(t)
}

func shopChat(tb testing.TB) chat {
	root := testenv.PlainDir(tb)
	return openShop(tb, slices.Concat(toolEnv(), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + root}), filepath.Join(root, "the shop"))
}

func openShop(tb testing.TB, env []string, dir string) chat {
	if runtime.GOOS == "windows" {
		testenv.Skip(tb, "the shop needs a POSIX shell")
	}
	testenv.Need(tb, "git")
	c := chat{tb: tb, dir: dir, session: "first", env: env, calls: new(int)}
	for name, text := range shopFiles {
		c.put(name, text)
	}
	c.person("git init -q -b main && git config user.name test && git config user.email test@example.com && git add -A && git commit -qm shop")
	return c
}

func (c chat) put(name, text string) {
	c.tb.Helper()
	file := filepath.Join(c.dir, name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644)); err != nil {
		c.tb.Fatal(err)
	}
}

// commitBug makes the base red, so that mendTotal is a change that its tests can show.
func (c chat) commitBug() { c.person(breakTotal + " && git commit -qam bug") }

func (c chat) as(session string) chat { c.session = session; return c }
func (c chat) in(dir string) chat     { c.dir = filepath.Join(c.dir, dir); return c }

func (c chat) with(env ...string) chat { c.env = slices.Concat(c.env, env); return c }

func (c chat) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = c.dir, c.env
	return cmd
}

func (c chat) try(script string) (output string, exit int) {
	cmd := c.command("sh", "-c", script)
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

// person runs a script that no hook hears of.
func (c chat) person(script string) string {
	c.tb.Helper()
	out, exit := c.try(script)
	if exit != 0 {
		c.tb.Fatalf("%s: exit %d\n%s", script, exit, out)
	}
	return out
}

func (c chat) runs() int {
	out, _ := c.try(`cat "$HOME/runs"`)
	return strings.Count(out, "run\n")
}

type hookFields = map[string]any

type hookAnswer struct {
	Decision, Reason, SystemMessage string
	HookSpecificOutput              struct{ AdditionalContext string }
}

func (c chat) event(name string, fields hookFields) string {
	event := hookFields{"hook_event_name": name, "session_id": c.session, "cwd": c.dir}
	maps.Copy(event, fields)
	data, _ := json.Marshal(event)
	return string(data)
}

func (c chat) send(host, payload string) (answer hookAnswer) {
	c.tb.Helper()
	cmd := c.command("loopproof", "hook", host)
	cmd.Stdin = strings.NewReader(payload)
	out, err := cmd.Output()
	if err = cmp.Or(err, json.Unmarshal(out, &answer)); err != nil {
		c.tb.Fatalf("the hook printed %q: %v", out, err)
	}
	return answer
}

func (c chat) hook(name string, fields hookFields) hookAnswer {
	c.tb.Helper()
	return c.send("claude", c.event(name, fields))
}

// prompt returns what the person is told.
func (c chat) prompt(text string) string {
	c.tb.Helper()
	return c.hook("UserPromptSubmit", hookFields{"prompt": text}).SystemMessage
}

func (c chat) call(tool string, input hookFields) hookFields {
	*c.calls++
	return hookFields{"tool_name": tool, "tool_input": input, "tool_use_id": fmt.Sprint("call-", *c.calls)}
}

// agent runs a script with the shell tool, and returns all that the agent sees.
func (c chat) agent(script string, env ...string) string {
	c.tb.Helper()
	call, ending := c.call("Bash", hookFields{"command": script}), "PostToolUse"
	c.hook("PreToolUse", call)
	out, exit := c.with("CLAUDE_CODE_SESSION_ID=" + c.session).with(env...).try(script)
	if call["tool_response"] = (hookFields{"stdout": out}); exit != 0 {
		call["error"], ending = fmt.Sprintf("Exit code %d\n%s", exit, out), "PostToolUseFailure"
	}
	return out + c.hook(ending, call).HookSpecificOutput.AdditionalContext
}

func (c chat) tool(name string, input hookFields, response any) string {
	c.tb.Helper()
	call := c.call(name, input)
	c.hook("PreToolUse", call)
	call["tool_response"] = response
	return c.hook("PostToolUse", call).HookSpecificOutput.AdditionalContext
}

func (c chat) write(name, text string) {
	c.tb.Helper()
	c.put(name, text)
	c.tool("Write", hookFields{"file_path": filepath.Join(c.dir, name)}, hookFields{})
}

// cite claims a criterion with the evidence that the agent was last told of.
func (c chat) cite(text, seen string) string {
	c.tb.Helper()
	return c.agent(fmt.Sprintf("loopproof claim %q --cite %s", text, evidenceIn(seen)))
}

func evidenceIn(seen string) string {
	const told = "loopproof: ev_"
	i := strings.LastIndex(seen, told)
	if i < 0 {
		return "none"
	}
	return "ev_" + strings.FieldsFunc(seen[i+len(told):], func(r rune) bool { return r < '0' || r > '9' })[0]
}

// ends wants the turn to end, with these words to the person, or else in silence.
func (c chat) ends(words ...string) {
	c.tb.Helper()
	answer := c.hook("Stop", nil)
	if answer.Decision != "" || len(words) == 0 && answer.SystemMessage != "" {
		c.tb.Fatalf("the stop was answered with %+v", answer)
	}
	c.has(answer.SystemMessage, words...)
}

func (c chat) sentBack(words ...string) {
	c.tb.Helper()
	answer := c.hook("Stop", hookFields{"stop_hook_active": true, "last_assistant_message": "All tests pass."})
	if answer.Decision != "block" || !strings.Contains(answer.SystemMessage, "unproven") {
		c.tb.Fatalf("the stop was answered with %+v", answer)
	}
	c.has(answer.Reason, words...)
}

// has wants each of the words in the text, and those after a "!" not there.
func (c chat) has(text string, words ...string) {
	c.tb.Helper()
	for _, want := range words {
		if word, not := strings.CutPrefix(want, "!"); strings.Contains(text, word) == not {
			c.tb.Fatalf("want %q in:\n%s", want, text)
		}
	}
}
