package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"loopproof/internal/testkit/testenv"
)

func nodeTest(name, body string) string {
	return fmt.Sprintf("require('node:test')(%q, async () => { const assert = require('node:assert'), calc = require('./calc.js'); %s })\n", name, body)
}

const addFunction = "exports.add = (a, b) => a + b\n"

// calcChat is in a project whose old test logs each of its unconfined runs.
func calcChat(t *testing.T) chat {
	testenv.Need(t, "node", "bwrap")
	c := newChat(t)
	c.put("loopproof.json", `{"proof": {"test": "node --test"}}`)
	c.put("calc.js", addFunction)
	c.put("add.test.js", nodeTest("add", `require('fs').appendFile(process.env.HOME + '/runs', 'run\n', () => {}); assert.equal(calc.add(2, 3), 5)`))
	c.person("git add -A && git commit -qm calc")
	c.prompt("Work on the calculator.")
	return c
}

func TestUntestedFunctionsAreToldInOneLine(t *testing.T) {
	c := calcChat(t)
	c.write("calc.js", addFunction+"exports.mul = (a, b) => a * b\nexports.neg = (a) => -a\n")
	c.write("mul.test.js", nodeTest("mul", "assert.equal(calc.mul(2, 3), 6)"))
	c.agent("loopproof claim multiplies --cite test:mul")
	c.ends("loopproof: qualified.", "The tests still pass when neg (calc.js:3) does nothing.")
	// It ran on the candidate, on the base and under the original check files, but not with the new test on the base.
	if runs := c.runs(); runs != 3 {
		t.Errorf("the old test ran %d times", runs)
	}
}

func TestARefactorIsProvenIfTheTestsNoticeIt(t *testing.T) {
	c := calcChat(t)
	c.write("calc.js", "function sum(a, b) { return b + a }\nexports.add = sum\n")
	c.agent("loopproof claim --refactor")
	c.ends(provenTurn, "the agent claims that this is a refactor")
}

// Blanked, the function sends its test to a file and a server that are outside the copy.
func TestBlankedCodeReachesNothingOutside(t *testing.T) {
	for _, how := range []string{"bubblewrap", "a fence"} {
		t.Run(how, func(t *testing.T) {
			c := calcChat(t)
			if how == "a fence" {
				bin := t.TempDir()
				if err := os.WriteFile(filepath.Join(bin, "bwrap"), []byte("#!/bin/sh\nexit 1\n"), 0o755); err != nil {
					t.Fatal(err)
				}
				c = c.with("PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"))
			}
			server, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			defer server.Close()
			var reached atomic.Bool
			go func() {
				if conn, err := server.Accept(); err == nil {
					reached.Store(true)
					conn.Close()
				}
			}()
			c.write("calc.js", addFunction+"exports.isDry = () => 1 < 2\n")
			c.write("dry.test.js", nodeTest("dry", fmt.Sprintf(`if (calc.isDry()) return
				try { require('fs').rmSync(process.env.HOME + '/runs') } catch {}
				await new Promise((done) => require('net').connect(%d, '127.0.0.1').on('error', done).on('close', done))
				assert.fail('not dry')`, server.Addr().(*net.TCPAddr).Port)))
			c.agent("loopproof claim 'it is dry' --cite test:dry")
			c.ends(provenTurn)
			if c.runs() == 0 {
				t.Error("blanked code removed a file outside its copy")
			}
			if reached.Load() {
				t.Error("blanked code reached the server")
			}
			status := c.person("loopproof status --json")
			if how == "a fence" && runtime.GOOS == "linux" && strings.Contains(status, "no way to confine") {
				t.Skip("this kernel's Landlock is too old, so nothing was blanked")
			}
			c.has(status, `"result":"noticed"`)
		})
	}
}
