package proof

// PolicyFile is the settings file. Changing it is never part of an agent's work.
const PolicyFile = "loopproof.json"

// Policy is the standard that work is held to. It is frozen at the start, so
// an agent's edit to the settings never governs.
type Policy struct {
	Checks []Check `json:"checks"`
	// Unread names the checks that start no runner whose results we read. It only informs the plan.
	Unread []string `json:"unread,omitempty"`
	// Open lists the kinds of check that are left to detection: a package
	// that the change adds brings its own.
	Open []Kind `json:"detected_kinds,omitempty"`
	// Building says how a tree is built for the checks that read its output.
	Building Building `json:"building,omitzero"`
	// Protect holds globs of paths that may not change.
	Protect []string `json:"protect,omitempty"`
	// AllowTestChanges holds globs of check files that may change freely.
	AllowTestChanges []string `json:"allow_test_changes,omitempty"`
	// CheckFiles and SourceFiles hold globs of the files whose role the owner has
	// declared. A file under both is a check file.
	CheckFiles  []string `json:"check_files,omitempty"`
	SourceFiles []string `json:"source_files,omitempty"`
	// Tolerate names checks, tests and findings that are red on the base and
	// may stay so.
	Tolerate []string `json:"tolerate,omitempty"`
	// TolerateOld lets every test stay red that fails in the same way on the base.
	TolerateOld bool `json:"tolerate_old,omitempty"`
	// Consents are what the owner has agreed to in this project.
	Consents []Consent `json:"consents,omitempty"`
	// Include holds globs of ignored files that count as part of the tree.
	Include []string `json:"include,omitempty"`
	// Inputs names ignored files and $VARIABLES that results depend on.
	Inputs []string `json:"inputs,omitempty"`
	// Holdout is the stored tree of tests that the builder never sees.
	Holdout TreeID `json:"holdout,omitempty"`
	// Refactor declares that behaviour should not change, so that no test
	// need tell the candidate from the base.
	Refactor bool `json:"refactor,omitempty"`
	// MaxFunctions bounds the functions that are blanked.
	MaxFunctions int `json:"max_functions,omitempty"`
	// Sandbox, if set, confines every command.
	Sandbox *Sandbox `json:"sandbox,omitempty"`
}

// Edit says what happened to a file.
type Edit string

// The things that can happen to a file.
const (
	Added    Edit = "added"
	Modified Edit = "modified"
	Removed  Edit = "removed"
)

// A ChangedFile differs between the base and the candidate.
type ChangedFile struct {
	Path string `json:"path"`
	Edit Edit   `json:"edit"`
	Role Role   `json:"role"`
	// Protected marks a path that the policy forbids changing.
	Protected bool `json:"protected,omitempty"`
	// Allowed marks a change that the owner has approved.
	Allowed bool `json:"allowed,omitempty"`
	// Consulted marks a file that the checks may hold the code to, although no convention
	// says so: the owner lists it in CheckFiles, or it is unknown and the checks name it.
	Consulted bool `json:"-"`
}

// Suspect reports whether the change could have bent the checks.
func (f ChangedFile) Suspect() bool { return f.Role.CheckFile() && !f.Allowed }

// Judges reports whether the file is known to be part of the checks, and not merely unknown.
func (f ChangedFile) Judges() bool {
	return f.Role.CheckFile() && (f.Role != RoleUnknown || f.Consulted)
}

// SteersLint reports whether the change could have bent a lint or type check, to
// which a test or its helper is only more code to examine.
func (f ChangedFile) SteersLint() bool {
	return f.Suspect() && (f.Role == RoleConfig || f.Role == RoleUnknown || f.Consulted)
}

// sourceConsent is the owner's word that an unknown file is source, whatever it comes to hold.
func sourceConsent(path string) Consent { return NewConsent(TestChange, path, string(RoleSource)) }

// KnowsAsSource reports whether the owner, in approving a change, has said that a file is source.
func (p Policy) KnowsAsSource(path string) bool { return p.consented(sourceConsent(path)) }

// A Sandbox is the part of a policy that confines its commands. A path starts
// at the project, or at ~, unless it is absolute.
type Sandbox struct {
	// Network lets checks reach beyond a loopback of their own.
	Network bool `json:"network,omitempty"`
	// Read and Write are what the owner has opened to every command.
	Read  []string `json:"read,omitempty"`
	Write []string `json:"write,omitempty"`
	// StoreDirs are where a command may have its calls filed.
	StoreDirs []string `json:"store_dirs,omitempty"`
	// Holdouts are the folders of held-out tests.
	Holdouts []string `json:"holdouts,omitempty"`
}

// Sandboxed reports whether commands run in the sandbox.
func (p Policy) Sandboxed() bool { return p.Sandbox != nil }

// HidesHistory reports whether git's history is out of the commands' reach,
// since any commit may hold the held-out tests.
func (p Policy) HidesHistory() bool { return p.Sandboxed() && len(p.Sandbox.Holdouts) > 0 }

// Admits reports whether evidence was made in the sandbox, if that is asked for.
func (p Policy) Admits(e Evidence) bool { return e.Sandboxed || !p.Sandboxed() }

// Hide keeps a folder of held-out tests from the commands, if they are confined.
func (p Policy) Hide(holdout string) {
	if p.Sandboxed() && holdout != "" {
		p.Sandbox.Holdouts = append(p.Sandbox.Holdouts, holdout)
	}
}
