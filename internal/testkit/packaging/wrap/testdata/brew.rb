# A stand-in for the little of Homebrew that our formula uses. It shows that the formula
# loads, that its digests and file names are right, and that its test passes.
#
#   ruby brew.rb FORMULA ARCHIVES macos|linux intel|arm PREFIX [test]
require "digest"
require "fileutils"
require "pathname"
require "tmpdir"

FORMULA, ARCHIVES, SYSTEM, CPU, PREFIX, TEST = ARGV

class Pathname
  def install(*sources)
    mkpath
    sources.flatten.each do |source|
      (source.is_a?(Hash) ? source : { source => File.basename(source) }).each { |from, to| FileUtils.mv(from, self / to) }
    end
  end
end

class Formula
  class << self
    def stanzas = @stanzas ||= {}
    def test(&block) = stanzas[:test] = block
    %i[desc version license url sha256].each { |name| define_method(name) { |value| stanzas[name] = value } }
    %w[macos linux intel arm].each { |name| define_method("on_#{name}") { |&block| block.call if [SYSTEM, CPU].include?(name) } }
  end

  {
    bin: "bin", man1: "share/man/man1", doc: "share/doc/loopproof", bash_completion: "etc/bash_completion.d",
    fish_completion: "share/fish/vendor_completions.d", zsh_completion: "share/zsh/site-functions"
  }.each { |name, folder| define_method(name) { Pathname(PREFIX) / folder } }

  def version = self.class.stanzas.fetch(:version)
  def shell_output(command) = `#{command}`.tap { |output| abort "#{command} failed: #{output}" unless $?.success? }
  def assert_match(wanted, text) = text.include?(wanted) || abort("#{wanted} is not in #{text}")
end

load FORMULA
stanzas = Loopproof.stanzas
archive = File.join(ARCHIVES, File.basename(stanzas.fetch(:url)))
abort "#{archive} has another digest" unless Digest::SHA256.file(archive).hexdigest == stanzas.fetch(:sha256)
Dir.mktmpdir do |folder|
  system("tar", "-xzf", archive, "--strip-components=1", "-C", folder, exception: true)
  Dir.chdir(folder) { Loopproof.new.install }
end
Dir.mktmpdir { |folder| Dir.chdir(folder) { Loopproof.new.instance_eval(&stanzas.fetch(:test)) } } if TEST
puts stanzas.fetch(:url)
