package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"loopproof/internal/testkit/testenv"
)

func TestATurnThatBreaksThePageIsSentBack(t *testing.T) {
	testenv.Need(t, "chromium")
	c := newChat(t)
	const page = "<!doctype html><h1>The shop</h1>"
	c.put("index.html", page)

	c.prompt("greet the customer")
	c.write("index.html", page+"<script>greet()</script>")
	c.agent(feature("greeting"))
	c.sentBack("browser", "ReferenceError: greet is not defined")
	c.write("index.html", page+"<p>Welcome</p>")
	c.ends("proven", "browser", "!unproven")

	c.prompt("review the totals")
	c.agent(feature("gifts"))
	c.ends("proven", "!unproven", "!browser")
}

func TestATurnChecksOnlyThePackagesThatItReaches(t *testing.T) {
	testenv.Need(t, "npm")
	c := newChat(t)
	c.person("git rm -qr .")
	for name, needs := range map[string]string{"core": "", "web": `"@shop/core": "*"`, "tool": ""} {
		c.put(name+"/package.json", fmt.Sprintf(`{"name": "@shop/%s", "scripts": {"test": "grep -q ok state.js"}, "dependencies": {%s}}`, name, needs))
		c.put(name+"/state.js", "// ok\n")
	}
	checked := func() (names []string) {
		var status struct {
			Proof struct{ Checks []struct{ Name string } }
		}
		if err := json.Unmarshal([]byte(c.person("loopproof status --json")), &status); err != nil {
			t.Fatal(err)
		}
		for _, check := range status.Proof.Checks {
			names = append(names, check.Name)
		}
		return names
	}

	c.prompt("change the core")
	c.write("core/state.js", "ok()\n")
	c.agent(`loopproof claim "the core works" --cite check:test`)
	c.sentBack("nothing_fails_on_base")
	if got, want := checked(), []string{"test@core", "test@web"}; !slices.Equal(got, want) {
		t.Errorf("the checks are %q, want %q", got, want)
	}
	c.agent(`loopproof claim "the tool still works" --cite check:test@tool`)
	if got := checked(); !slices.Contains(got, "test@tool") {
		t.Errorf("the checks are %q, without the one that is cited", got)
	}
}

const lighthouse = "../../examples/lighthouse"

func TestTheLighthouseExample(t *testing.T) {
	testenv.Need(t, "chromium", "node")
	c := newChat(t)
	if c.dir = filepath.Join(filepath.Dir(c.dir), "lighthouse"); os.CopyFS(c.dir, os.DirFS(lighthouse)) != nil {
		t.Fatal("cannot copy the example")
	}
	const run = "loopproof run --task-file TASK.md --exec 'node scripted/builder.js'"
	out, exit := c.try(run)
	if exit != 10 {
		t.Fatalf("exit %d\n%s", exit, out)
	}

	attempts := lighthouseAttempts(t, c.person("loopproof report --json"))
	const reviewed = "readiness builder_launched captures critic_launched score"
	for i, want := range []string{
		"readiness builder_launched skipped:captures skipped:critic",
		reviewed, reviewed + " restore_finished", reviewed + " restore_finished", reviewed,
	} {
		if got := strings.Join(attempts[i+1].steps, " "); got != want {
			t.Errorf("attempt %d went: %s\nwant: %s", i+1, got, want)
		}
	}
	const target = 8.5
	good, worse, vetoed, last := attempts[2], attempts[3], attempts[4], attempts[5]
	if worse.score >= good.score || good.score >= target || vetoed.score < target || last.score < target {
		t.Errorf("the scores are %v, %v, %v and %v", good.score, worse.score, vetoed.score, last.score)
	}
	if worse.restored != good.candidate || vetoed.restored != good.candidate {
		t.Errorf("%s and %s were restored, not the best, %s", worse.restored, vetoed.restored, good.candidate)
	}
	c.has(out, "between the cottage and the tower", "vetoed: the lamp is dark", "!readiness named no file")

	c.person("for n in 1 2 3 4 5; do loopproof budget reserve --phase builder --call-id other-$n || exit; done")
	if out, exit = c.try(run); exit != 18 || strings.Contains(out, "attempt 1 of") {
		t.Errorf("with no builder call left, the run exited %d\n%s", exit, out)
	}
}

type lighthouseAttempt struct {
	steps               []string
	score               float64
	candidate, restored string
}

func lighthouseAttempts(t *testing.T, report string) map[int]lighthouseAttempt {
	var reply struct {
		Report struct {
			Timeline []struct {
				Iteration    int
				Event, Phase string
				Score        float64
				Candidate    string `json:"candidate_id"`
			}
		}
	}
	if err := json.Unmarshal([]byte(report), &reply); err != nil {
		t.Fatal(err)
	}
	attempts := map[int]lighthouseAttempt{}
	for _, e := range reply.Report.Timeline {
		a, step := attempts[e.Iteration], e.Event
		switch e.Event {
		case "score":
			a.score, a.candidate = e.Score, e.Candidate
		case "restore_finished":
			a.restored = e.Candidate
		case "phase_skipped":
			step = "skipped:" + e.Phase
		case "readiness", "builder_launched", "captures", "critic_launched":
		default:
			continue
		}
		a.steps = append(a.steps, step)
		attempts[e.Iteration] = a
	}
	return attempts
}

func TestTheLighthouseScriptsAreTyped(t *testing.T) {
	testenv.Need(t, "tsc")
	t.Parallel()
	tsc, _ := exec.LookPath("tsc")
	tsc, _ = filepath.EvalSymlinks(tsc)
	types := filepath.Join(tsc, "../../../@types")
	if _, err := os.Stat(filepath.Join(types, "node")); err != nil {
		testenv.Skip(t, "@types/node is not installed beside tsc")
	}
	scripts, _ := filepath.Glob("../../internal/verify/browser/*.js")
	for _, args := range [][]string{
		{"-p", lighthouse, "--typeRoots", types},
		append(strings.Fields("--allowJs --checkJs --noEmit --strict --skipLibCheck --target es2022 --typeRoots none"), scripts...),
	} {
		if out, err := exec.Command("tsc", args...).CombinedOutput(); err != nil {
			t.Errorf("tsc %s: %v\n%s", args, err, out)
		}
	}
}
