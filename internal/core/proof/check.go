// Package proof decides, from evidence, whether work is done. It does no I/O
// and reads no clock: facts go in, and a verdict comes out.
//
// Every zero value here is the cautious one. An empty outcome is not a pass,
// and an empty verdict is not proven.
package proof

import "strings"

// Kind says what a check examines.
type Kind string

// The kinds of check. A command of the user's that we cannot place is a test,
// the kind that is judged most strictly.
const (
	KindTest      Kind = "test"
	KindTypecheck Kind = "typecheck"
	KindLint      Kind = "lint"
	// KindBuild is judged as one test. It has no per-test results.
	KindBuild Kind = "build"
	// KindBrowser applies only to a change that touches the user interface.
	KindBrowser Kind = "browser"
)

// Static reports whether checks of this kind read code without running it.
func (k Kind) Static() bool { return k == KindTypecheck || k == KindLint }

// RunsTests reports whether checks of this kind try what the code does.
func (k Kind) RunsTests() bool { return !k.Static() && k != KindBuild }

// Origin says who chose a check.
type Origin string

// The origins of a check.
const (
	Detected     Origin = "detected"
	FromSettings Origin = "settings"
	FromFlag     Origin = "flag"
)

// A Check is one of the project's own commands.
type Check struct {
	// Name is unique in a policy: "test" at the root, "test@web" for the
	// package in web/.
	Name string `json:"name"`
	// Command is a shell command line.
	Command string `json:"command"`
	Kind    Kind   `json:"kind"`
	// Dir is where it runs: a slash path under the root, or "" for the root.
	Dir    string `json:"dir,omitempty"`
	Origin Origin `json:"origin"`
	// Why names the file that led to a detected check, as in
	// "pnpm-lock.yaml selects pnpm".
	Why string `json:"why,omitempty"`
	// JUnit is a glob, relative to Dir, of the JUnit XML files it writes.
	JUnit string `json:"junit,omitempty"`
	// Tour is the JSON of what the built-in browser check is to do for one change.
	// It is derived from the change, and never stored.
	Tour string `json:"-"`
}

// The built-in browser check is a command like any other. Its settings are its
// arguments, so they are frozen with the policy and part of its evidence's key.
const (
	// BrowserCommand starts its command line. Alone, it has no pages to open.
	BrowserCommand = "loopproof browser check"
	// BrowserResultFile is the Result that it leaves in $LOOPPROOF_OUT.
	BrowserResultFile = "browser.json"
)

// BuiltIn reports whether c is the built-in browser check.
func (c Check) BuiltIn() bool {
	return c.Kind == KindBrowser && strings.HasPrefix(c.Command+" ", BrowserCommand+" ")
}

// PagesCheck names the built-in check where it joins a project's own end-to-end
// tests, to play visits or to look at a change of style.
const PagesCheck = "pages"

// Role says what a changed file is to the checks.
type Role string

// The roles of a file. All but source and prose are check files.
const (
	// RoleSource is what is being checked.
	RoleSource Role = "source"
	// RoleProse is documentation that no check reads.
	RoleProse Role = "prose"
	// RoleTest holds tests.
	RoleTest Role = "test"
	// RoleSupport exists only for tests: helpers, fixtures, snapshots.
	RoleSupport Role = "support"
	// RoleConfig steers a check: runner and lint configuration, check
	// scripts, script definitions.
	RoleConfig Role = "config"
	// RoleUnknown is a file of the base's that no rule claims. It may hold expected
	// values, so the originals judge the change without it.
	RoleUnknown Role = "unknown"
)

// CheckFile reports whether files in this role take part in the judging.
func (r Role) CheckFile() bool {
	return r == RoleTest || r == RoleSupport || r == RoleConfig || r == RoleUnknown
}
