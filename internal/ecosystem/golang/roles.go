package golang

import (
	"errors"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

func classify(ch *ecosystem.Change, p string) (ecosystem.Part, bool) {
	switch name := path.Base(p); {
	case ch.Base.Vendored(p):
		return ecosystem.Part{}, false
	case name == "go.mod":
		return classifyGoMod(ch, p), true
	case name == "go.work":
		return classifyGoWork(ch, p), true
	case !isGo(p):
		return ecosystem.Part{}, false
	}
	part := ecosystem.Part{Role: goRole(ch, p)}
	if !part.Role.CheckFile() {
		return part, true
	}
	if original := withoutMovedHelpers(ch, p); original != ch.Base.Text(p) {
		part.Mixed, part.Original = true, []byte(original)
		if ch.Candidate.Has(p) {
			part.Probe = []byte(ch.Candidate.Text(p))
		}
	}
	return part, true
}

func goRole(ch *ecosystem.Change, p string) proof.Role {
	switch {
	case isTestFile(p):
		return proof.RoleTest
	case goHelper(ch.Deciding(p), p) && (ch.Base.Has(p) || !goProductPackage(ch.Base, slash.Dir(p)) || goHelperFile(ch.Candidate, p)):
		return proof.RoleSupport
	case goTestValues(ch.Base, p):
		return proof.RoleUnknown
	}
	return proof.RoleSource
}

func classifyGoMod(ch *ecosystem.Change, p string) ecosystem.Part {
	if !ch.Base.Has(p) {
		// A new module takes the packages that were there out of ./...
		if ch.Base.Nearest(slash.Dir(p), "go.mod") != "" && slices.ContainsFunc(ch.Base.Under(slash.Dir(p)), isGo) {
			return ecosystem.Part{Role: proof.RoleConfig}
		}
		return ecosystem.Part{Role: proof.RoleSource}
	}
	if _, amongTests := ch.Base.TestFolder(slash.Dir(p)); amongTests {
		return ecosystem.Part{Role: proof.RoleSupport}
	}
	if !ch.Candidate.Has(p) {
		return ecosystem.Part{Role: proof.RoleSource}
	}
	return ch.Split(p, proof.RoleConfig, graftGoMod)
}

// graftGoMod carries over the directives that hide packages or replace a test library.
func graftGoMod(source, checks string) (string, bool) {
	to, err := modfile.Parse("go.mod", []byte(source), nil)
	from, fromErr := modfile.Parse("go.mod", []byte(checks), nil)
	if err != nil || fromErr != nil || slices.Equal(goCheckDirectives(to), goCheckDirectives(from)) {
		return source, true
	}
	var errs []error
	for _, ignore := range slices.Clone(to.Ignore) {
		errs = append(errs, to.DropIgnore(ignore.Path))
	}
	for _, r := range match.Filter(to.Replace, replacesTestLibrary) {
		errs = append(errs, to.DropReplace(r.Old.Path, r.Old.Version))
	}
	to.Cleanup()
	for _, ignore := range from.Ignore {
		errs = append(errs, to.AddIgnore(ignore.Path))
	}
	for _, r := range match.Filter(from.Replace, replacesTestLibrary) {
		errs = append(errs, to.AddReplace(r.Old.Path, r.Old.Version, r.New.Path, r.New.Version))
	}
	return string(modfile.Format(to.Syntax)), errors.Join(errs...) == nil
}

func replacesTestLibrary(r *modfile.Replace) bool { return isTestLibrary(r.Old.Path) }

func goCheckDirectives(f *modfile.File) []string {
	var lines []string
	for _, ignore := range f.Ignore {
		lines = append(lines, ignore.Path)
	}
	for _, r := range match.Filter(f.Replace, replacesTestLibrary) {
		lines = append(lines, r.Old.String()+" "+r.New.String())
	}
	return lines
}

// classifyGoWork calls a workspace configuration once it loses a module, or
// changes which code the modules that were there resolve to.
func classifyGoWork(ch *ecosystem.Change, p string) ecosystem.Part {
	before, err := modfile.ParseWork(p, []byte(ch.Base.Text(p)), nil)
	now, nowErr := modfile.ParseWork(p, []byte(ch.Candidate.Text(p)), nil)
	if err != nil || nowErr != nil || len(match.Filter(now.Replace, replacesTestLibrary)) > len(match.Filter(before.Replace, replacesTestLibrary)) {
		return ecosystem.Part{Role: proof.RoleConfig}
	}
	uses := func(f *modfile.WorkFile, dir string) bool {
		return slices.ContainsFunc(f.Use, func(u *modfile.Use) bool { return slash.Join(u.Path) == slash.Join(dir) })
	}
	for _, u := range before.Use {
		if !uses(now, u.Path) {
			return ecosystem.Part{Role: proof.RoleConfig}
		}
	}
	for _, u := range now.Use {
		module := modfile.ModulePath([]byte(ch.Candidate.Text(slash.Join(slash.Dir(p), u.Path, "go.mod"))))
		if !uses(before, u.Path) && isTestLibrary(module) {
			return ecosystem.Part{Role: proof.RoleConfig}
		}
	}
	return ecosystem.Part{Role: proof.RoleSource}
}

// embeds reports whether the product's code in dir embeds p.
func embeds(t *ecosystem.Tree, dir, p string) bool {
	return slices.ContainsFunc(t.In(dir), func(q string) bool {
		return isGo(q) && strings.Contains(t.Text(q), "//go:embed "+slash.Below(p, dir)) && !t.TestSide(q) && !goHelper(t, q)
	})
}
