// Package prose knows the tools that lint documents and settings, or build a site
// from them. It detects no checks.
package prose

import (
	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
)

// Descriptor is the ecosystem.
var Descriptor = ecosystem.Descriptor{
	Name:     "prose",
	Layout:   ecosystem.Layout{Settings: match.Regexp(`\.markdownlintrc(\..+)?`)},
	Commands: ecosystem.Commands{Tools: []ecosystem.Tools{{Kind: proof.KindLint, Names: "markdownlint markdownlint-cli2 yamllint hadolint actionlint codespell"}}},
	Roles:    ecosystem.Roles{ProseTools: match.Regexp(`^(?:markdownlint|markdownlint-cli2|codespell)$|sphinx|mkdocs|mdbook`)},
}
