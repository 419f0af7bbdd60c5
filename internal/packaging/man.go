package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// writeManPages writes a compressed page for the command, and for each below
// it. They are dated $SOURCE_DATE_EPOCH, if that is set.
func writeManPages(cmd *cobra.Command, dir, version string) error {
	cmd.DisableAutoGenTag = true
	// The generator reads these as Markdown, and would swallow parts of a glob.
	cmd.Long = strings.ReplaceAll(cmd.Long, "*", `\*`)
	var page bytes.Buffer
	zipped := gzip.NewWriter(&page)
	header := &doc.GenManHeader{Source: "loopproof " + version, Manual: "loopproof manual"}
	if err := cmp.Or(doc.GenMan(cmd, header, zipped), zipped.Close(), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	name := strings.ReplaceAll(cmd.CommandPath(), " ", "-") + ".1.gz"
	if err := os.WriteFile(filepath.Join(dir, name), page.Bytes(), 0o644); err != nil {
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
