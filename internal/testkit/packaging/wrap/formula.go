package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const formula = `class Loopproof < Formula
  desc %s
  version %s
  license "MIT"
%s
  def install
    bin.install "loopproof"
    man1.install Dir["man/*"]
    bash_completion.install "completions/loopproof.bash" => "loopproof"
    fish_completion.install "completions/loopproof.fish"
    zsh_completion.install "completions/_loopproof"
    doc.install "README.md", "THIRD-PARTY-LICENSES", "docs", "examples"
  end

  test do
    assert_match version.to_s, shell_output("#{bin}/loopproof --version")
    assert_match "proven", shell_output("#{bin}/loopproof verify --check true")
  end
end
`

// writeFormula writes a Homebrew formula that installs from the archives.
func (r release) writeFormula() error {
	var sources strings.Builder
	for _, system := range [][2]string{{"darwin", "macos"}, {"linux", "linux"}} {
		var cpus strings.Builder
		for _, b := range r.builds {
			if b.os == system[0] {
				fmt.Fprintf(&cpus, "    on_%s do\n      url %s\n      sha256 %q\n    end\n",
					map[string]string{"amd64": "intel", "arm64": "arm"}[b.arch], rubyString(r.url+"/"+b.archive), b.sha256)
			}
		}
		if cpus.Len() > 0 {
			fmt.Fprintf(&sources, "\n  on_%s do\n%s  end\n", system[1], &cpus)
		}
	}
	return os.WriteFile(filepath.Join(r.dir, "loopproof.rb"), fmt.Appendf(nil, formula, rubyString(summary), rubyString(r.version), &sources), 0o644)
}

func rubyString(text string) string { return strings.ReplaceAll(strconv.Quote(text), "#", `\#`) }
