// Package toolfiles is how the store learns the names of the files that tools
// make. The store knows no ecosystem: their registry hands its lists over here.
//
// Frozen rules do not record these names. To add, change or drop one would alter
// which files make up a tree under rules that are already stored, so the rules
// must first come to record which names they were frozen with.
package toolfiles

import (
	"sync"

	"loopproof/internal/sys/match"
)

// Names are one ecosystem's, or those of all of them joined.
type Names struct {
	Byproducts []Byproduct

	// A folder is an environment of installed packages if it holds one of the
	// EnvironmentFiles and one of the EnvironmentFolders. Only its EnvironmentParts
	// are left out of a tree, since people do keep source beside them.
	EnvironmentFiles, EnvironmentFolders, EnvironmentParts match.Words

	// A folder named among BuildFolders is a build's, and so a cache, if it holds
	// one of the BuildMarks, or holds BuildContents and lies beside one of the
	// BuildManifests. One that holds such a manifest itself is source.
	BuildFolders, BuildManifests, BuildMarks, BuildContents match.Words

	// BytecodeFolders lie beside the sources that have the BytecodeSources'
	// extensions, and are trusted by size and time. A checkout removes them.
	BytecodeFolders, BytecodeSources match.Words
}

// A Byproduct is something that tools make and people do not. A name that could
// be source, such as build, dist, coverage or vendor, must not be one.
type Byproduct struct {
	// Names may be globs, such as "*.o".
	Names match.Words
	Kind  Kind
	// In, if set, is how the name of the folder that holds it must end.
	In                     string
	OnlyFiles, OnlyFolders bool
	// MayBeSource means that a folder of this name counts, if it held counted or
	// tracked files when the rules were frozen.
	MayBeSource bool
}

// A Kind says what becomes of a Byproduct.
type Kind int

const (
	// Cache is left out of trees and copies, wherever it lies.
	Cache Kind = iota
	// Output is a check's own, and a Cache. But among fixtures it is test data,
	// and in a dependency it is part of that.
	Output
	// Metadata is left out of a tree, and copied with it. Among fixtures it is test data.
	Metadata
	// Dependencies are like Metadata, and hold installed packages.
	Dependencies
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
