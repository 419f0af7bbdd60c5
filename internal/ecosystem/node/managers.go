package node

import (
	"slices"
	"strings"

	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// managerNames are the package managers that run the scripts of a package.json.
const managerNames = match.Words("npm pnpm yarn bun")

const (
	pnpmLocks = match.Words("pnpm-lock.yaml")
	yarnLocks = match.Words("yarn.lock")
	bunLocks  = match.Words("bun.lock bun.lockb")
	npmLocks  = match.Words("package-lock.json")
)

// A manager is a package manager, with the way in which it is told to run things.
type manager struct {
	name, test, exec string
	lockfiles        match.Words
}

var managers = []manager{
	{"pnpm", "pnpm test", "pnpm exec ", pnpmLocks},
	{"yarn", "yarn test", "yarn run ", yarnLocks},
	{"bun", "bun run test", "bun run ", bunLocks},
	{"npm", "npm test", "npx --no-install ", "npm-shrinkwrap.json " + npmLocks},
}

func managerNamed(name string) (manager, bool) {
	i := slices.IndexFunc(managers, func(m manager) bool { return m.name == name })
	return managers[max(i, 0)], i >= 0
}

// manager finds the package's manager, and the file that selects it.
func (pkg jsPackage) manager() (m manager, by string) {
	for dir := range slash.Upwards(pkg.dir) {
		above := packageAt(pkg.tree, dir)
		pinned, _, _ := strings.Cut(above.doc.Text("packageManager"), "@")
		for _, name := range []string{pinned, above.doc.Text("devEngines.packageManager.name")} {
			if m, ok := managerNamed(name); ok {
				return m, above.manifest()
			}
		}
		for _, m := range managers {
			if lock := pkg.tree.First(dir, m.lockfiles.List()...); lock != "" {
				return m, lock
			}
		}
		if workspace := pkg.tree.First(dir, "pnpm-workspace.yaml"); workspace != "" {
			m, _ = managerNamed("pnpm")
			return m, workspace
		}
	}
	m, _ = managerNamed("npm")
	return m, ""
}

const (
	managerValued = match.Words("-C --dir --prefix --cwd --filter -F --workspace --loglevel --workspace-concurrency --include --exclude --from -j --jobs")
	managerVerbs  = match.Words("run run-script workspaces foreach recursive")
)

// A managerCall is a package manager's command line, taken apart.
type managerCall struct {
	// Dirs are the folders that it is told to work in. The last one counts.
	Dirs []string
	// Explicit means that a verb such as "run" stands before the script.
	Explicit bool
	// All and Filters select members of the workspace.
	All     bool
	Filters []string
	// Rest is a script or program with its arguments, or nil.
	Rest shell.Command
}

// readManagerCall takes apart a command whose program is one of managerNames.
func readManagerCall(c shell.Command) managerCall {
	var m managerCall
	options, npm := c, c.Name() == "npm"
	for i := 1; i < len(c) && m.Rest == nil; i++ {
		switch arg := c[i]; {
		case managerValued.Has(arg) || arg == "-w" && npm:
			i++
		case arg == "workspace" && i+1 < len(c):
			m.Filters, i = append(m.Filters, c[i+1]), i+1
		case managerVerbs.Has(arg):
			m.Explicit = true
		case !strings.HasPrefix(arg, "-"):
			m.Rest, options = slices.Clone(c[i:]), c[:i]
		}
	}
	// npm takes its options from anywhere before the double dash.
	if npm && m.Rest != nil {
		options = c.BeforeDashes()
		m.Rest, m.Filters = append(m.Rest[:1], c[len(options):]...), options.Values("-w")
	}
	if m.Rest != nil && m.Rest[0] == "t" && !m.Explicit {
		m.Rest[0] = "test"
	}
	m.Dirs = options.Values("-C", "--dir", "--prefix", "--cwd")
	m.Filters = append(m.Filters, options.Values("--filter", "-F", "--workspace")...)
	m.All = options.Has("-r", "--recursive", "recursive", "-ws", "--ws", "--workspaces", "workspaces")
	return m
}

// scriptSteps names the scripts that running one may start, in order.
func scriptSteps(name string) []string { return []string{"pre" + name, name, "post" + name} }
