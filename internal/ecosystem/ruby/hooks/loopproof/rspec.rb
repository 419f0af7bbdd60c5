# frozen_string_literal: true

require_relative "record"

module LoopproofProbe
  # Follows the first run of RSpec in a process. Later ones are a test's own.
  class RSpecRun
    class << self
      attr_accessor :first #: RSpecRun?

      # Gives the run that a reporter with this configuration belongs to.
      #: (untyped configuration) -> RSpecRun?
      def of(configuration)
        first if first&.configuration.equal?(configuration)
      end
    end

    attr_reader :configuration, :record
    attr_writer :planned

    #: (untyped configuration) -> void
    def initialize(configuration)
      @configuration = configuration
      @record = Record.new("rspec")
      @planned = @ended = 0
      @only = LoopproofProbe.only
      @record.leave
      configuration.backtrace_exclusion_patterns += [/#{File.basename(HOME)}/]
    end

    #: (untyped example) -> bool
    def wants?(example)
      @only.empty? || identify(example).last.start_with?(*@only)
    end

    #: (untyped example) -> void
    def began(example)
      @record.began(*identify(example))
    end

    #: (untyped example, String status, String? output) -> void
    def ended(example, status, output = nil)
      @ended += 1
      @record.test(*identify(example), status, output)
    end

    #: (Integer status) -> void
    def finish(status)
      @record.doubt("rspec ran no example, because of --dry-run") if @configuration.dry_run?
      @record.doubt("rspec stopped after #{@ended} of #{@planned} examples") if @ended < @planned
      @record.finish(status)
    end

    private

    # An example without words is described by whatever it happened to expect, or
    # by its line. Its place among such examples of its group changes less.
    def identify(example)
      wordless = ->(other) { other.metadata[:description_args].first.to_s.empty? }
      group = example.example_group
      name = example.full_description
      name = "#{group.metadata[:full_description]} (example #{group.examples.select(&wordless).index(example).to_i + 1})" if wordless.call(example)
      [example.metadata[:rerun_file_path] || example.file_path, name]
    end
  end

  # Stands in front of RSpec's runner.
  module RSpecRunner
    def run(*)
      return super if RSpecRun.first

      unless RSpecReporter.fits?(@configuration)
        Record.new("rspec").tap(&:leave).stand_down("loopproof does not know version #{RSpec::Core::Version::STRING}")
        return super
      end
      RSpec::Core::Reporter.prepend(RSpecReporter)
      RSpec::Core::FilterManager.prepend(RSpecFilter)
      RSpecRun.first = RSpecRun.new(@configuration)
      super.tap { |status| RSpecRun.first.finish(status.to_i) }
    end
  end

  # Stands in front of RSpec's filters, to leave out the examples that were not asked for.
  module RSpecFilter
    def prune(examples)
      run = RSpecRun.first
      run&.configuration&.filter_manager.equal?(self) ? super.select { |example| run.wants?(example) } : super
    end
  end

  # Stands in front of RSpec's reporter, which a project's formatters cannot displace.
  module RSpecReporter
    # Tells whether this version has all that the hook stands in front of.
    #: (untyped configuration) -> bool
    def self.fits?(configuration)
      configuration.respond_to?(:backtrace_exclusion_patterns) && defined?(RSpec::Core::FilterManager) &&
        %i[start example_started example_passed example_failed example_pending].all? { |name| RSpec::Core::Reporter.method_defined?(name) }
    end

    def start(count, *)
      RSpecRun.of(@configuration)&.planned = count
      super
    end

    def example_started(example)
      RSpecRun.of(@configuration)&.began(example)
      super
    end

    def example_passed(example)
      RSpecRun.of(@configuration)&.ended(example, "passed")
      super
    end

    def example_failed(example)
      run = RSpecRun.of(@configuration)
      run&.ended(example, "failed", run.record.explain(example.execution_result.exception))
      super
    end

    def example_pending(example)
      RSpecRun.of(@configuration)&.ended(example, "skipped", example.execution_result.pending_message)
      super
    end

    def notify_non_example_exception(error, context)
      RSpecRun.of(@configuration)&.record&.broken(context[/loading (.+?)(?:\.(?:\s|\z)| an? )/, 1] || "(outside the examples)", error)
      super
    end
  end

  RSpec::Core::Runner.prepend(RSpecRunner)
end
