// Command loopproof makes AI agents prove their work.
package main

import (
	"os"
	"runtime/debug"

	"loopproof/internal/cli"
)

func main() {
	// A scan keeps nearly all that it allocates, so early collections free little.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
	os.Exit(cli.Main(os.Args[1:]))
}
