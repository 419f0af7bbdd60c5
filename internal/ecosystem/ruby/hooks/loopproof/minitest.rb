# frozen_string_literal: true

require_relative "record"

module LoopproofProbe
  # Follows the first run of minitest in a process. Later ones are a test's own.
  module MinitestRun
    class << self
      attr_accessor :started #: bool?
      attr_accessor :reporter #: untyped

      #: () -> Record
      def record
        @record ||= Record.new("minitest")
      end

      # Minitest runs as the process ends. After an error it runs nothing, and after
      # an exit it runs the tests that were loaded by then.
      #: (Exception? error) -> void
      def loading_ended(error)
        return if started || error.nil?

        if error.is_a?(SystemExit) && error.success?
          record.doubt("the process exited while minitest was loading the tests")
        else
          files = Array(error.backtrace).map { |frame| frame[/\A(.+?):\d+/, 1] }
          record.broken(files.grep(%r{(?:_test|_spec|/test_[^/]*)\.rb\z}).grep_v(%r{/gems/}).last || "(loading the tests)", error)
          record.finish(1)
        end
      end

      #: (bool passed) -> void
      def finish(passed)
        record.doubt("minitest's assert_equal was replaced with a method that cannot fail") if disarmed?
        record.finish(passed ? 0 : 1)
      end

      #: () -> bool
      def disarmed?
        Minitest::Test.new("probe").assert_equal(0, 1)
        true
      rescue Minitest::Assertion, StandardError
        false
      end

      # A spec's methods are numbered, and the numbers shift with every new one.
      #: (String? owner, String | Symbol method) -> String
      def name_of(owner, method)
        "#{owner}##{method.to_s.sub(/\Atest_\d{4}_/, "")}"
      end

      #: (untyped result) -> void
      def ended(result)
        status = if result.skipped? then "skipped" elsif result.passed? then "passed" else "failed" end
        why = result.failures.map { |failure| record.explain(failure.respond_to?(:error) ? failure.error : failure) }
        record.test(result.source_location.first, name_of(result.class_name, result.name), status, why.join("\n"))
      end
    end
  end

  # Stands in front of the module Minitest.
  module MinitestMain
    def autorun
      return super if @loopproof_waiting

      @loopproof_waiting = true
      MinitestRun.record
      # Handlers run in reverse, so this one comes before minitest's.
      super.tap { at_exit { MinitestRun.loading_ended($!) } }
    end

    def run(args = [])
      return super if MinitestRun.started

      MinitestRun.started = true
      MinitestRun.record.leave
      names = LoopproofProbe.only.map { |name| Regexp.escape(name.partition("#").last) }
      args = ["-n", "/#{names.join("|")}/", *args] unless names.empty?
      super(args).tap { |passed| MinitestRun.finish(passed) }
    end
  end

  # Stands in front of the reporter that holds all others, which plug-ins replace.
  module MinitestReporter
    def start
      MinitestRun.reporter ||= self if MinitestRun.started
      super
    end

    def prerecord(owner, method)
      if equal?(MinitestRun.reporter)
        # Rails gives a stand-in for the class of a test that another process ran.
        place = owner.instance_method(method).source_location if owner.is_a?(Class) && owner.method_defined?(method)
        MinitestRun.record.began(place.first, MinitestRun.name_of(owner.name, method)) if place
      end
      super
    end

    def record(result)
      MinitestRun.ended(result) if equal?(MinitestRun.reporter)
      super
    rescue Interrupt
      # This is how Rails and plug-ins fail fast.
      MinitestRun.record.doubt("minitest stopped at a failure. Without --fail-fast, it goes on") if equal?(MinitestRun.reporter)
      raise
    end
  end

  # Stands in front of a module Minitest whose ways we do not know.
  module MinitestUnknown
    def autorun
      MinitestRun.record.stand_down("loopproof does not know version #{Minitest::VERSION}")
      super
    end
  end

  # Before 5.11, a result does not say which test it is of.
  if defined?(Minitest::Result) && defined?(Minitest::CompositeReporter) && Minitest.respond_to?(:run) &&
     %i[start prerecord record].all? { |name| Minitest::CompositeReporter.method_defined?(name) }
    Minitest.singleton_class.prepend(MinitestMain)
    Minitest::CompositeReporter.prepend(MinitestReporter)
  else
    Minitest.singleton_class.prepend(MinitestUnknown)
  end
end
