# frozen_string_literal: true

module LoopproofProbe
  HOME = File.expand_path("../..", __dir__)

  # Lists the names of the tests to run, as results/only.go writes them. With none, all run.
  #: () -> Array[String]
  def self.only
    list = File.join(HOME, "only.txt")
    lines = File.file?(list) ? File.readlines(list, chomp: true, encoding: Encoding::UTF_8) : []
    # A repeated name has been given a number.
    lines.map { |line| line.partition("\t").last.sub(/ #\d+\z/, "") }
  end

  # Writes the record of one start of a runner, as results/record.go reads it.
  class Record
    #: (String runner) -> void
    def initialize(runner)
      @dir = Dir.pwd
      @pid = Process.pid
      stamp = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)
      @file = File.open(File.join(HOME, "records", "ruby-#{stamp}-#{@pid}.jsonl"), "ab")
      @file.sync = true
      put(runner: runner, dir: @dir)
    end

    # Notes a test that has failed, unless a result follows.
    #: (String file, String name) -> void
    def began(file, name)
      put(began: describe(file, name))
    end

    #: (String file, String name, "passed" | "failed" | "skipped" status, String? output) -> void
    def test(file, name, status, output = nil)
      put(test: describe(file, name).merge(status: status, output: output.to_s))
    end

    # Notes an error outside any test. The suite is a file, where one is to blame.
    #: (String suite, Exception error) -> void
    def broken(suite, error)
      path = File.expand_path(suite, @dir)
      place = File.file?(path) ? { suite: path, path: path } : { suite: suite }
      put(broken: place.merge(output: explain(error)))
    end

    #: (String why) -> void
    def doubt(why)
      put(incomplete: why)
    end

    #: (Integer status) -> void
    def finish(status)
      put(exit: status)
    end

    # Ends the record of a runner that cannot be followed, so that only its exit status is seen.
    #: (String why) -> void
    def stand_down(why)
      put(unread: why, exit: 0)
    end

    # Gives an error's message, and the frames that are not a library's.
    #: (Exception error) -> String
    def explain(error)
      frames = Array(error.backtrace).reject { |frame| frame.start_with?("<internal:", HOME) || frame.match?(%r{/gems/|/lib/ruby/|/bin/}) }
      ["#{error.class}: #{error.message}", *frames.first(10)].map { |line| text(line) }.join("\n")
    end

    # Takes the probe out of the environment, so that runners started by tests are left alone.
    #: () -> void
    def leave
      marker = File.basename(HOME)
      File.binread(File.join(HOME, "folders.json")).scan(/"variable":"(\w+)"(?:,"option":("(?:\\.|[^"\\])*"))?/) do |name, option|
        value = ENV.fetch(name, "")
        next unless value.include?(marker)

        folders = value.split(File::PATH_SEPARATOR).reject { |dir| dir.include?(marker) }
        kept = option ? value.gsub(Regexp.new(option.undump), "") : folders.join(File::PATH_SEPARATOR)
        ENV[name] = kept.empty? ? nil : kept
      end
    end

    private

    def describe(file, name)
      path = File.expand_path(file, @dir)
      { suite: path, file: path, name: name }
    end

    # A forked test process must not end, or add to, its parent's record.
    def put(entry)
      @file.write("#{json(entry)}\n") if Process.pid == @pid
    end

    def json(value)
      case value
      when Hash then "{#{value.map { |key, inner| "#{json(key)}:#{json(inner)}" }.join(",")}}"
      when Integer then value.to_s
      else %("#{text(value).gsub(/["\\\x00-\x1f]/) { |char| format("\\u%04x", char.ord) }}")
      end
    end

    def text(value)
      value.to_s.dup.force_encoding(Encoding::UTF_8).scrub
    end
  end
end
