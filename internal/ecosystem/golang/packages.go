package golang

import (
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

const goValued = match.Words("-C -run -skip -tags -timeout -count -o -p -coverprofile -covermode -coverpkg -bench -parallel -ldflags -c --config --format --timeout")

// goCovers reports whether a Go tool's call takes in the file.
func goCovers(t *ecosystem.Tree, c shell.Call, p string) bool {
	for _, dir := range c.Args.Values("-C") {
		c.Dir = slash.Join(c.Dir, dir)
	}
	mod := t.Nearest(slash.Dir(p), "go.mod")
	if strings.Contains(c.Name(), "fmt") {
		return slash.Within(p, c.Dir)
	}
	if used, _, _ := inGoWork(t, slash.Dir(mod)); mod != t.Nearest(c.Dir, "go.mod") {
		return used && slices.ContainsFunc(c.Args, func(arg string) bool {
			return arg == "work" || arg == "all" || arg == shell.Unknown || mod != "" && slash.Within(slash.Join(c.Dir, arg), slash.Dir(mod)) && slash.Dir(mod) != ""
		})
	}
	// Packages that are not named are still built when the named ones import them.
	return !goIgnores(slash.Below(p, slash.Dir(mod))) || slices.ContainsFunc(c.Args.Operands(goValued), func(arg string) bool { return slash.Join(c.Dir, arg) == slash.Dir(p) })
}

func goReplacements(list []*modfile.Replace) []string {
	var paths []string
	for _, r := range list {
		paths = append(paths, r.New.Path)
	}
	return paths
}

func moduleName(t *ecosystem.Tree, manifest string) string {
	return modfile.ModulePath([]byte(t.Text(manifest)))
}

// staysOut knows that ./... does not enter another module.
func staysOut(t *ecosystem.Tree, c shell.Call, dir string) bool {
	return t.Has(slash.Join(dir, "go.mod")) && c.Args.Has("./...")
}

// localModules lists the folders that modules and workspaces use. A file that does not parse has none.
func localModules(t *ecosystem.Tree) map[string][]string {
	paths := map[string][]string{}
	for _, p := range t.Own("go.mod") {
		if f, err := readGoMod(t, p); err == nil {
			paths[p] = goReplacements(f.Replace)
		}
	}
	for _, p := range t.Own("go.work") {
		if f, err := modfile.ParseWork(p, []byte(t.Text(p)), nil); err == nil {
			paths[p] = goReplacements(f.Replace)
			for _, use := range f.Use {
				paths[p] = append(paths[p], use.Path)
			}
		}
	}
	return paths
}

func fetches(t *ecosystem.Tree) (steps []ecosystem.Install) {
	for _, p := range t.Named("go.mod") {
		dir := slash.Dir(p)
		if strings.Contains(t.Text(p), "require") && !t.Has(slash.Join(dir, "vendor/modules.txt")) {
			steps = append(steps, ecosystem.Install{Dir: dir, Command: "go mod download", Inputs: t.Text(p) + t.Text(slash.Join(dir, "go.sum"))})
		}
	}
	return steps
}

// uses reports whether user imports p's package or, in the same one, names something that p declares.
// Data is used if user embeds it by its name or by a glob.
func uses(t *ecosystem.Tree, user, p string) bool {
	if !isGo(p) {
		return slices.ContainsFunc(embedLine.Compiled().FindAllStringSubmatch(t.Text(user), -1), func(m []string) bool {
			return slices.ContainsFunc(strings.Fields(m[1]), func(glob string) bool {
				return slash.Matches(slash.Join(slash.Dir(user), strings.TrimPrefix(strings.Trim(glob, `"`), "all:")), p)
			})
		})
	}
	if slash.Dir(user) != slash.Dir(p) {
		mod := t.Nearest(slash.Dir(p), "go.mod")
		imported := slash.Join(moduleName(t, mod), slash.Below(slash.Dir(p), slash.Dir(mod)))
		return !isTestFile(p) && strings.Contains(t.Text(user), `"`+imported+`"`)
	}
	declared := topLevelName.Compiled().FindAllStringSubmatch(t.Text(p), -1)
	return slices.ContainsFunc(declared, func(m []string) bool {
		return m[1] != "init" && m[1] != "main" && m[1] != "_" && match.Mentions(syntax.Blanked(t.Text(user)), m[1])
	})
}

var embedLine = match.Regexp(`(?m)^\s*//go:embed (.*)`)

var topLevelName = match.Regexp(`(?m)^(?:func(?: \([^)]*\))?|type|var|const) (\w+)`)
