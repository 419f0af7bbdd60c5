package ruby_test

import (
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/testkit/ecotest"
)

func TestDetect(t *testing.T) {
	rake := func(text string) ecotest.Files { return minitestProject.With(ecotest.Files{"Rakefile": text}) }
	const plain = `test: ruby -Ilib -Itest -rminitest/autorun -e 'Dir["test/**/{*_test,test_*,*_spec}.rb"].sort.each { |file| require File.expand_path(file) }'`
	for name, c := range map[string]struct {
		files ecotest.Files
		want  string
	}{
		"no tests":             {ecotest.Files{"Gemfile": gemfile("jekyll"), "Rakefile": "task :test"}, ""},
		"both":                 {rspecProject.With(minitestProject), "test: rspec; test-rake: rake test"},
		"not in the bundle":    {rspecProject.With(ecotest.Files{"Gemfile": gemfile("rack") + "# gem 'rspec'"}), "test: rspec"},
		"in the gemspec":       {rspecProject.With(ecotest.Files{"Gemfile": "gemspec", "a.gemspec": "s.add_development_dependency 'rspec'"}), "test: bundle exec rspec"},
		"in the lockfile":      {minitestProject.With(ecotest.Files{"Gemfile": gemfile("rails"), "Gemfile.lock": "    rake (13.0.6)"}), "test: bundle exec rake test"},
		"a nested project":     {ecotest.Files{"api/Gemfile": gemfile("rspec"), "api/spec/a_spec.rb": ""}, "test@api: bundle exec rspec"},
		"a fixture":            {ecotest.Files{"spec/fixtures/app/Gemfile": "", "spec/fixtures/app/spec/a_spec.rb": ""}, ""},
		"a named task":         {rake("Rake::TestTask.new(:unit)"), "test: rake unit"},
		"a task with needs":    {rake("Rake::TestTask.new(unit: :compile)"), "test: rake unit"},
		"minitest's own task":  {rake("Minitest::TestTask.create"), "test: rake test"},
		"a task in a comment":  {rake("# Rake::TestTask.new"), plain},
		"a namespace":          {rake("namespace(:a) { Rake::TestTask.new(:unit) }"), plain},
		"no Rakefile":          {rake(ecotest.Removed), plain},
		"minitest's specs":     {ecotest.Files{"Rakefile": "Rake::TestTask.new", "spec/a_spec.rb": "require 'minitest/autorun'"}, "test: rake test"},
		"make over rake":       {minitestProject.With(ecotest.Files{"Makefile": ".PHONY: test\ntest:\n\tbundle exec rake test\n"}), "test: make test"},
		"make over rspec":      {rspecProject.With(ecotest.Files{"Makefile": "test:\n\trspec --format d\n"}), "test: make test"},
		"Ruby that is no test": {ecotest.Files{"test/run_test.rb": "system 'make'"}, ""},
	} {
		t.Run(name, func(t *testing.T) { ecotest.WantChecks(t, c.files, "", c.want) })
	}
}

func TestRoles(t *testing.T) {
	base := rspecProject.With(minitestProject).With(ecotest.Files{
		"Gemfile": gemfile("rake"), "lib/tasks/import.rake": "task :import", "lib/tasks/ci.rake": "Rake::Task[:test].clear",
	})
	ecotest.WantRoles(t, base, "", map[string]proof.Role{
		"lib/calc.rb": proof.RoleSource, "Gemfile": proof.RoleSource, "lib/tasks/import.rake": proof.RoleSource, "lib/calc/rspec.rb": proof.RoleSource,
		"spec/sub_spec.rb": proof.RoleTest, "test/sub_test.rb": proof.RoleTest, "spec/spec_helper.rb": proof.RoleSupport, "spec/support/a.rb": proof.RoleSupport,
		".rspec": proof.RoleConfig, "Rakefile": proof.RoleConfig, "rakefile": proof.RoleConfig, "rakelib/a.rake": proof.RoleConfig,
		"lib/tasks/ci.rake": proof.RoleConfig, "lib/minitest/quiet_plugin.rb": proof.RoleConfig,
	})
	ecotest.Equal(t, "a replaced runner", ecotest.PartOf(t, base, "", "Gemfile", "gem 'rake', path: 'fake'").Role, proof.RoleConfig)
	ecotest.WantRoles(t, rspecProject.With(ecotest.Files{"Rakefile": ""}), "", map[string]proof.Role{"Rakefile": proof.RoleUnknown})
}

func TestGemsBesideTheProject(t *testing.T) {
	got := all.Ecosystems.Outside(ecotest.Files{"Gemfile": "gem 'a', path: '../a'\n# gem 'b', path: '../b'\n"})
	ecotest.Equal(t, "outside", strings.Join(got, " "), "../a")
}

// Whatever a Rakefile holds, a check that runs it has it for a check file.
func FuzzRakefile(f *testing.F) {
	f.Add("Rake::TestTask.new(a: :b) # '\ntask default: %i[a spec]\nRSpec::Core::RakeTask.new")
	f.Fuzz(func(t *testing.T, text string) {
		if text != ecotest.Removed {
			ecotest.WantRoles(t, minitestProject.With(ecotest.Files{"Rakefile": text}), "rake", map[string]proof.Role{"Rakefile": proof.RoleConfig})
		}
	})
}
