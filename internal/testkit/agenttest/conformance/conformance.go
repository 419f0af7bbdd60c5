// Package conformance is the suite that every agent passes. An agent's folder
// supplies its samples, and calls Run from a test:
//
//	func TestConformance(t *testing.T) {
//		conformance.Run(t, conformance.Member{Descriptor: &claude.Descriptor, ...})
//	}
//
// The exported helpers serve an agent's own further tests. Only tests import it.
package conformance

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"loopproof/internal/agent"
	agents "loopproof/internal/agent/all"
)

// A Member is an agent with its samples.
type Member struct {
	Descriptor *agent.Descriptor
	// Adapted is needed if the Descriptor is a protocol. It names a real CLI that speaks it, as for --agent.
	Adapted string
	// Inside lists environments of commands that the agent runs. Outside lists
	// those of a person's own terminal that have some of its variables. Each is
	// NAME=value entries, with spaces between them.
	Inside, Outside []string
	// Hooks is needed if the Descriptor has Hooks, and Launcher if it has a Launcher.
	Hooks    *HookSamples
	Launcher *LauncherSamples
}

// Run tests all that the member's descriptor offers.
func Run(t *testing.T, m Member) {
	t.Parallel()
	t.Run("descriptor", m.testDescriptor)
	if m.Descriptor.Adapt == nil {
		t.Run("variables", m.testVariables)
	} else {
		var err error
		m.Descriptor, err = agents.Builder(m.Adapted)
		must(t, err)
	}
	d := m.Descriptor
	if (d.Hooks == nil) != (m.Hooks == nil) || (d.Launcher == nil) != (m.Launcher == nil) {
		t.Fatal("the samples must cover the descriptor's Hooks and its Launcher, where it has them")
	}
	if d.Hooks != nil {
		t.Run("hooks", m.testHooks)
		t.Run("install", m.testInstall)
	}
	if d.Launcher != nil {
		t.Run("launch", m.testLaunch)
		t.Run("stream", m.testStream)
		t.Run("real", m.testReal)
	}
}

func (m Member) testDescriptor(t *testing.T) {
	d := m.Descriptor
	if listed, _ := agents.Known().Lookup(d.Name); listed != d {
		t.Errorf("package all does not list this descriptor under %q", d.Name)
	}
	// The name goes unquoted into shell commands and patterns.
	if !regexp.MustCompile(`^[a-z]+$`).MatchString(d.Name) || d.Title == "" || d.Program == "" && d.Adapt == nil {
		t.Errorf("the name is %q, the title %q and the program %q", d.Name, d.Title, d.Program)
	}
	if d.Hooks == nil && d.Launcher == nil && d.Adapt == nil {
		t.Error("it can be neither launched nor gated")
	}
	for _, file := range d.Instructions.Files.List() {
		if !agents.IsInstructions(file) || !agents.IsInstructions("web/"+file) {
			t.Errorf("%s is not taken for instructions in every folder", file)
		}
	}
	for _, folder := range d.Instructions.Folders.List() {
		if !agents.IsInstructions(path.Join(folder, "a/b")) {
			t.Errorf("what %s holds is not taken for instructions", folder)
		}
	}
}

func (m Member) testVariables(t *testing.T) {
	d, v := m.Descriptor, m.Descriptor.Variables
	needSamples(t, "Inside", m.Inside)
	for _, env := range m.Inside {
		if name, _ := agents.Inside(strings.Fields(env)); name != d.Name {
			t.Errorf("%s seems to be inside %q", env, name)
		}
	}
	unset := []string{}
	for _, marker := range v.Markers.List() {
		unset = append(unset, marker+"=1 "+marker+"=")
	}
	for _, env := range slices.Concat(m.Outside, unset) {
		if name, inside := agents.Inside(strings.Fields(env)); inside {
			t.Errorf("%s seems to be inside %q", env, name)
		}
	}
	for _, name := range v.SessionID.List() {
		if got := agents.Session(agent.Env{name + "=s1"}); got != "s1" {
			t.Errorf("%s names the conversation %q", name, got)
		}
	}
	perSession := v.Markers + " " + v.PerSession
	for _, name := range slices.Concat(v.SessionID.List(), v.ProjectDir.List()) {
		if !perSession.Has(name) {
			t.Errorf("%s would reach an agent that we launch; list it under PerSession", name)
		}
	}
	if perSession.Any(v.APIKeys.List()) {
		t.Error("an API key would be kept from an agent that we launch")
	}
}

func needSamples[T any](t *testing.T, field string, samples []T) {
	t.Helper()
	if len(samples) == 0 {
		t.Errorf("there are no samples under %s", field)
	}
}

// WriteFile writes an executable file, and makes its folders.
func WriteFile(tb testing.TB, path, text string) {
	tb.Helper()
	must(tb, os.MkdirAll(filepath.Dir(path), 0o700))
	must(tb, os.WriteFile(path, []byte(text), 0o700))
}

// ReadFile joins the parts of a path, and gives "" for a file that is not there.
func ReadFile(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(path...))
	return string(data)
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
