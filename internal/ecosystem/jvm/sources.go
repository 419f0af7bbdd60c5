package jvm

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
)

const sourceFiles = match.Words(".java .kt .groovy .scala")

// sourceRoot matches a path up to its packages. Its group is the source set, such as main or integrationTest.
var sourceRoot = match.Regexp(`(?:^|/)src/([^/]+)/(?:java|kotlin|groovy|scala|resources)/`)

func isTestSet(name string) bool {
	return match.Words("test tests it itest").Any(match.NameWords(name))
}

// amongTests goes by a file's source set, or else by the general conventions.
func amongTests(t *ecosystem.Tree, p string) bool {
	if m := sourceRoot.Groups(p); m != nil {
		return isTestSet(m[1])
	}
	return t.TestSide(p)
}

// A sourceIndex finds the files of classes. It lists the source files of each module on disk.
type sourceIndex map[string][]string

func (x sourceIndex) files(module string) []string {
	if _, listed := x[module]; listed {
		return x[module]
	}
	x[module] = nil
	_ = filepath.WalkDir(module, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == module:
		case entry.IsDir() && filepath.Dir(path) == module && match.Words("target build node_modules .git .gradle").Has(entry.Name()):
			return filepath.SkipDir
		case sourceFiles.Has(filepath.Ext(path)):
			x[module] = append(x[module], path)
		}
		return nil //nolint:nilerr // what cannot be read holds no source that we could name
	})
	return x[module]
}

// fileOf is the file in a module that declares a class, or "".
func (x sourceIndex) fileOf(module, class string) string {
	outer, _, _ := strings.Cut(class, "$")
	dot := strings.LastIndexByte(outer, '.')
	pkg, name := outer[:max(dot, 0)], outer[dot+1:]
	declares := func(file string) bool {
		text := results.ReadText(file)
		return match.Mentions(text, "class "+name) && packageOf(text) == pkg
	}
	files := x.files(module)
	named := match.Filter(files, func(file string) bool { return strings.HasPrefix(filepath.Base(file), name+".") })
	// A file need not be named for each class in it.
	for _, candidates := range [][]string{named, files} {
		if i := slices.IndexFunc(candidates, declares); i >= 0 {
			return candidates[i]
		}
	}
	return ""
}

var packageLine = match.Regexp(`(?m)^[ \t]*package[ \t]+([\pL\d_.]+)[ \t]*;?`)

func packageOf(text string) string {
	if m := packageLine.Groups(text); m != nil {
		return m[1]
	}
	return ""
}

// place gives a module's tests their files, and the plain names of their methods.
func (x sourceIndex) place(module string, tests []proof.Test) {
	files := map[string]string{}
	for i := range tests {
		t := &tests[i]
		if _, known := files[t.Suite]; !known {
			files[t.Suite] = x.fileOf(module, t.Suite)
		}
		t.File, t.Name = files[t.Suite], strings.TrimSuffix(t.Name, "()")
		if m := plainMethod.Groups(t.Name); m != nil && strings.HasSuffix(t.Name, "]") {
			t.Group = m[1]
		}
	}
}
