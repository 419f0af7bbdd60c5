package tree

import (
	"path"
	"slices"
	"strings"
	"sync"

	"loopproof/internal/storage/toolfiles"
	"loopproof/internal/sys/disk"
)

// class says what becomes of a path. A path is at least of its folder's class.
type class uint8

const (
	counted  class = iota // part of the tree
	ignored               // left out, but needed to run the project, so copied with it
	cache                 // left out and not copied: tools make it again
	excluded              // never in a tree or a copy, even when tracked or included
)

// ownByproducts belong to no one ecosystem.
var ownByproducts = []toolfiles.Byproduct{
	{Names: ".loopproof .DS_Store " + disk.TempPrefix + "*" + disk.TempSuffix},
	{Names: "coverage.xml lcov.info", Kind: toolfiles.Output, OnlyFiles: true},
	{Names: "clover.xml", Kind: toolfiles.Output, In: "coverage"},
}

// builtinNames are the tools' names, arranged to be asked of every file.
type builtinNames struct {
	*toolfiles.Names
	exact map[string]*toolfiles.Byproduct
	globs []byproductGlob
	// environmentFiles and buildManifests are looked for in every folder.
	environmentFiles, buildManifests []string
	// markers are the files that help to tell what their folder is.
	markers map[string]bool
}

// A byproductGlob has the fixed ends of its glob apart, since they rule out nearly every name.
type byproductGlob struct {
	*toolfiles.Byproduct
	prefix, glob, suffix string
}

var builtin = sync.OnceValue(func() *builtinNames {
	known := toolfiles.Known()
	b := &builtinNames{Names: known, exact: map[string]*toolfiles.Byproduct{}}
	b.markers = setOf((".git .gitignore " + known.EnvironmentFiles + " " + known.BuildManifests + " " + known.BuildMarks).List()...)
	b.environmentFiles, b.buildManifests = known.EnvironmentFiles.List(), known.BuildManifests.List()
	for _, product := range slices.Concat(ownByproducts, known.Byproducts) {
		for _, name := range product.Names.List() {
			if prefix, _, wild := strings.Cut(name, "*"); wild {
				b.globs = append(b.globs, byproductGlob{&product, prefix, name, name[strings.LastIndexByte(name, '*')+1:]})
			} else {
				b.exact[name] = &product
			}
		}
	}
	return b
})

// byproduct finds what has this name, or nil.
func (b *builtinNames) byproduct(name string) *toolfiles.Byproduct {
	if product := b.exact[name]; product != nil {
		return product
	}
	for i := range b.globs {
		if g := &b.globs[i]; strings.HasSuffix(name, g.suffix) && strings.HasPrefix(name, g.prefix) {
			if ok, _ := path.Match(g.glob, name); ok { // A malformed glob matches nothing.
				return g.Byproduct
			}
		}
	}
	return nil
}

// builtinClass judges the names that tools use and people do not.
func builtinClass(in *folderState, name string, dir bool) class {
	product := builtin().byproduct(name)
	switch {
	case product == nil, product.OnlyFiles && dir, product.OnlyFolders && !dir:
		return counted
	case product.In != "" && !strings.HasSuffix(in.path, product.In+"/"):
		return counted
	case product.Kind == toolfiles.Cache:
		return cache
	case product.Kind == toolfiles.Output:
		return classIf(!in.fixtures && !in.dependency, cache)
	}
	return classIf(!in.fixtures, ignored)
}

func classIf(condition bool, c class) class {
	if condition {
		return c
	}
	return counted
}

func isFixtures(name string) bool {
	switch name {
	case "testdata", "test-data", "test_data", "fixtures", "fixture", "__fixtures__", "test-fixtures", "resources":
		return true
	}
	return false
}

// holdsDependencies reports whether a folder of this name is where packages are installed.
func holdsDependencies(name string) bool {
	product := builtin().exact[name]
	return product != nil && product.Kind == toolfiles.Dependencies
}

// isEnvironmentPart reports whether an environment owns this name in its folder.
func isEnvironmentPart(name string) bool { return builtin().EnvironmentParts.Has(name) }

// mayBeSource reports whether a folder of this name may be a tool's or a person's.
func mayBeSource(name string) bool {
	product := builtin().exact[name]
	return product != nil && product.MayBeSource || builtin().BuildFolders.Has(name) || isEnvironmentPart(name)
}

func holdsAny(children []child, names ...string) bool {
	for i := range children {
		if slices.Contains(names, children[i].name) {
			return true
		}
	}
	return false
}

func isEnvironment(children []child) bool {
	return holdsAny(children, builtin().environmentFiles...) && holdsAny(children, builtin().EnvironmentFolders.List()...)
}

// isBuildFolder reports whether a build tool made the folder.
func isBuildFolder(in *folderState, children []child) bool {
	b := builtin()
	if !b.BuildFolders.Has(in.name()) || holdsAny(children, b.buildManifests...) {
		return false
	}
	return holdsAny(children, b.BuildMarks.List()...) || in.besideManifest && holdsAny(children, b.BuildContents.List()...)
}

// isMarker reports whether a file of this name helps to tell what its folder is.
func isMarker(name string) bool { return builtin().markers[name] }
