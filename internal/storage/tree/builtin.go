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

// toolNames are the names of tools' files, arranged to be asked of every file.
type toolNames struct {
	toolfiles.Names
	exact map[string][]*toolfiles.Byproduct
	globs []byproductGlob
	// anyName are the products that only their Mark gives away.
	anyName []*toolfiles.Byproduct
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

// currentNames are those that new rules are frozen with.
var currentNames = sync.OnceValue(func() *toolNames {
	known := *toolfiles.Known()
	known.Byproducts = slices.Concat(ownByproducts, known.Byproducts)
	return indexNames(known)
})

func indexNames(known toolfiles.Names) *toolNames {
	n := &toolNames{Names: known, exact: map[string][]*toolfiles.Byproduct{}}
	n.markers = setOf((".git .gitignore " + known.EnvironmentFiles + " " + known.BuildManifests + " " + known.BuildMarks).List()...)
	n.environmentFiles, n.buildManifests = known.EnvironmentFiles.List(), known.BuildManifests.List()
	for _, product := range known.Byproducts {
		if product.Mark != "" {
			n.markers[product.Mark] = true
		}
		if product.Names == toolfiles.AnyName {
			n.anyName, n.markers[product.Under] = append(n.anyName, &product), true
			continue
		}
		for _, name := range product.Names.List() {
			if prefix, _, wild := strings.Cut(name, "*"); wild {
				n.globs = append(n.globs, byproductGlob{&product, prefix, name, name[strings.LastIndexByte(name, '*')+1:]})
			} else {
				n.exact[name] = append(n.exact[name], &product)
			}
		}
	}
	return n
}

// byproduct finds what has this name in that folder, or nil. Of the globs, only
// the first that matches is considered.
func (n *toolNames) byproduct(in *folderState, name string, dir bool) *toolfiles.Byproduct {
	for _, product := range n.exact[name] {
		if fits(product, in, dir) {
			return product
		}
	}
	for i := range n.globs {
		if g := &n.globs[i]; strings.HasSuffix(name, g.suffix) && strings.HasPrefix(name, g.prefix) {
			if ok, _ := path.Match(g.glob, name); !ok { // A malformed glob matches nothing.
				continue
			}
			if fits(g.Byproduct, in, dir) {
				return g.Byproduct
			}
			break
		}
	}
	return nil
}

// fits is false for a product with a Mark, which only a folder's listing can show.
func fits(product *toolfiles.Byproduct, in *folderState, dir bool) bool {
	if product.Mark != "" || product.OnlyFiles && dir || product.OnlyFolders && !dir {
		return false
	}
	return product.In == "" || strings.HasSuffix("/"+in.path, product.In+"/")
}

// class judges the names that tools use and people do not.
func (n *toolNames) class(in *folderState, name string, dir bool) class {
	switch product := n.byproduct(in, name, dir); {
	case product == nil:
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

// holdsDependencies reports whether the subfolder of this name is where packages are installed.
func (n *toolNames) holdsDependencies(in *folderState, name string) bool {
	return slices.ContainsFunc(n.exact[name], func(product *toolfiles.Byproduct) bool {
		return product.Kind == toolfiles.Dependencies && fits(product, in, true)
	})
}

// mayBeSource reports whether a folder of this name may be a tool's or a person's.
func (n *toolNames) mayBeSource(name string) bool {
	return n.BuildFolders.Has(name) || n.EnvironmentParts.Has(name) ||
		slices.ContainsFunc(n.exact[name], func(product *toolfiles.Byproduct) bool { return product.MayBeSource })
}

func holdsAny(children []child, names ...string) bool {
	for i := range children {
		if slices.Contains(names, children[i].name) {
			return true
		}
	}
	return false
}

func (n *toolNames) isEnvironment(children []child) bool {
	return holdsAny(children, n.environmentFiles...) && holdsAny(children, n.EnvironmentFolders.List()...)
}

// isBuildFolder reports whether a build tool made the folder.
func (n *toolNames) isBuildFolder(in *folderState, children []child) bool {
	if !n.BuildFolders.Has(in.name()) || holdsAny(children, n.buildManifests...) {
		return false
	}
	return holdsAny(children, n.BuildMarks.List()...) || in.besideManifest && holdsAny(children, n.BuildContents.List()...)
}

// isMarkedOutput reports whether the folder holds the mark of a check's output.
func (n *toolNames) isMarkedOutput(in *folderState, children []child) bool {
	return !in.fixtures && !in.dependency && slices.ContainsFunc(n.exact[in.name()], func(product *toolfiles.Byproduct) bool {
		return product.Mark != "" && holdsAny(children, product.Mark)
	})
}

// buildsAnywhere reports whether the folder holds the manifest of a tool whose output may have any name.
func (n *toolNames) buildsAnywhere(children []child) bool {
	return slices.ContainsFunc(n.anyName, func(product *toolfiles.Byproduct) bool { return holdsAny(children, product.Under) })
}

// isUnnamedOutput reports whether the folder is such a tool's output.
func (n *toolNames) isUnnamedOutput(in *folderState, children []child) bool {
	return (in.belowBuilder && !in.fixtures || in.class != counted) && !in.dependency && slices.ContainsFunc(n.anyName, func(product *toolfiles.Byproduct) bool {
		return holdsAny(children, product.Mark) && !holdsAny(children, product.Under)
	})
}
