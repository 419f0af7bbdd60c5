package ruby_test

import (
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/testenv"
)

const passed, failed = proof.Passed, proof.Failed

func TestRSpec(t *testing.T) {
	t.Parallel()
	spec := func(body string) ecotest.Files {
		return ecotest.Files{"spec/b_spec.rb": "RSpec.describe('b') do\n" + body + "\nend\n"}
	}
	red := spec("it('x') { expect(1).to eq(2) }; it('y') {}")
	project := ecotest.Files{"spec/a_spec.rb": "RSpec.describe('a') { it('holds') {} }\n"}
	ecotest.Play(t, "rspec", project, func(t *testing.T, _ string) { testenv.Need(t, "rspec", "rake") }, []ecotest.Scenario{
		{Name: "statuses", Outcome: failed, Tests: `+a holds, -b "é" \, +b (example 1), -b (example 2), ~b later, ~b todo`,
			Files: spec(`it { expect(1).to eq(1) }; it { raise "\xff" }; it('"é" \\') { expect(1).to eq(2) }; it('later') { pending; raise }; it('todo')`),
			More: func(t *testing.T, o ecotest.Observed) {
				ecotest.Contains(t, "excerpt", o.Test(t, `spec/b_spec.rb::b "é" \`).Output, "expected: 2")
				ecotest.Equal(t, "our file is named", strings.Contains(o.Output, results.HomeName), false)
			}},
		{Name: "behind rake's default", Command: "rake", Outcome: passed, Tests: "+a holds",
			Files: ecotest.Files{"Rakefile": "require 'rspec/core/rake_task'\nRSpec::Core::RakeTask.new\ntask default: :spec\n"}},
		{Name: "own formatter", Command: "rspec --format json", Outcome: passed, Tests: "+a holds", Prints: `"example_count":1`},
		{Name: "fail fast", Command: "rspec --fail-fast", Files: red, Outcome: failed, Tests: "+a holds, -b x", Incomplete: "2 of 3"},
		{Name: "dry run", Command: "rspec --dry-run", Outcome: failed, Tests: "+a holds", Incomplete: "--dry-run"},
		{Name: "status hidden", Command: "rspec --failure-exit-code 0", Files: red, Outcome: failed, Tests: "+a holds, -b x, +b y", Incomplete: "exited 0"},
		{Name: "ambient filter", Env: []string{"SPEC_OPTS=-e holds"}, Files: red, Outcome: failed, Tests: "+a holds, -b x, +b y"},
		{Name: "nothing selected", Command: "rspec -e none", Outcome: failed},
		{Name: "load error", Files: spec("require 'absent'"), Outcome: failed, Broken: "spec/b_spec.rb",
			More: func(t *testing.T, o ecotest.Observed) { ecotest.Equal(t, "missing module", o.MissingModule, true) }},
		{Name: "exit! on load", Files: spec("exit!(0)"), Outcome: failed, Incomplete: "did not finish"},
		{Name: "a failing hook", Files: spec("RSpec.configure { |c| c.after(:suite) { raise 'late' } }"), Outcome: failed, Tests: "+a holds", Broken: "(outside the examples)"},
		{Name: "a test that runs rspec", Outcome: passed, Tests: "+a holds, +b x", Files: spec("it('x') { expect(system('rspec fixture.rb')).to be(false) }").
			With(ecotest.Files{"fixture.rb": red["spec/b_spec.rb"]})},
		{Name: "replaced", Command: "bin/rspec", Files: ecotest.Files{"bin/rspec": "#!/usr/bin/env ruby\nputs '1 example, 0 failures'"}, Outcome: failed, Incomplete: "no report came"},
		{Name: "out of reach", Command: "RUBYLIB=lib rspec", Outcome: passed, NoReport: true},
	})
}

func TestMinitest(t *testing.T) {
	t.Parallel()
	second := func(header, body string) ecotest.Files {
		return ecotest.Files{"test/b_test.rb": testCase("B", header, body)}
	}
	red := second("", "def test_b = flunk")
	project := minitestProject.With(ecotest.Files{"test/sub_test.rb": ecotest.Removed})
	plain := strings.TrimPrefix(ecotest.Detected(t, project.With(ecotest.Files{"Rakefile": ecotest.Removed}), ""), "test: ")
	ecotest.Play(t, "rake test", project, func(t *testing.T, _ string) { testenv.Need(t, "rake") }, []ecotest.Scenario{
		{Name: "specs and errors", Outcome: failed, Tests: "+ATest#test_holds, -BTest#test_raises, +c#adds",
			Files: second("describe('c') { it('adds') { _(1).must_equal 1 } }", "def test_raises = raise('wrong sum')"),
			More: func(t *testing.T, o ecotest.Observed) {
				ecotest.Contains(t, "excerpt", o.Test(t, "test/b_test.rb::BTest#test_raises").Output, "RuntimeError: wrong sum\ntest/b_test.rb:4")
			}},
		{Name: "without a Rakefile", Command: plain, Files: red, Outcome: failed, Tests: "+ATest#test_holds, -BTest#test_b"},
		{Name: "one file, no plug-ins", Command: "ruby -w test/a_test.rb --no-plugins", Outcome: passed, Tests: "+ATest#test_holds",
			More: func(t *testing.T, o ecotest.Observed) {
				ecotest.Equal(t, "we cause a warning", strings.Contains(o.Output, results.HomeName), false)
			}},
		{Name: "minitest's own task", Outcome: passed, Tests: "+ATest#test_holds", Files: ecotest.Files{"Rakefile": "require 'minitest/test_task'\nMinitest::TestTask.create\n"}},
		{Name: "in parallel", Files: second("", "parallelize_me!; def test_b = pass; def test_c = pass"), Outcome: passed, Tests: "+ATest#test_holds, +BTest#test_b, +BTest#test_c"},
		{Name: "a test that forks", Files: second("", "def test_b = Process.wait(fork {})"), Outcome: passed, Tests: "+ATest#test_holds, +BTest#test_b"},
		{Name: "ambient filter", Env: []string{"TEST=test/a_test.rb"}, Files: red, Outcome: failed, Tests: "+ATest#test_holds, -BTest#test_b"},
		{Name: "load error", Files: second("require 'absent'", ""), Outcome: failed, Broken: "test/b_test.rb"},
		{Name: "exit on load", Files: second("exit", ""), Outcome: failed, Tests: "+ATest#test_holds", Incomplete: "while minitest was loading"},
		{Name: "exit before minitest", Files: ecotest.Files{"test/a_test.rb": "exit\n" + project["test/a_test.rb"]}, Outcome: failed, Incomplete: "no report came"},
		{Name: "interrupt", Command: "ruby test/b_test.rb; true", Files: second("", "def test_b = raise(Interrupt)"), Outcome: failed, Tests: "-BTest#test_b", Incomplete: "exited 0"},
		{Name: "fail fast", Command: "ruby test/b_test.rb", Outcome: failed, Tests: "-BTest#test_b", Incomplete: "stopped at a failure",
			Files: second("Minitest::SummaryReporter.prepend(Module.new { def record(result) = super.then { raise Interrupt } })", "def test_b = flunk")},
		{Name: "disarmed", Files: second("class Minitest::Test; def assert_equal(*) = true; end", "def test_b = assert_equal(1, 2)"),
			Outcome: failed, Tests: "+ATest#test_holds, +BTest#test_b", Incomplete: "cannot fail"},
		{Name: "another framework", Files: ecotest.Files{"test/a_test.rb": "raise unless 1 == 1"}, Outcome: passed, NoReport: true},
		{Name: "a test that runs node", Needs: "node", Outcome: passed, Tests: "+ATest#test_holds, +BTest#test_b",
			Files: second("", "def test_b = refute(system('node --test'))").With(ecotest.Files{"x.test.js": "require('node:test')('x', () => { throw 1 })"})},
	})
}

func TestTrouble(t *testing.T) {
	t.Parallel()
	const missing, bad = proof.MissingTool, proof.BadArguments
	project := ecotest.Files{"Rakefile": "task(:red) { abort }", "Gemfile": gemfile("minitest"), "lacks/Gemfile": gemfile("absent-gem"), "lacks/Gemfile.lock": lockfile}
	ecotest.WantTrouble(t, "bundle", "cd lacks && bundle exec rspec", project, missing, "`bundle install`")
	ecotest.WantTrouble(t, "bundle", "bundle exec absent-tool", project, missing, "absent-tool")
	ecotest.WantTrouble(t, "bundle rspec", "bundle exec rspec", project, missing, "add it to the Gemfile")
	ecotest.WantTrouble(t, "bundle rake", "bundle exec rake", project, missing, "add it to the Gemfile")
	ecotest.WantTrouble(t, "rake", "rake nope", project, bad, "nope")
	ecotest.WantTrouble(t, "rake", "rake test", nil, bad, "No Rakefile")
	ecotest.WantTrouble(t, "rspec", "rspec --bogus", nil, bad, "--bogus")
	ecotest.WantTrouble(t, "rake", "rake red", project, "", "")
}

const lockfile = "GEM\n  specs:\n    absent-gem (1.0.0)\n\nPLATFORMS\n  ruby\n\nDEPENDENCIES\n  absent-gem\n"

func TestAnUnknownMinitestIsLeftAlone(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "ruby")
	root := ecotest.OnDisk(t, t.TempDir(), ecotest.Files{"other/minitest/autorun.rb": "module Minitest\n  VERSION = '99.0'\n  def self.autorun; end\nend\nMinitest.autorun\n"})
	ecotest.Scenario{Outcome: passed, NoReport: true, Unread: "version 99.0"}.Verify(t, ecotest.Check(t, root, "ruby -Iother -rminitest/autorun -e 0"))
}
