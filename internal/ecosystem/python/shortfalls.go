package python

import (
	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
)

// mypySettings matches the name of a file of settings, at the start of a line.
const mypySettings = `^\S+\.(?:ini|toml|cfg)`

var shortfalls = []ecosystem.Shortfall{
	{Tools: "ruff", Lapse: ecosystem.NoInput, Form: match.Regexp(`^warning: No Python files found|(?:^|: )E902 No such file`)},
	{Tools: "ruff", Lapse: ecosystem.BadSettings, Form: match.Regexp(`^ruff failed$`)},
	{Tools: "ruff", Lapse: ecosystem.Crashed, Form: match.Regexp(`^error: Ruff crashed`)},
	{Tools: "mypy", Lapse: ecosystem.NoInput, Form: match.Regexp(`^There are no \.py\[i\] files|^mypy: (?:error: )?(?i:can't|cannot) read file|` +
		`^mypy: error: Missing target|^(?:mypy: )?Can't find package`)},
	// Mypy goes on without settings that do not parse, and may well succeed. One
	// option that it does not know, which it quotes after its section, leaves the rest in force.
	{Tools: "mypy", Lapse: ecosystem.BadSettings, Form: match.Regexp(mypySettings + `: (?:File contains no|Source contains parsing|While reading|.*\(at (?:line|end))|` +
		mypySettings + `:\d+(?::\d+)?: error: |^mypy: error: Cannot find config file`)},
	{Tools: "mypy", Lapse: ecosystem.Crashed, Form: match.Regexp(`error: INTERNAL ERROR`)},
	{Tools: "mypy", Form: match.Regexp(`: error: .*\[syntax\]$|\(errors prevented further checking\)$`)},
}

var unparsed = match.Regexp(`(?:^|: )(?:invalid-syntax|SyntaxError|E999|E902)\b`)

// unread knows that a linter's rules do not run on a file that it cannot read or parse.
func unread(f proof.Finding) string {
	if unparsed.Matches(f.Text) {
		return f.File
	}
	return ""
}
