package probe

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
)

func carriers(known *ecosystem.Registry) []results.Carrier {
	all := []results.Carrier{{Variable: "PATH"}}
	for _, d := range known.Members {
		all = append(all, d.Results.Carriers...)
	}
	return all
}

// neutral removes what the surrounding environment would silently change about
// a result. A command that wants such a variable sets it itself.
func neutral(known *ecosystem.Registry, env results.Env) results.Env {
	names := known.Pattern(func(d *ecosystem.Descriptor) *match.Pattern { return d.Results.Steering })
	steers := match.Regexp(`^(?:` + names.String() + `)=`)
	return slices.DeleteFunc(slices.Clone(env), steers.Matches).With("CI", "true")
}

func (p *Probe) installHooks() error {
	for _, d := range p.known.Members {
		if d.Results.Hooks == nil {
			continue
		}
		files, err := fs.Sub(d.Results.Hooks, "hooks")
		if err == nil {
			err = os.CopyFS(filepath.Join(p.launch.Folders.Home, d.Name), files)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pathVariables say where to find programs, or where a CI service has put the project.
const pathVariables = match.Words("PATH GITHUB_WORKSPACE CI_PROJECT_DIR")

// foldersOf finds the project's other checkouts: its worktrees, and the clones that are installed.
func foldersOf(known *ecosystem.Registry, env results.Env, project, root string) results.Folders {
	f := results.FoldersOf(project, root)
	for _, d := range known.Members {
		if d.Results.Editables != nil {
			f = f.WithClones(d.Results.Editables(env, project)...)
		}
	}
	return f
}

// Redirect returns env changed so that programs started in root, which is project
// or a copy of it, load root's code: search paths that point into any other
// checkout of the project point into root.
// projectVariables names more variables that hold a path into the project.
func Redirect(known *ecosystem.Registry, env []string, project, root string, projectVariables ...string) []string {
	f, e := foldersOf(known, env, project, root), results.Env(slices.Clone(env))
	if len(f.Projects) == 0 {
		return e
	}
	for _, d := range known.Members {
		if d.Results.Redirect != nil {
			e = d.Results.Redirect(e, f, project, root)
		}
	}
	names := pathVariables + known.Words(func(d *ecosystem.Descriptor) match.Words { return d.Results.PathVariables })
	for _, name := range append(names.List(), projectVariables...) {
		entries := e.List(name)
		for i, entry := range entries {
			// Installed tools that were not copied are still needed.
			if twin, ok := f.Twin(entry, root); ok && results.Exists(twin) {
				entries[i] = twin
				e = e.WithList(name, entries)
			}
		}
	}
	return e
}

// Refusal says why the command must not be started: it would load another
// checkout's code, by a way that Redirect cannot change. It is nil if there is none.
func (p *Probe) Refusal() *proof.Trouble {
	l := p.launch
	if l.Check.Kind == proof.KindLint {
		return nil
	}
	for _, d := range p.known.Members {
		uses := func(s ecosystem.Step) bool {
			tool, _ := p.known.ToolBehind(s.Call)
			return tool.Ecosystem == d || s.Is(d.Commands.Interpreter.Names) || s.Is(d.Commands.TaskRunners)
		}
		if trouble := p.strayFolder(d); trouble != nil {
			return trouble
		}
		if d.Results.StrayLink == nil || !l.Any(uses) {
			continue
		}
		if link := d.Results.StrayLink(l); link != "" {
			return &proof.Trouble{
				Cause:   proof.OtherCheckout,
				Message: fmt.Sprintf("%s leads to %s, so another checkout's code would answer for this one", l.Folders.Scrub(link), results.Resolved(link)),
				Remedy:  "Install the dependencies in this checkout itself, in place of any link to those of another.",
			}
		}
	}
	return nil
}

func (p *Probe) strayFolder(d *ecosystem.Descriptor) *proof.Trouble {
	if d.Results.StrayFolder == nil {
		return nil
	}
	folder, builds := d.Results.StrayFolder(p.launch)
	if folder == "" {
		return nil
	}
	return &proof.Trouble{
		Cause:   proof.OtherCheckout,
		Message: fmt.Sprintf("the build folder %s builds %s, so another checkout's code would answer for this one", p.launch.Folders.Scrub(folder), builds),
		Remedy:  "Use a build folder that lies in the project and was configured there, and name it by a relative path.",
	}
}
