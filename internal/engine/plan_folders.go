package engine

import (
	"os"
	"path/filepath"

	"loopproof/internal/fault"
	"loopproof/internal/home"
	"loopproof/internal/loop"
	"loopproof/internal/runner"
)

// judgesTheCopy refuses a command that moves into the project itself. It would
// never see the builder's work, so it would pass a candidate that is broken.
func judgesTheCopy(p *loop.Plan) error {
	if p.InPlace() {
		return nil
	}
	commands := append(commandsOf(p.Policy.Checks), p.Lists.Failures, p.Lists.Integrity)
	if p.Score != nil {
		commands = append(commands, p.Score.Command)
	}
	for _, command := range commands {
		for _, folder := range runner.Entered(command, os.Environ()) {
			resolved, err := filepath.EvalSymlinks(folder)
			if rel, inside := home.Within(p.Project, resolved); err == nil && inside {
				return fault.Invalid("check_in_project", "`%s` works in your project, so it would never see the builder's changes, which are in a copy\n"+
					"It starts at the root of that copy, so write %q in place of %s.", command, rel, folder)
			}
		}
	}
	return nil
}
