package agent

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/jsonedit"
	"loopproof/internal/sys/match"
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
	// Code is one of unreadable, incomplete, not_on_path, outdated, disabled,
	// untrusted, subdirectory and worktree.
	Code    string `json:"code"`
	Problem string `json:"problem"`
	Remedy  string `json:"remedy"`
}

// An Installation is our hooks in one project, and how their host would be started.
type Installation struct {
	// Main is the project in the main checkout. It is Project, unless that is a linked worktree.
	Project, Main string
	// Dir and Env are the host's working directory and environment.
	Dir string
	Env Env
	// InspectHooks fills in the rest: the absolute path of the file that has our hooks, and those hooks.
	File  string
	Hooks []InstalledHook
}

// Within reports whether a folder holds the project or its main checkout, from
// which a worktree has its trust in most hosts.
func (in Installation) Within(dir string) bool {
	return disk.Holds(dir, in.Project) || disk.Holds(dir, in.Main)
}

// HasHooks reports whether the host's file in a project names our hooks.
func (d *Descriptor) HasHooks(project string) bool {
	data, _ := os.ReadFile(d.hooksFile(project))
	return bytes.Contains(data, []byte(" hook "+d.Name))
}

func (d *Descriptor) hooksFile(project string) string {
	return filepath.Join(project, filepath.FromSlash(d.Hooks.File))
}

// findHooks picks the checkout whose file has our hooks, and says if the host would not read it.
func (d *Descriptor) findHooks(in Installation) (checkout string, found []Obstacle) {
	own, main, rule := d.HasHooks(in.Project), d.HasHooks(in.Main), d.Hooks.Worktrees
	install, folder := "`loopproof init --agent "+d.Name+"`", filepath.Dir(d.hooksFile(in.Project))
	_, noFolder := os.Stat(folder)
	switch {
	case in.Main == in.Project, own && rule != MainFile:
		return in.Project, nil
	case !main:
		return in.Project, []Obstacle{{"worktree", "in a linked worktree, " + d.Title + " reads only the main checkout's hooks", "Run " + install + " in " + in.Main + "."}}
	case rule == OwnFile, rule == MainFile && noFolder != nil:
		return in.Main, []Obstacle{{"worktree", "this worktree lacks that file, which only " + in.Main + " has", "Commit it, or run " + install + " here."}}
	}
	return in.Main, nil
}

// InspectHooks gives the file that has our hooks, or "", and says what would stop
// them. It reads settings, and starts nothing.
func (d *Descriptor) InspectHooks(in Installation, program string) (file string, found []Obstacle) {
	h := d.Hooks
	checkout, found := d.findHooks(in)
	in.File = d.hooksFile(checkout)
	data, err := os.ReadFile(in.File)
	if err != nil || !d.HasHooks(checkout) {
		return "", nil
	}
	doc, err := jsonedit.Parse(data)
	if err != nil {
		return in.File, []Obstacle{{"unreadable", h.File + " cannot be read: " + err.Error(), "Mend the file."}}
	}
	if in.Hooks = d.installedHooks(doc, program); len(in.Hooks) == 0 {
		return "", nil
	}
	if !h.Layout.Comments && !doc.Root.IsStandard() {
		found = append(found, Obstacle{"unreadable", h.File + " has comments or trailing commas, which " + d.Title + " may not read", "Take them out."})
	}
	for _, e := range h.Events {
		want := d.wantedHook(program, e)
		if !slices.ContainsFunc(in.Hooks, func(hook InstalledHook) bool { return hook.Event == e.Name && hook.Timeout >= want.Timeout }) {
			found = append(found, Obstacle{"incomplete", "the hook for " + e.Name + " is missing, or is given too little time", "Run `loopproof init` again."})
		}
	}
	started, _, _ := strings.Cut(in.Hooks[0].Command, " hook ")
	if _, err := exec.LookPath(programFile(started)); err != nil {
		found = append(found, Obstacle{"not_on_path", "the hooks start " + started + ", which is not on PATH", "Put it on PATH, or run `loopproof init` again."})
	}
	if h.Obstacles != nil {
		found = append(found, h.Obstacles(in)...)
	}
	return in.File, found
}

// programFile is what a shell makes of the first word of a hook's command.
func programFile(word string) string {
	if rest, inHome := strings.CutPrefix(word, "~/"); inHome {
		userHome, _ := os.UserHomeDir()
		return filepath.Join(userHome, rest)
	}
	return strings.Trim(word, `'"`)
}

var versionNumber = match.Regexp(`\d+\.\d+\.\d+`)

// InspectVersion reads what the host printed for --version. It gives "" if that has no version.
func (d *Descriptor) InspectVersion(printed string) (version string, found []Obstacle) {
	version, least := versionNumber.Compiled().FindString(printed), d.Hooks.LeastVersion
	if version == "" || semver.Compare("v"+version, "v"+least) >= 0 {
		return version, nil
	}
	return version, []Obstacle{{"outdated", d.Title + " " + version + " is older than " + least + ", the oldest with which they are known to work", "Update it."}}
}
