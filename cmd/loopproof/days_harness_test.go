package main

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"loopproof/internal/testkit/testenv"
)

// viteChat is a conversation in a Vite and React app. The person's dev server runs
// throughout, and must still answer at the end.
func viteChat(t *testing.T) chat {
	testenv.Need(t, "chromium", "npm", "shop-vite")
	c := newChat(t)
	c.person("git rm -qr .")
	app, err := txtar.ParseFile("testdata/days/shop.txt")
	if err != nil {
		t.Fatal(err)
	}
	port := unusedPort(t)
	for _, f := range app.Files {
		c.put(f.Name, strings.ReplaceAll(string(f.Data), "PORT", port))
	}
	vite, _ := exec.LookPath("shop-vite")
	if vite, err = filepath.EvalSymlinks(vite); err != nil {
		t.Fatal(err)
	}
	c.with("FROM=" + filepath.Join(vite, "../../..")).person(`cp -R "$FROM" node_modules && git add -A && git commit -qm app`)

	server := c.command("node", "node_modules/vite/bin/vite.js")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	answers := func() bool {
		reply, err := http.Get("http://127.0.0.1:" + port + "/src/main.jsx")
		return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK
	}
	t.Cleanup(func() {
		if !answers() {
			t.Error("the person's dev server does not answer")
		}
		_, _ = server.Process.Kill(), server.Wait()
	})
	for limit := time.Now().Add(3 * time.Minute); !answers(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(limit) {
			t.FailNow()
		}
	}
	c.hook("SessionStart", hookFields{"source": "startup"})
	return c
}

func unusedPort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func (c chat) read(name string) string {
	c.tb.Helper()
	data, err := os.ReadFile(filepath.Join(c.dir, name))
	if err != nil {
		c.tb.Fatal(err)
	}
	return string(data)
}

// edit replaces text in a file with the edit tool. Empty old text stands for the file's end.
// fields are added to its events.
func (c chat) edit(name, old, text string, fields ...hookFields) {
	c.tb.Helper()
	call := c.call("Edit", hookFields{"file_path": filepath.Join(c.dir, name)})
	for _, more := range fields {
		maps.Copy(call, more)
	}
	c.hook("PreToolUse", call)
	if was := c.read(name); old == "" {
		c.put(name, was+text+"\n")
	} else {
		c.has(was, old)
		c.put(name, strings.ReplaceAll(was, old, text))
	}
	call["tool_response"] = hookFields{}
	c.hook("PostToolUse", call)
}

// addTest adds a test of server/orders.js.
func (c chat) addTest(name, call, want string) {
	c.tb.Helper()
	c.edit("server/orders.test.js", "", fmt.Sprintf("test('%s', () => expect(orders.%s).toBe(%s))", name, call, want))
}

func (c chat) claim(text, how string) {
	c.tb.Helper()
	c.has(c.agent(fmt.Sprintf("loopproof claim %q %s", text, how)), "Recorded")
}

// inSubagent marks the events of a subagent.
var inSubagent = hookFields{"agent_id": "helper"}

// delegate starts a subagent in the background, and stops while it works. The
// subagent's end then wakes the agent.
func (c chat) delegate(beforeStop, afterStop func()) {
	c.tb.Helper()
	c.tool("Agent", hookFields{"prompt": "Do it."}, hookFields{"status": "async_launched"})
	beforeStop()
	if answer := c.hook("Stop", hookFields{"background_tasks": []hookFields{{"type": "subagent", "status": "running"}}}); answer != (hookAnswer{}) {
		c.tb.Errorf("a stop while the subagent works was answered with %+v", answer)
	}
	afterStop()
	c.prompt("<task-notification>The subagent has done.</task-notification>")
}
