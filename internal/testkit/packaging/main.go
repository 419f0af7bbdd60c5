// Command packaging writes what the packages hold beside the binary: the man
// pages, the completion scripts and the licences of the linked modules. It is
// apart from loopproof so that no hook pays for starting a Markdown renderer.
//
//	go run ./internal/testkit/packaging FOLDER VERSION
package main

import (
	"cmp"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"loopproof/internal/cli"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: go run ./internal/testkit/packaging FOLDER VERSION")
	}
	dir, version := os.Args[1], os.Args[2]
	if err := cmp.Or(
		writeCompletions(cli.Commands(), filepath.Join(dir, "completions")),
		writeManPages(cli.Commands(), filepath.Join(dir, "man"), version),
		writeLicences(filepath.Join(dir, "THIRD-PARTY-LICENSES")),
	); err != nil {
		log.Fatal(err)
	}
}

func writeCompletions(root *cobra.Command, dir string) error {
	return cmp.Or(
		os.MkdirAll(dir, 0o755),
		root.GenBashCompletionFileV2(filepath.Join(dir, "loopproof.bash"), true),
		root.GenFishCompletionFile(filepath.Join(dir, "loopproof.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(dir, "loopproof.ps1")),
		root.GenZshCompletionFile(filepath.Join(dir, "_loopproof")),
	)
}
