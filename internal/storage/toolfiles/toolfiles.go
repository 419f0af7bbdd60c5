// Package toolfiles is how the store learns the names of the files that tools
// make. The store knows no ecosystem: their registry hands its lists over here.
//
// Frozen rules record the names that they were frozen with, so an ecosystem may
// change its names freely. The types here are part of that stored format: a new
// field or Kind needs a new version of the rules.
package toolfiles

import (
	"sync"

	"loopproof/internal/sys/match"
)

// Names are one ecosystem's, or those of all of them joined.
type Names struct {
	Byproducts []Byproduct `json:"byproducts,omitempty"`

	// A folder is an environment of installed packages if it holds one of the
	// EnvironmentFiles and one of the EnvironmentFolders. Only its EnvironmentParts
	// are left out of a tree, since people do keep source beside them.
	EnvironmentFiles   match.Words `json:"environment_files,omitempty"`
	EnvironmentFolders match.Words `json:"environment_folders,omitempty"`
	EnvironmentParts   match.Words `json:"environment_parts,omitempty"`

	// A folder named among BuildFolders is a build's, and so a cache, if it holds
	// one of the BuildMarks, or holds BuildContents and lies beside one of the
	// BuildManifests. One that holds such a manifest itself is source.
	BuildFolders   match.Words `json:"build_folders,omitempty"`
	BuildManifests match.Words `json:"build_manifests,omitempty"`
	BuildMarks     match.Words `json:"build_marks,omitempty"`
	BuildContents  match.Words `json:"build_contents,omitempty"`

	// BytecodeFolders lie beside the sources that have the BytecodeSources'
	// extensions, and are trusted by size and time. A checkout removes them.
	// They decide nothing about a tree, and so are not frozen.
	BytecodeFolders, BytecodeSources match.Words `json:"-"`
}

// A Byproduct is something that tools make and people do not. A name that could
// be source, such as build, dist, coverage or vendor, needs an In or a Mark.
type Byproduct struct {
	// Names may be globs, such as "*.o".
	Names match.Words `json:"names"`
	Kind  Kind        `json:"kind,omitempty"`
	// In, if set, is how the name of the folder that holds it must end. With a
	// leading slash, as in "/spec", it is that folder's whole name.
	In string `json:"in,omitempty"`
	// Mark, if set, names a file that a folder must hold to be this Output.
	Mark string `json:"mark,omitempty"`
	// Under goes with AnyName. It names the manifest that the folder must lie below, unless it is
	// ignored. A folder that holds that manifest, or held source when the rules were frozen, counts.
	Under       string `json:"under,omitempty"`
	OnlyFiles   bool   `json:"only_files,omitempty"`
	OnlyFolders bool   `json:"only_folders,omitempty"`
	// MayBeSource means that a folder of this name counts, if it held counted or
	// tracked files when the rules were frozen.
	MayBeSource bool `json:"may_be_source,omitempty"`
}

// AnyName is the Names of a folder that only its Mark gives away.
const AnyName = "*"

// A Kind says what becomes of a Byproduct.
type Kind string

const (
	// Cache is left out of trees and copies, wherever it lies.
	Cache Kind = ""
	// Output is a check's own, and a Cache. But among fixtures it is test data,
	// and in a dependency it is part of that.
	Output Kind = "output"
	// Metadata is left out of a tree, and copied with it. Among fixtures it is test data.
	Metadata Kind = "metadata"
	// Dependencies are like Metadata, and hold installed packages.
	Dependencies Kind = "dependencies"
)

// A Source knows the names.
type Source interface {
	// ToolFiles lists each ecosystem's.
	ToolFiles() []*Names
	// ProjectMarkers are the files that show a folder to be a project.
	ProjectMarkers() []string
}

var source Source

// Provide sets the Source, as the program starts. Without one, no names are known.
func Provide(s Source) { source = s }

// ProjectMarkers asks the Source.
func ProjectMarkers() []string {
	if source == nil {
		return nil
	}
	return source.ProjectMarkers()
}

var (
	joinOnce sync.Once
	joined   Names
)

// Known joins the Source's names. The result must not be changed.
func Known() *Names {
	joinOnce.Do(func() {
		if source == nil {
			return
		}
		for _, n := range source.ToolFiles() {
			joined.add(n)
		}
	})
	return &joined
}

func (n *Names) add(more *Names) {
	n.Byproducts = append(n.Byproducts, more.Byproducts...)
	for to, from := range map[*match.Words]match.Words{
		&n.EnvironmentFiles: more.EnvironmentFiles, &n.EnvironmentFolders: more.EnvironmentFolders, &n.EnvironmentParts: more.EnvironmentParts,
		&n.BuildFolders: more.BuildFolders, &n.BuildManifests: more.BuildManifests, &n.BuildMarks: more.BuildMarks, &n.BuildContents: more.BuildContents,
		&n.BytecodeFolders: more.BytecodeFolders, &n.BytecodeSources: more.BytecodeSources,
	} {
		if from != "" {
			*to += " " + from
		}
	}
}
