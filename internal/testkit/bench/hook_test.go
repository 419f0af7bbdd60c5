package bench

import (
	"testing"
	"time"

	"loopproof/internal/testkit/testenv"
)

// BenchmarkHook times each event of a turn in a project of fifty files. Node starts in
// an empty environment, since a variable such as NODE_EXTRA_CA_CERTS slows it a lot.
func BenchmarkHook(b *testing.B) {
	testenv.Need(b, "node")
	call := func(p *project, tool string) fields {
		id := p.nextCall()
		return fields{"tool_name": tool, "tool_use_id": id, "tool_input": fields{"command": "make", "file_path": "go.mod"}, "tool_response": fields{"stdout": id}}
	}
	afterEdit := func(p *project) time.Duration { return p.hook("PostToolUse", "{}", call(p, "Write")) }
	for _, event := range []struct {
		name, work string
		target     float64
		send       func(*project) time.Duration
	}{
		{"edit", "A hook event with no digest and one durable write", 0.35, afterEdit},
		{"before", "A hook before a command, with a digest", 0, func(p *project) time.Duration { return p.hook("PreToolUse", "{}", call(p, "Bash")) }},
		{"after", "A hook after it, which also keeps its output", 0, func(p *project) time.Duration {
			command := call(p, "Bash")
			p.hook("PreToolUse", "{}", command)
			return p.hook("PostToolUse", "passed", command)
		}},
		{"prompt", "A prompt, which stores the base", 0, (*project).prompt},
		{"stop", "A stop with fresh evidence, which runs no check", 0, func(p *project) time.Duration {
			p.hook("PreToolUse", "{}", call(p, "Write")) // A stop that follows no work is not judged again.
			return p.hook("Stop", "loopproof: qualified", nil)
		}},
	} {
		b.Run(event.name, func(b *testing.B) {
			p := sourceProject(b, 50)
			p.write("loopproof.json", `{"proof": {"test": "echo >>\"$HOME/runs\"", "lint": false}}`)
			p.commit().prompt()
			p.sh("echo 'var more = 1' >>" + sourceFile(0) + "; loopproof claim 'it works' --unverifiable 'nothing runs it'; loopproof verify; sleep 0.2")
			r := compete(b, 50, func() time.Duration { return event.send(p) }, func() time.Duration { return p.timed(p.command("node", "-e", "0"), 0, "") })
			p.sh(`test $(wc -l <"$HOME/runs") = 1`)
			record(b, r.row(event.work, "`node -e 0`", event.target))
		})
	}
}
