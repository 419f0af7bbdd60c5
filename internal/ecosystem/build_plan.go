package ecosystem

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// A BuildPlan says, from one tree's files, what its builds make and which of
// them must come before a check. It is not safe for concurrent use.
type BuildPlan struct {
	tree    *Tree
	policy  proof.Building
	ignored func(path string) bool
	builds  []Build
}

// PlanBuilds reads a tree's builds. ignored says whether a path is left out of the
// tree, and is asked about a folder with a final slash.
func (r *Registry) PlanBuilds(files Files, policy proof.Building, ignored func(path string) bool) *BuildPlan {
	p := &BuildPlan{tree: r.Open(files), policy: policy, ignored: ignored}
	for _, c := range policy.Own {
		p.add(Build{Check: c})
	}
	for _, wraps := range []bool{false, true} {
		for _, d := range r.Members {
			if d.Builds.Find == nil || d.WrapsOthers != wraps {
				continue
			}
			for _, b := range d.Builds.Find(p.tree) {
				p.add(b)
			}
		}
	}
	p.add(Build{})
	return p
}

func (p *BuildPlan) add(b Build) {
	if !p.policy.Allows(b.Check) {
		b.Command = ""
	}
	outputs := append(slices.Clone(b.Outputs), slash.Join(b.Dir, usualOutput))
	if b.Command == "" {
		outputs = nil // Without a build, what is tracked can only be taken for source.
	}
	for _, offered := range slices.Concat(b.Outputs, b.Offered, []string{slash.Join(b.Dir, usualOutput)}) {
		outputs = append(outputs, p.hiddenPart(offered))
	}
	b.Outputs = match.Filter(results.Distinct(outputs), func(o string) bool { return !slash.Within(b.Dir, o) && o != "" && !slash.Escapes(o) })
	p.builds = append(p.builds, b)
}

// hiddenPart is the outermost ignored file or folder on the way to a path, or "".
// A folder counts if what is added to it would be ignored. Installed packages do not.
func (p *BuildPlan) hiddenPart(file string) string {
	if file == "" || slash.Escapes(file) || slash.InFolder(file+"/", p.tree.DependencyFolders()) {
		return ""
	}
	for _, part := range slices.Backward(slices.Collect(slash.Upwards(file))) {
		if part != "" && p.hides(part) {
			return part
		}
	}
	return ""
}

func (p *BuildPlan) hides(file string) bool {
	return !p.tree.Has(file) && (p.ignored(file) || p.ignored(file+"/") || p.ignored(file+"/index"))
}

// Hidden lists the outputs that are ignored, and so are in no tree.
func (p *BuildPlan) Hidden() []string { return match.Filter(p.outputs(), p.hides) }

// Near lists the ignored paths that the builds around a check's folder, and in it, make or name.
func (p *BuildPlan) Near(c proof.Check) (paths []string) {
	for _, b := range p.builds {
		if Nested(b.Dir, c.Dir) {
			paths = slices.Concat(paths, b.Outputs, p.named(b))
		}
	}
	return match.Filter(results.Distinct(paths), p.hides)
}

// Nested reports whether one of two folders holds the other.
func Nested(a, b string) bool { return slash.Within(a, b) || slash.Within(b, a) }

func (p *BuildPlan) outputs() (all []string) {
	for _, b := range p.builds {
		all = append(all, b.Outputs...)
	}
	return results.Distinct(all)
}

// IsOutput reports whether a file, tracked or not, lies in the output of a build.
func (p *BuildPlan) IsOutput(file string) bool {
	return slices.ContainsFunc(p.builds, func(b Build) bool { return holdsPath(b.Outputs, file) })
}

func holdsPath(folders []string, file string) bool {
	return slices.ContainsFunc(folders, func(dir string) bool { return slash.Within(file, dir) })
}

// IsRecord reports whether a compiler notes in such a file what is up to date.
func (r *Registry) IsRecord(file string) bool {
	return r.Any(func(d *Descriptor) bool { return d.Builds.Records.Has(path.Ext(file)) })
}

// Home is the folder of the package from whose source an output is made.
func (p *BuildPlan) Home(output string) string {
	for _, b := range p.builds {
		if slices.Contains(b.Outputs, output) {
			return b.Dir
		}
	}
	return ""
}

// Maker is the build that makes an output: its package's own, else the nearest one above that.
func (p *BuildPlan) Maker(output string) (proof.Check, bool) {
	for _, b := range p.builds {
		if b.Command != "" && slices.Contains(b.Outputs, output) {
			return b.Check, true
		}
	}
	for _, b := range p.builds {
		if b.Command != "" && slices.Contains(p.named(b), output) {
			return b.Check, true
		}
	}
	for dir := range slash.Upwards(p.Home(output)) {
		if i := slices.IndexFunc(p.builds, func(b Build) bool { return b.Dir == dir && b.Command != "" }); i >= 0 {
			return p.builds[i].Check, true
		}
	}
	return proof.Check{}, false
}

// Makes reports whether one of the checks runs the build that makes an output.
func (p *BuildPlan) Makes(checks []proof.Check, output string) bool {
	maker, known := p.Maker(output)
	return known && slices.ContainsFunc(checks, func(c proof.Check) bool { return p.Runs(c, maker) })
}

// Runs reports whether a check does all that a build does.
func (p *BuildPlan) Runs(c, build proof.Check) bool { return p.tree.Runs(c, build) }

// Runs reports whether a check does all that a build does.
func (t *Tree) Runs(c, build proof.Check) bool {
	return c.Dir == build.Dir && c.Command == build.Command || t.TraceOf(c).Includes(t.TraceOf(build))
}

