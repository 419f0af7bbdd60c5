package agent

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// InUse reports whether the host is on PATH, or has settings in the project.
func (d *Descriptor) InUse(project string) bool {
	if _, err := os.Stat(filepath.Join(project, filepath.Dir(d.Hooks.File))); err == nil {
		return true
	}
	_, err := exec.LookPath(d.Program)
	return err == nil
}

// An Obstacle keeps installed hooks from firing.
type Obstacle struct {
	// Code is one of unreadable, incomplete, not_on_path, disabled, untrusted
	// and subdirectory.
	Code    string `json:"code"`
	Problem string `json:"problem"`
	Remedy  string `json:"remedy"`
}

// An Installation is our hooks in one project, and how their host would be started.
type Installation struct {
	Project string
	// File is the absolute path of Hooks.File, and Hooks are ours in it.
	File  string
	Hooks []InstalledHook
	// Dir and Env are the host's working directory and environment.
	Dir string
	Env Env
}

// InspectHooks says whether our hooks are in the project, and what would stop
// them if the host were started in dir. It reads settings, and starts nothing.
func (d *Descriptor) InspectHooks(project, dir, program string, env Env) (installed bool, found []Obstacle) {
	h := d.Hooks
	in := Installation{Project: project, Dir: dir, File: filepath.Join(project, filepath.FromSlash(h.File)), Env: env}
	data, err := os.ReadFile(in.File)
	if err != nil {
		return false, nil
	}
	doc, err := parseDocument(data)
	if err != nil {
		return bytes.Contains(data, []byte(" hook "+d.Name)), []Obstacle{{"unreadable", h.File + " cannot be read: " + err.Error(), "Mend the file."}}
	}
	if in.Hooks = d.installedHooks(doc, program); len(in.Hooks) == 0 {
		return false, nil
	}
	if !h.Layout.Comments && !doc.root.IsStandard() {
		found = append(found, Obstacle{"unreadable", h.File + " has comments or trailing commas, which " + d.Title + " may not read", "Take them out."})
	}
	for _, e := range h.Events {
		want := d.wantedHook(program, e)
		if !slices.ContainsFunc(in.Hooks, func(hook InstalledHook) bool { return hook.Event == e.Name && hook.Timeout >= want.Timeout }) {
			found = append(found, Obstacle{"incomplete", "the hook for " + e.Name + " is missing, or is given too little time", "Run `loopproof init` again."})
		}
	}
	started, _, _ := strings.Cut(in.Hooks[0].Command, " hook ")
	if _, err := exec.LookPath(strings.Trim(started, `'"`)); err != nil {
		found = append(found, Obstacle{"not_on_path", "the hooks start " + started + ", which is not on PATH", "Put it on PATH, or run `loopproof init` again."})
	}
	if h.Obstacles != nil {
		found = append(found, h.Obstacles(in)...)
	}
	return true, found
}
