// Package recipes describes the task runners make and just, whose files are
// alike enough for one reader.
package recipes

import (
	"os"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// Descriptor is the ecosystem.
var Descriptor = ecosystem.Descriptor{
	Name:        "recipes",
	Detect:      detect,
	WrapsOthers: true,
	Commands:    ecosystem.Commands{TaskRunners: programs, KindOfTask: kindOfTarget, Follow: follow},
	Builds:      ecosystem.Builds{Find: builds},
	Roles:       ecosystem.Roles{Classify: classify},
	Results: ecosystem.Results{
		Steering: match.Regexp(`MAKEFLAGS|MFLAGS|GNUMAKEFLAGS|MAKELEVEL|JUST_DRY_RUN`),
		Prepare:  keepJobs,
		UseShell: useShell,
		Carriers: []results.Carrier{{Variable: "MAKEFILES"}},
	},
	Diagnostics: ecosystem.Diagnostics{Noise: match.Regexp(makeSays + `(?:\*\*\*|Entering|Leaving)|error: [Rr]ecipe .* failed`)},
	Trouble: ecosystem.Trouble{
		Refusals: []ecosystem.Refusal{
			{Tools: makePrograms, Form: match.Regexp(`^g?make: ` + ecosystem.UnknownOption)},
			{Tools: makePrograms, Form: match.Regexp("^" + makeSays + "\\*\\*\\* No rule to make target ['`](.+)'\\.  Stop")},
			{Tools: makePrograms, Form: match.Regexp(`^` + makeSays + `\*\*\* No targets|^\S*[Mm]akefile:\d+: \*\*\* missing separator`)},
			{Tools: "just", Form: match.Regexp("^error: [Jj]ustfile does not contain recipes? `(.+?)`")},
			{Tools: "just", Form: match.Regexp(`^error: [Nn]o justfile found`)},
		},
		OptionTools: programs,
		NotFound:    match.Regexp(`^` + makeSays + ecosystem.ProgramNotFound),
		Remedy:      remedy,
	},
}

const (
	makePrograms = match.Words("make gmake")
	programs     = makePrograms + " just"
	// makeSays matches the start of a message of make's own.
	makeSays = `g?make(?:\[\d+\])?: `
)

// kindOfTarget goes by the name of a call's only target.
func kindOfTarget(_ *ecosystem.Registry, c shell.Call) (proof.Kind, bool) {
	if operands := c.Args.Operands("-C -f"); len(operands) == 1 {
		return ecosystem.KindOfTaskName(operands[0])
	}
	return "", false
}

var makeJobs = match.Regexp(`(?:^|\s)(-j\d+)`)

// keepJobs keeps, of the user's MAKEFLAGS, only the number of jobs.
func keepJobs(l *ecosystem.Launch) results.Env {
	if jobs := makeJobs.Groups(l.Inherited.Get("MAKEFLAGS")); jobs != nil {
		return l.Env.With("MAKEFLAGS", jobs[1])
	}
	return l.Env
}

// useShell has make read one more file first, so that a Makefile's own SHELL
// still wins. Make would split a path with spaces, or with its own signs.
func useShell(l *ecosystem.Launch, program string) results.Env {
	file := program + ".mk"
	if !l.Uses(makePrograms) || l.Env.Get("MAKEFILES") != "" || shell.Quote(program) != program {
		return l.Env
	}
	if os.WriteFile(file, []byte("SHELL := "+program+"\nMAKEFILE_LIST :=\n"), 0o600) != nil {
		return l.Env
	}
	return l.Env.With("MAKEFILES", file)
}

func remedy(_ *ecosystem.Launch, name string) string {
	switch name {
	case "make":
		return "Install make with your system's package manager."
	case "just":
		return "Install just with your system's package manager, or `cargo install just`."
	}
	return ""
}
