package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	jt "loopproof/internal/testkit/journaltest"
	"loopproof/internal/testkit/testenv"
)

// built is the folder that holds the program, once a benchmark has needed it.
var built string

func program(b *testing.B) string {
	if built == "" {
		built = jt.Must(os.MkdirTemp("", "loopproof-bench-"))(b)
		build := exec.Command("go", "build", "-trimpath", "-o", built, "loopproof/cmd/loopproof")
		build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=-buildvcs=false")
		if out, err := build.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, out)
		}
	}
	return filepath.Join(built, "loopproof")
}

// A project is a folder with a state folder of its own.
type project struct {
	b          *testing.B
	dir, state string
	calls      int
	// env is added to every command's.
	env []string
	// cpu adds up the processor time of its timed commands, with all that they started.
	cpu atomic.Int64
}

func newProject(b *testing.B) *project {
	testenv.Need(b, "sh", "git")
	program(b)
	root := jt.Must(filepath.EvalSymlinks(b.TempDir()))(b)
	p := &project{b: b, dir: filepath.Join(root, "project"), state: filepath.Join(root, "state")}
	jt.Check(b, os.Mkdir(p.dir, 0o755))
	return p
}

// sourceProject has n small Go files, twenty to a folder, and 150 ignore patterns.
func sourceProject(b *testing.B, n int) *project {
	p := newProject(b)
	var ignore strings.Builder
	for letter := 'a'; letter < 'a'+15; letter++ {
		fmt.Fprintf(&ignore, "*.x%[1]c\n*.%[1]c.bak\nbuild-%[1]c/\n/out/%[1]c\n**/cache%[1]c/**\n%[1]ctmp*\n*.%[1]c[0-9]\ndocs/**/*.%[1]cgo\n[Tt]emp%[1]c\n!keep.x%[1]c\n", letter)
	}
	p.write(".gitignore", ignore.String())
	p.write("go.mod", "module example\n")
	for i := range n {
		p.write(sourceFile(i), strings.Repeat(fmt.Sprintf("// line of file %d\n", i), 10+i%80))
	}
	return p
}

func sourceFile(i int) string {
	name := fmt.Sprintf("pkg%d/mod%d/file%d", i/1000, i/20, i)
	if i%5 == 4 {
		name += "_test"
	}
	return name + ".go"
}

func (p *project) write(name, text string) {
	file := filepath.Join(p.dir, name)
	jt.Check(p.b, os.MkdirAll(filepath.Dir(file), 0o755))
	jt.Check(p.b, os.WriteFile(file, []byte(text), 0o644))
}

// commit puts the files in one pack, as a clone has them.
func (p *project) commit() *project {
	p.sh("git init -q; git -c core.bigFileThreshold=1 add -A; git -c gc.auto=0 -c user.name=bench -c user.email=bench@example.com commit -qm first")
	p.settle()
	return p
}

// settle waits until neither git nor loopproof distrusts a stamp for being recent.
func (p *project) settle() {
	p.sh("sync; sleep 1; git status")
	time.Sleep(3 * time.Second)
}

func (p *project) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = p.dir
	cmd.Env = []string{"PATH=" + built + string(os.PathListSeparator) + os.Getenv("PATH"), "HOME=" + filepath.Dir(p.dir), "LOOPPROOF_HOME=" + p.state}
	cmd.Env = append(cmd.Env, p.env...)
	return cmd
}

// timed wants the exit code, and the words in the output. Any goroutine may call it.
func (p *project) timed(cmd *exec.Cmd, exit int, want string) time.Duration {
	start := time.Now()
	out, err := cmd.CombinedOutput()
	took := time.Since(start)
	if ended := cmd.ProcessState; ended != nil {
		p.cpu.Add(int64(ended.UserTime() + ended.SystemTime()))
	}
	if cmd.ProcessState.ExitCode() != exit || !bytes.Contains(out, []byte(want)) {
		p.b.Errorf("%s: want exit %d and %q, got %v:\n%.2000s", cmd, exit, want, err, out)
	}
	return took
}

func (p *project) sh(script string) time.Duration {
	return p.timed(p.command("sh", "-ec", script), 0, "")
}

func (p *project) gitStatus() time.Duration {
	return p.timed(p.command("git", "status", "--porcelain"), 0, "")
}

func (p *project) loopproof(exit int, want string, args ...string) time.Duration {
	return p.timed(p.command(program(p.b), args...), exit, want)
}

type fields = map[string]any

// hook sends one of Claude Code's events.
func (p *project) hook(name, want string, more fields) time.Duration {
	event := fields{"hook_event_name": name, "session_id": "bench", "cwd": p.dir}
	maps.Copy(event, more)
	cmd := p.command(program(p.b), "hook", "claude")
	cmd.Stdin = bytes.NewReader(jt.Must(json.Marshal(event))(p.b))
	return p.timed(cmd, 0, want)
}

// prompt begins a turn, which freezes the rules and stores the files.
func (p *project) prompt() time.Duration {
	return p.hook("UserPromptSubmit", "additionalContext", fields{"prompt": "Go on."})
}

func (p *project) nextCall() string {
	p.calls++
	return fmt.Sprint("call-", p.calls)
}
