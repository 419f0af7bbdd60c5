package ecosystem

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// An Install is one step that brings a copy's dependencies up to date.
type Install struct {
	// Command runs in Dir. It is empty if no clean install is possible, and Reason says why.
	Dir, Command string
	Reason       string
	// Inputs is all that decides what it installs.
	Inputs string
	// Into is the folder that it fills.
	Into string
	// Adds says that the manifests ask for something that is not installed.
	Adds bool
}

// An InstallRequest asks how to get from one tree's dependencies to another's.
type InstallRequest struct {
	Installed, Wanted *Tree
	// Project is the real folder, in which to look for an environment.
	Project string
	// Back says that Wanted is the base. Its install scripts are trusted, and
	// versions newer than it had will not do.
	Back bool
}

// Installs lists what must be reinstalled before the candidate is checked with
// the base's dependencies. Candidates with the same key need the same ones.
func (r *Registry) Installs(base, candidate Files, project string) (key string, steps []Install) {
	return r.installs(InstallRequest{Installed: r.Open(base), Wanted: r.Open(candidate), Project: project})
}

// BaseInstalls is Installs for checking the base with the candidate's dependencies.
func (r *Registry) BaseInstalls(base, candidate Files, project string) (key string, steps []Install) {
	return r.installs(InstallRequest{Installed: r.Open(candidate), Wanted: r.Open(base), Project: project, Back: true})
}

// OnlyAddsDependencies reports whether the candidate asks for more than the base, and for all that the base does.
func (r *Registry) OnlyAddsDependencies(base, candidate Files, project string) bool {
	adds := func(step Install) bool { return step.Adds }
	_, forth := r.Installs(base, candidate, project)
	_, back := r.BaseInstalls(base, candidate, project)
	return slices.ContainsFunc(forth, adds) && !slices.ContainsFunc(back, adds)
}

func (r *Registry) installs(request InstallRequest) (key string, steps []Install) {
	for _, d := range r.Members {
		if d.Dependencies.Installs != nil {
			steps = append(steps, d.Dependencies.Installs(request)...)
		}
	}
	sum := sha256.New()
	for _, step := range steps {
		fmt.Fprintf(sum, "%#v\n", step)
	}
	return hex.EncodeToString(sum.Sum(nil)), steps
}

// Fetches lists the downloads that tools make for themselves, unless a check has
// no network. None runs the project's code.
func (r *Registry) Fetches(files Files) (steps []Install) {
	t := r.Open(files)
	for _, d := range r.Members {
		if d.Dependencies.Fetches != nil {
			steps = append(steps, d.Dependencies.Fetches(t)...)
		}
	}
	return match.Filter(steps, func(step Install) bool { return !slash.InFolder(step.Dir+"/", "vendor testdata") })
}

// MissingFrom lists the items that now has, and old lacks.
func MissingFrom(old, now []string) []string {
	return match.Filter(now, func(item string) bool { return !slices.Contains(old, item) })
}

// Outside lists the folders beyond the root that the manifests depend on, as
// relative slash paths such as ../common. A copy needs them beside it.
func (r *Registry) Outside(files Files) []string {
	t := r.Open(files)
	var all []string
	for _, d := range r.Members {
		if d.Dependencies.Local == nil {
			continue
		}
		for manifest, paths := range d.Dependencies.Local(t) {
			for _, p := range paths {
				if p = strings.ReplaceAll(p, `\`, "/"); !strings.HasPrefix(p, "/") && slash.Escapes(slash.Join(slash.Dir(manifest), p)) {
					all = append(all, slash.Join(slash.Dir(manifest), p))
				}
			}
		}
	}
	slices.Sort(all)
	all = slices.Compact(all)
	return match.Filter(all, func(p string) bool {
		return !slices.ContainsFunc(all, func(outer string) bool {
			return outer != p && slash.Within(p, outer) && !strings.HasSuffix(outer, "..")
		})
	})
}