// First lists, in order, the builds to run before a check: those that the project
// puts before it, and those whose output it reads. That output is what its files
// name, and whatever else it is known to read. A build that the check runs itself
// is left out.
func (p *BuildPlan) First(c proof.Check, reads []string) []proof.Check {
	var order []proof.Check
	seen := match.Set{}
	var visit func(c proof.Check, reads []string)
	visit = func(c proof.Check, reads []string) {
		var before []proof.Check
		for _, d := range p.tree.Members {
			if d.Builds.Before != nil {
				before = append(before, d.Builds.Before(p.tree, c)...)
			}
		}
		for _, output := range slices.Concat(p.Reads(c), reads) {
			if maker, known := p.Maker(output); known {
				before = append(before, maker)
			}
		}
		for _, b := range before {
			if key := b.Dir + KeySeparator + b.Command; !seen[key] && p.policy.Allows(b) && !p.Runs(c, b) {
				seen[key] = true
				visit(b, nil)
				order = append(order, b)
			}
		}
	}
	seen[c.Dir+KeySeparator+c.Command] = true
	visit(c, reads)
	return order
}

// Reads lists the outputs that a check, its tests or what they import lead to.
func (p *BuildPlan) Reads(c proof.Check) []string {
	return Memo(p.tree, "reads", string(c.Kind)+KeySeparator+c.Dir+KeySeparator+c.Command, func() []string {
		made := map[string][]string{}
		for _, b := range p.builds {
			made[b.Dir] = append(made[b.Dir], slices.Concat(b.Outputs, p.named(b))...)
		}
		all := results.Distinct(slices.Concat(slices.Collect(maps.Values(made))...))
		if len(all) == 0 || c.Kind == proof.KindLint {
			return nil
		}
		var files, paths []string
		if c.Kind != proof.KindBuild {
			files, paths = p.filesOf(c), slices.Collect(maps.Keys(p.tree.TraceOf(c).Named))
		}
		for _, d := range p.tree.Members {
			if d.Builds.Loads != nil {
				paths = append(paths, d.Builds.Loads(p.tree, c, files)...)
			}
		}
		read := match.Filter(all, func(output string) bool {
			return slices.ContainsFunc(paths, func(file string) bool { return slash.Within(file, output) })
		})
		return results.Distinct(append(read, p.spelledIn(files, made)...))
	})
}

// spelledIn lists the outputs that files spell as a path, or as one name of a path
// that is being put together. A file is taken to speak of its own package's.
func (p *BuildPlan) spelledIn(files []string, made map[string][]string) (outputs []string) {
	forms := map[string]*regexp.Regexp{}
	for _, file := range files {
		home := ""
		for home = range slash.Upwards(slash.Dir(file)) {
			if _, isPackage := made[home]; isPackage {
				break
			}
		}
		for _, output := range made[home] {
			name := slash.Below(output, home)
			if slices.Contains(outputs, output) || !strings.Contains(p.tree.Text(file), path.Base(name)) {
				continue
			}
			if forms[name] == nil {
				quoted := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(name, "?")), "/", `(?:/|["'], *["'])`)
				forms[name] = regexp.MustCompile(`(?:["'\x60]/?|[.})]/|\$\w+"?/)` + quoted + `(?:["'\x60/]|\s*$|\s+[^a-z])|(?m:^|[\s=<(])` + quoted + `/`)
			}
			if forms[name].MatchString(p.tree.Text(file)) {
				outputs = append(outputs, output)
			}
		}
	}
	return outputs
}

// filesOf lists the code that a check may run: its scripts, the tests in its
// folder that are in a language of its tools, and all that those import.
func (p *BuildPlan) filesOf(c proof.Check) []string {
	t, tr := p.tree, p.tree.TraceOf(c)
	used := map[*Descriptor]bool{}
	for _, call := range tr.Calls {
		tool, _ := t.ToolOf(call)
		used[tool.WorksOn()] = true
	}
	files := match.Filter(t.Under(c.Dir), func(file string) bool {
		return t.IsCode(file) && (len(tr.Opaque) > 0 || used[t.Of(file)]) && t.TestSide(file) && !t.Vendored(file)
	})
	for _, s := range tr.Steps {
		files = slices.Concat(s.Executes, files)
	}
	seen := match.Set{}
	var found []string
	for i := 0; i < len(files) && len(found) < searchLimit; i++ {
		if file := files[i]; !seen[file] && t.Has(file) && !p.IsOutput(file) {
			seen[file], found, files = true, append(found, file), append(files, t.Imports(file)...)
		}
	}
	return found
}

// named lists the ignored paths that a build's commands and scripts spell out. It
// may only read them, so they are not among its Outputs.
func (p *BuildPlan) named(b Build) []string {
	if b.Command == "" {
		return nil
	}
	return Memo(p.tree, "named by build", b.Dir+KeySeparator+b.Command, func() (paths []string) {
		tr := p.tree.TraceOf(b.Check)
		words := BareWord.Compiled().FindAllString(tr.Text(), -1)
		for _, s := range tr.Steps {
			for _, script := range s.Executes {
				words = append(words, BareWord.Compiled().FindAllString(p.tree.Text(script), -1)...)
			}
		}
		for _, word := range results.Distinct(words) {
			file, ok := shell.Resolve(b.Dir, strings.TrimPrefix(strings.ReplaceAll(word, "../", ""), "/"))
			if part := p.hiddenPart(file); ok && part != "" && !strings.HasPrefix(path.Base(part), ".env") && path.Ext(part) != ".log" {
				paths = append(paths, part)
			}
		}
		return results.Distinct(paths)
	})
}
