// Command loopproof makes AI agents prove their work.
package main

import (
	"os"

	"loopproof/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
