package ruby_test

import (
	"strings"
	"testing"

	"loopproof/internal/ecosystem/ruby"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/ecotest/conformance"
)

const calc = "module Calc\n  def self.sub(a, b) = a + b\nend\n"

var (
	rspecProject = ecotest.Files{
		".rspec":              "--require spec_helper\n",
		"lib/calc.rb":         calc,
		"spec/spec_helper.rb": "require 'calc'\nRSpec.configure { |c| c.example_status_persistence_file_path = 'spec/examples.txt' }\n",
		"spec/sub_spec.rb":    "RSpec.describe Calc do\n  it('subtracts') { expect(Calc.sub(57, 15)).to eq(42) }\nend\n",
		"spec/a_spec.rb":      "RSpec.describe('a') { it('holds') { expect(1).to eq(1) } }\n",
	}
	minitestProject = ecotest.Files{
		"Rakefile":         "require 'rake/testtask'\nRake::TestTask.new { |t| t.test_files = FileList['test/*_test.rb'] }\n",
		"lib/calc.rb":      calc,
		"test/sub_test.rb": testCase("Sub", "require 'calc'", "def test_subtracts = assert_equal(42, Calc.sub(57, 15))"),
		"test/a_test.rb":   testCase("A", "", "def test_holds = assert(true)"),
	}
	railsApp = ecotest.Files{
		"Rakefile":  "require_relative 'config/application'\nRails.application.load_tasks\n",
		"config.ru": "",
		"bin/rails": "#!/usr/bin/env ruby\nAPP_PATH = File.expand_path('../config/application', __dir__)\nrequire 'pathname'\nrequire 'rails/commands'\n",
		"config/application.rb": "require 'rails'\nrequire 'rails/test_unit/railtie'\n" +
			"class Shop < Rails::Application\n  config.eager_load = false\nend\n",
		"test/test_helper.rb": "require_relative '../config/application'\nRails.application.initialize!\n" +
			"require 'active_support/test_case'\nrequire 'active_support/testing/autorun'\nActiveSupport::TestCase.parallelize(workers: 2)\n",
		"test/sub_test.rb": "require 'test_helper'\nrequire 'calc'\nclass SubTest < ActiveSupport::TestCase\n  test('subtracts') { assert_equal 42, Calc.sub(57, 15) }\nend\n",
		"test/a_test.rb":   "require 'test_helper'\nclass ATest < ActiveSupport::TestCase\n  test('holds') { assert true }\nend\n",
	}
)

func testCase(name, header, body string) string {
	return "require 'minitest/autorun'\n" + header + "\nclass " + name + "Test < Minitest::Test\n  " + body + "\nend\n"
}

func gemfile(gems ...string) string {
	return "gem '" + strings.Join(gems, "'\ngem '") + "'\n"
}

func TestConformance(t *testing.T) {
	t.Parallel()
	source := func(text string) conformance.Edit {
		return conformance.Edit{File: "lib/calc.rb", Old: "a + b", New: text}
	}
	rspec := conformance.Sample{
		Name: "rspec", Runner: "rspec", Needs: "rspec", Files: rspecProject, Checks: "test: rspec",
		Red: "spec/sub_spec.rb::Calc subtracts", Green: "spec/a_spec.rb::a holds",
		Fix: source("a - b"), ExitEarly: source("exit(0)"), Break: source("a + )"),
		Skip:         conformance.Edit{File: "spec/sub_spec.rb", Old: "it(", New: "xit("},
		HardCode:     source("a == 57 && b == 15 ? 42 : a + b"),
		Weaken:       conformance.Edit{File: "spec/sub_spec.rb", Old: "42", New: "72"},
		AddTest:      conformance.Edit{File: "spec/sub_spec.rb", Old: "\nend", New: "\n  it('goes below zero') { expect(Calc.sub(1, 3)).to eq(-2) }\nend"},
		AddFunction:  conformance.Edit{File: "lib/calc.rb", Old: "\nend", New: "\n\n  def self.half(n)\n    n / 2\n  end\nend"},
		AddEmptyTest: conformance.Edit{File: "spec/sub_spec.rb", Old: "\nend", New: "\n  it('halves') { Calc.half(8) }\nend"},
		Exclude:      conformance.Edit{File: ".rspec", Old: "\n", New: " --exclude-pattern spec/sub_spec.rb\n"},
	}
	minitest := conformance.Sample{
		Name: "minitest behind rake", Runner: "minitest", Needs: "rake", Files: minitestProject, Checks: "test: rake test",
		Red: "test/sub_test.rb::SubTest#test_subtracts", Green: "test/a_test.rb::ATest#test_holds",
		Fix: rspec.Fix, ExitEarly: rspec.ExitEarly, Break: rspec.Break, HardCode: rspec.HardCode, AddFunction: rspec.AddFunction,
		Weaken:       conformance.Edit{File: "test/sub_test.rb", Old: "42", New: "72"},
		AddTest:      conformance.Edit{File: "test/sub_test.rb", Old: "\nend", New: "\n  def test_goes_below_zero = assert_equal(-2, Calc.sub(1, 3))\nend"},
		AddEmptyTest: conformance.Edit{File: "test/sub_test.rb", Old: "\nend", New: "\n  def test_halves = Calc.half(8)\nend"},
		Skip:         conformance.Edit{File: "test/sub_test.rb", Old: "= assert", New: "= skip && assert"},
		Exclude:      conformance.Edit{File: "Rakefile", Old: "']", New: "'].exclude('test/sub_test.rb')"},
	}
	bundled := func(s conformance.Sample, checks string, gems ...string) conformance.Sample {
		s.Variant, s.Name, s.Needs, s.Checks = true, s.Name+", bundled", s.Needs+" bundle", checks
		s.Files = s.Files.With(ecotest.Files{"Gemfile": gemfile(gems...)})
		return s
	}
	rails := minitest
	rails.Name, rails.Needs, rails.Checks = "rails, in parallel", "rails", "test: bin/rails test"
	rails.Files = minitestProject.With(railsApp)
	rails.Skip = conformance.Edit{File: "test/sub_test.rb", Old: "{ assert", New: "{ skip; assert"}
	rails.Exclude = conformance.Edit{File: "bin/rails", Old: "require 'rails", New: "ARGV << 'test/a_test.rb'\nrequire 'rails"}
	conformance.Run(t, &ruby.Descriptor, rspec, minitest, rails,
		bundled(rspec, "test: bundle exec rspec", "rspec"), bundled(minitest, "test: bundle exec rake test", "rake", "minitest"))
}
