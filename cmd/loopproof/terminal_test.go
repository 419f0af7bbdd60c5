package main

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

// A terminal runs loopproof in a project.
type terminal struct {
	t       *testing.T
	env     []string
	project string
}

// A printed is the JSON of one command.
type printed struct {
	t      *testing.T
	object any
}

func (r *terminal) loopproof(exit int, args ...string) printed {
	r.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(r.t.Context(), "loopproof", append(args, "--json")...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.project, r.env, &stdout, &stderr
	err := cmd.Run()
	r.t.Logf("loopproof %s\n%s", strings.Join(args, " "), &stderr)
	p := printed{t: r.t}
	if cmd.ProcessState.ExitCode() != exit || json.Unmarshal(stdout.Bytes(), &p.object) != nil {
		r.t.Fatalf("%v, want exit %d\n%s", err, exit, &stdout)
	}
	return p
}

func (p printed) at(path string) string {
	return strings.Join(valuesAt(p.object, strings.Split(path, ".")), ",")
}

func (p printed) want(path, value string) {
	p.t.Helper()
	if got := p.at(path); got != value {
		p.t.Errorf("%s is %q, want %q", path, got, value)
	}
}

func (p printed) number(path string) int64 {
	p.t.Helper()
	n, err := strconv.ParseInt(p.at(path), 10, 64)
	if err != nil {
		p.t.Fatalf("%s: %v", path, err)
	}
	return n
}
