package php

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

const (
	manifest = "composer.json"
	lockfile = "composer.lock"
	composer = match.Words("composer composer.phar")
	// composerValued are its options that take a value.
	composerValued = match.Words("-d --working-dir --timeout")
)

// A composerPackage is a folder, with its composer.json if that can be read.
type composerPackage struct {
	tree *ecosystem.Tree
	dir  string
	doc  formats.Table
}

func packageAt(t *ecosystem.Tree, dir string) composerPackage {
	return composerPackage{t, dir, t.JSON(slash.Join(dir, manifest))}
}

func (pkg composerPackage) manifest() string { return slash.Join(pkg.dir, manifest) }

func (pkg composerPackage) vendorFolder() string {
	return cmp.Or(pkg.doc.Text("config.vendor-dir"), "vendor")
}

func (pkg composerPackage) binFolder() string {
	return cmp.Or(pkg.doc.Text("config.bin-dir"), path.Join(pkg.vendorFolder(), "bin"))
}

// script lists the commands of a script, which is one string or several.
func (pkg composerPackage) script(name string) []string {
	return formats.StringsIn(pkg.doc.At("scripts", name))
}

func packageName(t *ecosystem.Tree, p string) string {
	return packageAt(t, slash.Dir(p)).doc.Text("name")
}

func localPackages(t *ecosystem.Tree) map[string][]string {
	paths := map[string][]string{}
	for _, p := range t.Own(manifest) {
		paths[p] = formats.RelativePathsIn(packageAt(t, slash.Dir(p)).doc.Only("repositories"))
	}
	return paths
}

// scriptCall gives the script that a call of Composer may run, and the arguments that it hands on.
func scriptCall(c shell.Command) (name string, args []string) {
	own := c.BeforeDashes()
	words := own.Operands(composerValued)
	if len(words) > 1 && (words[0] == "run" || words[0] == "run-script") {
		words = words[1:]
	}
	if len(words) == 0 {
		return "", nil
	}
	return words[0], slices.Concat(words[1:], []string(c[min(len(own)+1, len(c)):]))
}

func kindOfScript(_ *ecosystem.Registry, c shell.Call) (proof.Kind, bool) {
	name, _ := scriptCall(c.Args)
	return ecosystem.KindOfTaskName(name)
}

func followComposer(tr *ecosystem.Trace, c shell.Call) ecosystem.Following {
	if !composer.Has(c.Name()) {
		return ecosystem.NotATask
	}
	for _, named := range c.Args.BeforeDashes().Values("-d", "--working-dir") {
		c.Dir, _ = shell.Resolve(c.Dir, named)
	}
	pkg := packageAt(tr.Tree, c.Dir)
	name, args := scriptCall(c.Args)
	if pkg.script(name) == nil {
		return ecosystem.NotATask
	}
	// Composer runs this before any script, so adding it would change the check.
	pkg.run(tr, c, "pre-command-run", nil)
	pkg.run(tr, c, name, args)
	return ecosystem.PartlyFollowed
}

// callback matches a script that is a method or a class of PHP's.
var callback = match.Regexp(`^[\w\\]+::\w+$|^\w*\\[\w\\]+Command$`)

func (pkg composerPackage) run(tr *ecosystem.Trace, from shell.Call, name string, args []string) {
	if !tr.Task(pkg.manifest(), name) {
		return
	}
	for _, line := range pkg.script(name) {
		if handed := shell.Join(match.Filter(args, shell.Known)); handed != "" && !callback.Matches(line) {
			line += " " + handed
		}
		first, rest, _ := strings.Cut(line, " ")
		switch other, isReference := strings.CutPrefix(first, "@"); {
		case line == `Composer\Config::disableProcessTimeout`:
		case callback.Matches(line):
			tr.Unreadable(from)
		case other == "putenv":
			tr.AddText(rest)
		case isReference && other != "php" && other != "composer":
			pkg.run(tr, from, other, strings.Fields(rest))
		default:
			tr.Shell(strings.TrimPrefix(line, "@"), shell.Call{Dir: pkg.dir, Certain: from.Certain, Optional: from.Optional})
		}
	}
}
