package ruby

import (
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// railsStub is the script by which an application starts Rails.
const railsStub = "bin/rails"

// railsAt is the index of the rails that a command has run tests, or -1.
func railsAt(c shell.Command) int {
	at := 0
	if c.Name() == "ruby" && len(c) > 1 {
		at = 1
	}
	testing := func(task string) bool {
		return task == "test" || task == "t" || strings.HasPrefix(task, "test:") && task != "test:prepare"
	}
	if shell.Name(c[at]) != "rails" || !slices.ContainsFunc(c[at+1:], testing) {
		return -1
	}
	return at
}

// railsLauncher takes ruby for a launcher of "bin/rails test".
func railsLauncher(c shell.Command) int { return max(railsAt(c), 0) }

// rails is the check of an application, which needs no Bundler: its script sees to that.
func (p project) rails() (proof.Check, bool) {
	stub := slash.Join(p.dir, railsStub)
	return proof.Check{Name: "rails", Command: railsStub + " test", Why: stub + " runs the tests of Rails"}, p.tree.Has(stub)
}

// follow traces rake, and takes the script that starts Rails' tests for a check file.
func follow(tr *ecosystem.Trace, c shell.Call) ecosystem.Following {
	if railsAt(c.Args) == 0 && strings.Contains(c.Args[0], "/") {
		tr.Mark(c.Dir, c.Args[:1], proof.RoleConfig)
	}
	return followRake(tr, c)
}
