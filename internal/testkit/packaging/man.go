package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"loopproof/internal/cli"
	"loopproof/internal/testkit/manual"
)

// writeManPages writes a compressed page for each command. They are dated
// $SOURCE_DATE_EPOCH, if that is set.
func writeManPages(root *cobra.Command, dir, version string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	all := append(manual.Below(root), root)
	for _, cmd := range all {
		cmd.Long = manual.Escape(cmp.Or(cmd.Long, cmd.Short)) + commandsSection(cmd) + optionsSection(cmd)
	}
	root.Long += "\n\n# FILES\n/usr/share/doc/loopproof/docs/README.md\n: The manual, with the exit codes, variables and settings. An archive has it in the folder docs."
	for _, cmd := range all {
		var page bytes.Buffer
		zipped := gzip.NewWriter(&page)
		leaveOutGeneratedOptions(cmd)
		err := doc.GenMan(cmd, &doc.GenManHeader{Source: "loopproof " + version, Manual: "loopproof manual"}, zipped)
		name := strings.ReplaceAll(cmd.CommandPath(), " ", "-") + ".1.gz"
		if err := cmp.Or(err, zipped.Close(), os.WriteFile(filepath.Join(dir, name), page.Bytes(), 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// leaveOutGeneratedOptions keeps out the generator's own list, which spells
// flags as nobody types them: --check=[] and --json[=false].
func leaveOutGeneratedOptions(cmd *cobra.Command) {
	cmd.Use, cmd.DisableAutoGenTag = strings.TrimSuffix(cmd.Use, " [flags]")+" [flags]", true
	cmd.InitDefaultHelpFlag()
	cmd.Flags().VisitAll(func(f *pflag.Flag) { f.Hidden = true })
}

func commandsSection(cmd *cobra.Command) (section string) {
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			section += entry(sub.Name(), manual.Escape(sub.Short))
		}
	}
	if section == "" {
		return ""
	}
	return "\n\n# COMMANDS" + section
}

func optionsSection(cmd *cobra.Command) string {
	section := "\n\n# OPTIONS"
	for _, f := range append(manual.Flags(cmd.LocalFlags()), manual.Flags(cmd.InheritedFlags())...) {
		if !slices.Contains(cli.RefusedBy(cmd), f.Name) {
			section += entry(f.Spelling, f.Meaning)
		}
	}
	return section
}

func entry(term, meaning string) string { return fmt.Sprintf("\n\n**%s**\n: %s", term, meaning) }
