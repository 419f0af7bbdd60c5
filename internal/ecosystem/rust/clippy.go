package rust

import (
	"bytes"
	"os"
	"slices"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

const examiners = match.Words("cargo:clippy cargo:check cargo:build")

var shortfalls = []ecosystem.Shortfall{
	{Tools: examiners, Lapse: ecosystem.BadSettings, Form: match.Regexp(`^error: (?:error reading Clippy's configuration|failed to (?:parse|load) manifest|could not load Cargo configuration)`)},
	{Tools: examiners, Lapse: ecosystem.Crashed, Form: match.Regexp(`^error: (?:internal compiler error|the compiler unexpectedly panicked|failed to run custom build command)`)},
	{Tools: examiners, Form: match.Regexp(`^error: could not compile |^ *--> \S*Cargo\.toml:`)},
}

func builds(c shell.Call) bool { return c.Name() == "cargo" && c.Args.Has("build") }

// clippy shows every crate's lints. One that is denied fails its crate, and so
// would keep those that depend on it from being examined. After a failure, what
// is printed is therefore a second run, in which lints only warn.
func clippy(s *results.Shim, call cargoCall) (int, error) {
	var output bytes.Buffer
	first := s.Command(s.Args...)
	first.Stderr = &output
	status, err := results.Wait(first)
	if err != nil || !bytes.Contains(output.Bytes(), []byte("could not compile ")) {
		_, _ = output.WriteTo(os.Stderr) // The status matters more than a closed pipe.
		return status, err
	}
	args := slices.Clone(s.Args)
	if len(call.harness) == 0 {
		args = append(args, "--")
	}
	_, err = results.Wait(s.Command(append(args, "--cap-lints", "warn")...))
	return status, err
}
