package probe

import (
	"fmt"
	"path/filepath"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// commonPins serve every language.
var commonPins = []ecosystem.Pin{
	{Files: ".envrc", Load: "Run `direnv allow`, or put `direnv exec .` before the command"},
	{Files: "mise.toml .mise.toml", Load: "Run `mise install`, and activate mise or put `mise exec --` before the command"},
	{Files: ".tool-versions", Load: "Run `asdf install` or `mise install`, and put its shims on PATH"},
	{Files: "flake.nix shell.nix devbox.json", Load: "Enter its shell, as with `nix develop` or `devbox shell`"},
}

// blameToolchain names the project's pin as the likely cause, if a program is missing or refuses its options.
func (p *Probe) blameToolchain(t *proof.Trouble) {
	if t == nil || t.Undefined != "" || t.Cause != proof.MissingTool && t.Cause != proof.BadArguments {
		return
	}
	var pins []ecosystem.Pin
	for _, d := range p.known.Members {
		pins = append(pins, d.Trouble.Pins...)
	}
	for _, pin := range slices.Concat(pins, commonPins) {
		if pin.Programs != "" && !slices.ContainsFunc(pin.Programs.List(), func(name string) bool { return match.Mentions(t.Message, name) }) {
			continue
		}
		if file := p.pinFile(pin); file != "" {
			t.Remedy = fmt.Sprintf("The likely cause is that the tools which %s chooses are not loaded here. %s, and start loopproof or your agent from that shell. Otherwise: %s",
				file, pin.Load, t.Remedy)
			return
		}
	}
}

// pinFile looks in the project too, since a copy may lack a file that git ignores.
func (p *Probe) pinFile(pin ecosystem.Pin) string {
	for dir := range slash.Upwards(p.launch.Check.Dir) {
		for _, name := range pin.Files.List() {
			for _, root := range []string{p.launch.Root, p.launch.Project} {
				text := results.ReadText(filepath.Join(root, filepath.FromSlash(dir), name))
				if root != "" && text != "" && (pin.Holds == nil || pin.Holds.Matches(text)) {
					return slash.Join(dir, name)
				}
			}
		}
	}
	return ""
}
