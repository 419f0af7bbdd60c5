package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"loopproof/internal/testenv"
)

// BenchmarkHook times each event of a small project's turn, in turns with
// `node -e 0`: as the caller's environment has it, and in an emptied one, since a
// variable such as NODE_EXTRA_CA_CERTS slows it a lot. It builds the program,
// since the test binary starts more slowly.
func BenchmarkHook(b *testing.B) {
	testenv.Need(b, "node")
	program := filepath.Join(b.TempDir(), "loopproof")
	build := exec.Command("go", "build", "-o", program, ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	for _, bench := range []struct{ name, event, tool string }{
		{"prompt", "UserPromptSubmit", ""},
		{"before-command", "PreToolUse", "Bash"},
		{"after-command", "PostToolUse", "Bash"},
		{"after-edit", "PostToolUse", "Write"},
		{"stop-with-fresh-evidence", "Stop", ""},
	} {
		b.Run(bench.name, func(b *testing.B) {
			c := shopChat(b)
			c.prompt("Add a comment.")
			c.agent(touchShop + "; " + claimTotal)
			c.ends(provenTurn)
			timed := func(cmd *exec.Cmd) time.Duration {
				start := time.Now()
				if out, err := cmd.Output(); err != nil || strings.Contains(string(out), "could not") {
					b.Fatalf("%v: %s", err, out)
				}
				return time.Since(start)
			}
			var ours, node, bare time.Duration
			for b.Loop() {
				fields := c.call(bench.tool, hookFields{"command": "ls", "file_path": "shop.sh"})
				fields["tool_response"] = hookFields{"stdout": fields["tool_use_id"]}
				hook := c.command(program, "hook", "claude")
				hook.Stdin = strings.NewReader(c.event(bench.event, fields))
				ours += timed(hook)
				node += timed(exec.Command("node", "-e", "0"))
				bare += timed(c.command("node", "-e", "0"))
			}
			b.ReportMetric(float64(ours)/float64(b.N), "ns/op")
			b.ReportMetric(float64(ours)/float64(node), "x-node")
			b.ReportMetric(float64(ours)/float64(bare), "x-bare-node")
		})
	}
}
