package ruby

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

const bundleExec = "bundle exec "

// A project is a folder with its own Ruby tests.
type project struct {
	tree *ecosystem.Tree
	dir  string
}

func detect(t *ecosystem.Tree, _ string) (checks []proof.Check, _ error) {
	dirs := []string{""}
	for _, name := range ("Gemfile .rspec " + rakefiles).List() {
		for _, p := range t.Own(name) {
			dirs = append(dirs, slash.Dir(p))
		}
	}
	slices.Sort(dirs)
	for _, dir := range slices.Compact(dirs) {
		p := project{t, dir}
		for _, find := range []func() (proof.Check, bool){p.rspec, p.minitest} {
			if c, ok := find(); ok {
				c.Kind, c.Dir = proof.KindTest, dir
				checks = append(checks, c)
			}
		}
	}
	return checks, nil
}

// code lists the Ruby files in one of the project's folders, but for fixtures.
func (p project) code(folder string) []string {
	return match.Filter(p.tree.Under(slash.Join(p.dir, folder)), func(file string) bool {
		return path.Ext(file) == ".rb" && !slash.InFolder(slash.Below(file, p.dir), p.tree.Layout().SampleFolders)
	})
}

func (p project) anyMatches(files []string, form *match.Pattern) bool {
	return slices.ContainsFunc(files, func(file string) bool { return form.Matches(p.tree.Text(file)) })
}

var loadsMinitest = match.Regexp(`(?m)^\s*require\b.*["']minitest\b`)

func (p project) rspec() (proof.Check, bool) {
	code := p.code("spec")
	i := slices.IndexFunc(code, func(file string) bool { return strings.HasSuffix(file, "_spec.rb") })
	// Minitest has specs too.
	if i < 0 || !p.tree.Has(slash.Join(p.dir, ".rspec")) && p.anyMatches(code, loadsMinitest) {
		return proof.Check{}, false
	}
	return p.check("rspec", "rspec", "rspec", code[i]+" holds examples"), true
}

// minitest prefers the Rakefile's task, which knows the project's load path and files.
func (p project) minitest() (proof.Check, bool) {
	code := p.code("test")
	if _, isRSpec := p.rspec(); !isRSpec {
		code = append(code, p.code("spec")...)
	}
	tests := match.Filter(code, p.tree.NamedLikeTest)
	if len(tests) == 0 {
		return proof.Check{}, false
	}
	if c, isRails := p.rails(); isRails {
		return c, true
	}
	rakefile := p.tree.First(p.dir, rakefiles.List()...)
	if task := testTask(p.tree.Text(rakefile)); task != "" {
		return p.check("rake", "rake", "rake "+shell.Quote(task), rakefile+" has the task "+task), true
	}
	if !p.anyMatches(code, loadsMinitest) {
		return proof.Check{}, false
	}
	folder, _, _ := strings.Cut(slash.Below(tests[0], p.dir), "/")
	load := `Dir["` + folder + `/**/{*_test,test_*,*_spec}.rb"].sort.each { |file| require File.expand_path(file) }`
	return p.check("minitest", "minitest", "ruby -Ilib -I"+folder+" "+autorun+" -e "+shell.Quote(load), tests[0]+" holds tests"), true
}

// check puts a command behind Bundler, if the project's bundle has the gem.
func (p project) check(name, gem, command, why string) proof.Check {
	gemfile := p.tree.Nearest(p.dir, "Gemfile")
	declaring := append(p.tree.Expand(slash.Dir(gemfile), "*.gemspec"), gemfile, gemfile+".lock")
	if gemfile != "" && slices.ContainsFunc(declaring, func(file string) bool { return match.Mentions(uncommented(p.tree.Text(file)), gem) }) {
		command, why = bundleExec+command, why+"; "+gemfile+" selects Bundler"
	}
	return proof.Check{Name: name, Command: command, Why: why}
}

// uncommented is Ruby code without its comments.
func uncommented(text string) string {
	for _, t := range slices.Backward(syntax.Tokens(text)) {
		if t.Kind == lex.Comment {
			text = text[:t.Start] + text[t.End():]
		}
	}
	return text
}

func localGems(t *ecosystem.Tree) map[string][]string {
	paths := map[string][]string{}
	for _, p := range t.Own("Gemfile") {
		paths[p] = formats.RelativePaths([]string{uncommented(t.Text(p))})
	}
	return paths
}
