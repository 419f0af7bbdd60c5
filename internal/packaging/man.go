package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"loopproof/internal/cli"
)

// writeManPages writes a compressed page for the command, and for each below
// it. They are dated $SOURCE_DATE_EPOCH, if that is set.
func writeManPages(cmd *cobra.Command, dir, version string) error {
	page, err := manPage(cmd, version)
	if err := cmp.Or(err, os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	name := strings.ReplaceAll(cmd.CommandPath(), " ", "-") + ".1.gz"
	if err := os.WriteFile(filepath.Join(dir, name), page, 0o644); err != nil {
		return err
	}
	for _, sub := range cmd.Commands() {
		if !sub.IsAvailableCommand() {
			continue
		}
		if err := writeManPages(sub, dir, version); err != nil {
			return err
		}
	}
	return nil
}

func manPage(cmd *cobra.Command, version string) ([]byte, error) {
	cmd.DisableAutoGenTag = true
	// The generator reads this as Markdown, and would swallow parts of a glob.
	cmd.Long = strings.ReplaceAll(cmd.Long, "*", `\*`)
	cmd.InheritedFlags().VisitAll(func(f *pflag.Flag) { f.Hidden = slices.Contains(cli.RefusedBy(cmd), f.Name) })
	var page bytes.Buffer
	zipped := gzip.NewWriter(&page)
	err := doc.GenMan(cmd, &doc.GenManHeader{Source: "loopproof " + version, Manual: "loopproof manual"}, zipped)
	err = cmp.Or(err, zipped.Close())
	return page.Bytes(), err
}
