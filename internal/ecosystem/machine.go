package ecosystem

import (
	"loopproof/internal/storage/toolfiles"
	"loopproof/internal/sys/match"
)

// Machine says what an ecosystem's tools keep outside a project, which a
// confined command must still be able to use.
type Machine struct {
	// BuildCaches are written to as a command goes. Downloads hold packages and programs.
	BuildCaches, Downloads []Cache
	// Homes are the variables that name what its tools need beside their programs.
	Homes match.Words
	// Offline are the settings, as NAME=value, that keep its tools from asking a
	// registry for what they already have.
	Offline match.Words
}

// A Cache is a folder in which a tool keeps what it has built or downloaded.
type Cache struct {
	// Variable moves it from its Usual place, which starts with "~/". Only the
	// subfolder Within counts. A cache that goes by paths and times has no Usual
	// place, since what it holds of one copy misleads about another.
	Variable, Usual, Within string
	// Saved gives the Variable's value from the tool's own settings, or "".
	Saved func(variable string) string
	// Required means that the tool will not run unless it can write there.
	Required bool
	// InProject means that it lies in the project, unless the Variable is set.
	InProject bool
}

// Machine joins what every member keeps outside a project.
func (r *Registry) Machine() (all Machine) {
	for _, d := range r.Members {
		all.BuildCaches = append(all.BuildCaches, d.Machine.BuildCaches...)
		all.Downloads = append(all.Downloads, d.Machine.Downloads...)
	}
	all.Homes = r.Words(func(d *Descriptor) match.Words { return d.Machine.Homes })
	all.Offline = r.Words(func(d *Descriptor) match.Words { return d.Machine.Offline })
	return all
}

// ToolFiles implements toolfiles.Source.
func (r *Registry) ToolFiles() (all []*toolfiles.Names) {
	for _, d := range r.Members {
		all = append(all, &d.ToolFiles)
	}
	return all
}

// ProjectMarkers implements toolfiles.Source.
func (r *Registry) ProjectMarkers() []string {
	return r.Words(func(d *Descriptor) match.Words { return d.Layout.Manifests + " " + d.Layout.Workspaces }).List()
}

// DependencyFolders are those that package managers fill inside a project, and
// that their name alone gives away.
func (r *Registry) DependencyFolders() match.Words { return r.joined().dependencyFolders }
