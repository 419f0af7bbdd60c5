# frozen_string_literal: true

# RubyGems loads a file of this name, if the load path has one, as each Ruby
# process starts. It waits for a test runner to be defined, whatever the order of
# requires and load paths, and does nothing in any other process.
#
# Nothing here may load a gem, not even json: Bundler has yet to choose its version.

hooks = File.expand_path("../..", __dir__)
$LOAD_PATH.delete_if { |dir| File.identical?(dir, hooks) }
hidden = $LOAD_PATH.map { |dir| File.join(dir, "rubygems/defaults/ruby.rb") }.find { |file| File.file?(file) }
load hidden if hidden

# A class may have a method of its own called name.
name_of = Module.instance_method(:name)
watch = TracePoint.new(:end) do |defined|
  case name_of.bind(defined.self).call
  when "RSpec::Core::Runner"
    require File.join(hooks, "loopproof/rspec")
  when "Minitest"
    require File.join(hooks, "loopproof/minitest") if defined.self.respond_to?(:autorun)
  end
end
watch.enable
