package ecosystem

import (
	"errors"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

type golang struct{}

func (golang) detect(t *tree, _ string) ([]proof.Check, error) {
	var checks []proof.Check
	for _, p := range t.named("go.mod") {
		used, work, err := inGoWork(t, dirOf(p))
		if isSample(p) && !used {
			continue
		}
		if err != nil {
			return nil, err
		}
		if _, err := readGoMod(t, p); err != nil {
			return nil, err
		}
		prefix := ""
		if work != "" && !used {
			prefix = "GOWORK=off "
		}
		checks = append(checks, goChecks(t, p, prefix)...)
	}
	return checks, nil
}

func goChecks(t *tree, mod, prefix string) []proof.Check {
	dir := dirOf(mod)
	var code, tests bool
	for _, p := range t.under(dir) {
		if languageOf(p) == langGo && (!code || namedLikeTest(p)) && !goIgnores(below(p, dir)) && t.nearest(dirOf(p), "go.mod") == mod {
			if code, tests = true, namedLikeTest(p); tests {
				break
			}
		}
	}
	if !code {
		return nil
	}
	first := proof.Check{Name: "go", Kind: proof.KindTest, Command: prefix + "go test ./...", Dir: dir, Why: mod + " is a Go module"}
	if !tests {
		first.Kind, first.Command, first.Why = proof.KindTypecheck, prefix+"go build -o /dev/null ./...", mod+" is a Go module without tests"
	}
	checks := []proof.Check{first, {Name: "go", Kind: proof.KindLint, Command: prefix + "go vet ./...", Dir: dir, Why: mod + " is a Go module"}}
	if config := t.nearest(dir, ".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json"); config != "" {
		checks = append(checks, proof.Check{
			Name: "golangci", Kind: proof.KindLint, Command: prefix + "golangci-lint run ./...", Dir: dir, Why: config + " configures golangci-lint",
		})
	}
	return checks
}

// goIgnores reports whether ./... passes over a path in its module.
func goIgnores(p string) bool {
	return slices.ContainsFunc(strings.Split(p, "/"), func(name string) bool {
		return name == "testdata" || name == "vendor" || hasAnyPrefix(name, ".", "_")
	})
}

func readGoMod(t *tree, p string) (*modfile.File, error) {
	data, err := t.load(p)
	if err != nil {
		return nil, err
	}
	f, err := modfile.Parse(p, data, nil)
	if err != nil && strings.Contains(err.Error(), "unknown directive") {
		// It may be for a newer Go than we know.
		if lax, laxErr := modfile.ParseLax(p, data, nil); laxErr == nil && lax.Module != nil {
			return lax, nil
		}
	}
	return f, goSyntaxError(p, err)
}

func goSyntaxError(p string, err error) error {
	if list, ok := errors.AsType[modfile.ErrorList](err); ok && len(list) > 0 {
		return malformed(p, list[0].Pos.Line, list[0].Err.Error())
	}
	return err
}

// inGoWork finds the go.work that governs a module, and whether that uses it.
func inGoWork(t *tree, dir string) (used bool, work string, err error) {
	if work = t.nearest(dir, "go.work"); work == "" {
		return false, "", nil
	}
	f, err := modfile.ParseWork(work, []byte(t.text(work)), nil)
	if err != nil {
		return false, work, goSyntaxError(work, err)
	}
	return slices.ContainsFunc(f.Use, func(u *modfile.Use) bool { return join(dirOf(work), u.Path) == dir }), work, nil
}

func (golang) classify(ch *change, p string) (Part, bool) {
	switch name := path.Base(p); {
	case vendored(p):
		return Part{}, false
	case name == "go.mod":
		return classifyGoMod(ch, p), true
	case name == "go.work":
		return classifyGoWork(ch, p), true
	case languageOf(p) != langGo:
		return Part{}, false
	}
	part := Part{Role: goRole(ch, p)}
	if !part.Role.CheckFile() {
		return part, true
	}
	if original := withoutMovedHelpers(ch, p); original != ch.base.text(p) {
		part.Mixed, part.Original = true, []byte(original)
		if ch.candidate.has(p) {
			part.Probe = []byte(ch.candidate.text(p))
		}
	}
	return part, true
}

func goRole(ch *change, p string) proof.Role {
	switch {
	case namedLikeTest(p):
		return proof.RoleTest
	case goHelper(ch.home(p), p) && (ch.base.has(p) || !goProductPackage(ch.base, dirOf(p)) || goHelperFile(ch.candidate, p)):
		return proof.RoleSupport
	}
	return proof.RoleSource
}

func classifyGoMod(ch *change, p string) Part {
	if !ch.base.has(p) {
		// A new module takes the packages that were there out of ./...
		if ch.base.nearest(dirOf(p), "go.mod") != "" && slices.ContainsFunc(ch.base.under(dirOf(p)), func(q string) bool { return languageOf(q) == langGo }) {
			return Part{Role: proof.RoleConfig}
		}
		return Part{Role: proof.RoleSource}
	}
	if _, amongTests := testFolder(ch.base, dirOf(p)); amongTests {
		return Part{Role: proof.RoleSupport}
	}
	if !ch.candidate.has(p) {
		return Part{Role: proof.RoleSource}
	}
	return ch.mixed(p, proof.RoleConfig, graftGoMod)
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
	for _, r := range filter(to.Replace, replacesTestLibrary) {
		errs = append(errs, to.DropReplace(r.Old.Path, r.Old.Version))
	}
	to.Cleanup()
	for _, ignore := range from.Ignore {
		errs = append(errs, to.AddIgnore(ignore.Path))
	}
	for _, r := range filter(from.Replace, replacesTestLibrary) {
		errs = append(errs, to.AddReplace(r.Old.Path, r.Old.Version, r.New.Path, r.New.Version))
	}
	return string(modfile.Format(to.Syntax)), errors.Join(errs...) == nil
}

func replacesTestLibrary(r *modfile.Replace) bool { return isTestLibrary(r.Old.Path + "/x") }

func goCheckDirectives(f *modfile.File) []string {
	var lines []string
	for _, ignore := range f.Ignore {
		lines = append(lines, ignore.Path)
	}
	for _, r := range filter(f.Replace, replacesTestLibrary) {
		lines = append(lines, r.Old.String()+" "+r.New.String())
	}
	return lines
}

// classifyGoWork calls a workspace configuration once it loses a module, or
// changes which code the modules that were there resolve to.
func classifyGoWork(ch *change, p string) Part {
	before, err := modfile.ParseWork(p, []byte(ch.base.text(p)), nil)
	now, nowErr := modfile.ParseWork(p, []byte(ch.candidate.text(p)), nil)
	if err != nil || nowErr != nil || len(filter(now.Replace, replacesTestLibrary)) > len(filter(before.Replace, replacesTestLibrary)) {
		return Part{Role: proof.RoleConfig}
	}
	uses := func(f *modfile.WorkFile, dir string) bool {
		return slices.ContainsFunc(f.Use, func(u *modfile.Use) bool { return join(u.Path) == join(dir) })
	}
	for _, u := range before.Use {
		if !uses(now, u.Path) {
			return Part{Role: proof.RoleConfig}
		}
	}
	for _, u := range now.Use {
		module := modfile.ModulePath([]byte(ch.candidate.text(join(dirOf(p), u.Path, "go.mod"))))
		if !uses(before, u.Path) && isTestLibrary(module+"/x") {
			return Part{Role: proof.RoleConfig}
		}
	}
	return Part{Role: proof.RoleSource}
}

const goValued = match.Words("-C -run -skip -tags -timeout -count -o -p -coverprofile -covermode -coverpkg -bench -parallel -ldflags -c --config --format --timeout")

// goCovers reports whether a Go tool's call takes in the file.
func goCovers(t *tree, c call, p string) bool {
	for _, dir := range c.args.Values("-C") {
		c.dir = join(c.dir, dir)
	}
	mod := t.nearest(dirOf(p), "go.mod")
	if strings.Contains(c.name(), "fmt") {
		return within(p, c.dir)
	}
	if used, _, _ := inGoWork(t, dirOf(mod)); mod != t.nearest(c.dir, "go.mod") {
		return used && slices.ContainsFunc(c.args, func(arg string) bool {
			return arg == "work" || arg == "all" || arg == shell.Unknown || mod != "" && within(join(c.dir, arg), dirOf(mod)) && dirOf(mod) != ""
		})
	}
	// Packages that are not named are still built when the named ones import them.
	return !goIgnores(below(p, dirOf(mod))) || slices.ContainsFunc(c.args.Operands(goValued), func(arg string) bool { return join(c.dir, arg) == dirOf(p) })
}
