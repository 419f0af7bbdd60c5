// Package ecosystem describes languages and task runners, and holds the work
// that is the same for all of them: detecting checks, following a command
// through scripts and tasks, and making dependencies work in a copy. It reads
// files and starts no process.
//
// Each ecosystem is a folder below this one that exports a [Descriptor], and
// package all lists them in a [Registry]. No other code names an ecosystem.
// These folders are shared: formats reads and edits the text of files, results
// holds what a runner reported, and probe gets a runner to report.
package ecosystem

import (
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/toolfiles"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// A Descriptor is all that loopproof knows of one ecosystem. Only Name is
// required. Declare one as a package's variable, of constants, function names
// and match.Regexp, so that the compiler lays it out and start-up does no work.
type Descriptor struct {
	// Name is that of its folder.
	Name      string
	Languages []Language
	// Borrows is the ecosystem whose languages its tools work on, if it has none of its own.
	Borrows *Descriptor
	Layout  Layout
	// ToolFiles are what its tools make inside a project, and a tree leaves out.
	ToolFiles toolfiles.Names
	// Detect finds its checks. A check's Name is only a suffix, for when two
	// collide. project is the real folder, where ignored files can be seen.
	Detect func(t *Tree, project string) ([]proof.Check, error)
	// WrapsOthers marks a task runner, whose checks replace those of other
	// ecosystems when they run the same tools.
	WrapsOthers bool

	Commands     Commands
	Roles        Roles
	Idioms       Idioms
	Blanking     Blanking
	Packages     Packages
	Dependencies Dependencies
	Builds       Builds
	Browser      Browser
	Machine      Machine

	Results     Results
	Diagnostics Diagnostics
	Trouble     Trouble
}

// A Language is one kind of source file.
type Language struct {
	// Extensions are in lower case, each with its dot.
	Extensions match.Words
	Syntax     *lex.Syntax
	// IsTest reports whether a file's own name makes it a test.
	IsTest func(p string) bool
	// PathLines matches the lines in which a path may stand without quotes.
	PathLines *match.Pattern
	// Suppression matches code, other than a comment, that silences a tool.
	Suppression *match.Pattern
	// EitherQuote matches the text of the strings that mean the same in single and in
	// double quotes. Without it, none does.
	EitherQuote *match.Pattern
	// Respell gives, by their offsets, the tokens of code that mean less or more than their text, as
	// parentheses that a formatter adds do. Each gets the words that stand for it. It may be nil.
	Respell func(code []lex.Token, text string) map[int]string
	// Shell means that its files are read as shell scripts.
	Shell bool
	// TestsBesideSource means that a folder of its files is a package, even if
	// it is named "spec" and mostly holds tests.
	TestsBesideSource bool
	// ListedInBuilds means that build files name its sources one by one, so that
	// such a list grows with the product and says nothing of the checks.
	ListedInBuilds bool
}

// A Layout says what files and folders are, by their names.
type Layout struct {
	// Manifests make their folder a package. Workspaces only gather packages.
	Manifests, Workspaces match.Words
	// Lockfiles, and files with the Leftovers' extensions, appear unasked when
	// its tools first run.
	Lockfiles, Leftovers match.Words
	// Vendored folders hold other people's code.
	Vendored match.Words
	// TestFolders usually hold tests. SupportFolders hold nothing but their
	// material, as do files with the SupportExtensions.
	TestFolders, SupportFolders, SupportExtensions match.Words
	// No check is detected for a project that lies in one of the SampleFolders.
	SampleFolders match.Words
	// SourceRoots matches a path up to where its folders become the names of packages,
	// as in com/example, and so say nothing of what a file is.
	SourceRoots *match.Pattern
	// TestSetup are the files that a runner loads for all the tests below them.
	TestSetup match.Words
	// Settings matches the whole name of a file that a runner or linter loads.
	// SettingsInFolders are those known by their folder, as "folder/stem".
	Settings          *match.Pattern
	SettingsInFolders match.Words
	// ManifestSettings are the Manifests in which a test runner's settings may hold paths.
	ManifestSettings match.Words
	// TestLibraries are the folders of vendored code that take part in judging.
	// TestLibraryPaths matches the paths of more such code.
	TestLibraries    match.Words
	TestLibraryPaths *match.Pattern
}

// Commands says what its programs do, so that a command line can be read.
type Commands struct {
	Tools []Tools
	// Valued are the options, before a tool's verb, that take a value.
	Valued match.Words
	// SettingsFlags name a tool's settings file, LoaderFlags a file that a test
	// runner loads, and FolderFlags the place in which a program works.
	SettingsFlags, LoaderFlags, FolderFlags match.Words
	Launchers                               []shell.Launcher
	Interpreter                             Interpreter

	// Installers are its commands that install things without the word "install". They are written as Tools' names are.
	Installers match.Words

	// TaskRunners are its programs that run a project's tasks by name.
	TaskRunners match.Words
	// KindOfTask says what kind of check a call of one of them plainly is.
	KindOfTask func(r *Registry, c shell.Call) (proof.Kind, bool)
	// Follow is shown every call, and gives the trace the commands for which
	// one of its own stands.
	Follow func(tr *Trace, c shell.Call) Following
	// TypecheckTargets are names that its users give to a task runner's target
	// that checks types.
	TypecheckTargets match.Words

	// Covers reports whether a call of one of its tools takes in a file of its
	// languages. By default it takes in all below the call's folder.
	Covers func(t *Tree, c shell.Call, p string) bool
	// Readers matches the calls of its linters and type checkers that write nothing a test could
	// read, and hold no lock that a test needs. It is given the program's name and its arguments.
	Readers *match.Pattern
	// Inspectors matches the other such calls, which leave the source alone but cannot run beside tests.
	Inspectors *match.Pattern
	// SingleTest is an example of running one test of a check that uses the tool, or "".
	SingleTest func(tool string, c proof.Check) string
}

// Tools are programs that make one kind of check.
type Tools struct {
	Kind proof.Kind
	// Names are programs. One that needs a verb or an option to be such a tool
	// is written "tool:verb" or "tool:--option".
	Names match.Words
}

// An Interpreter runs the file that its first operand names.
type Interpreter struct {
	// Names are its programs, without any version number.
	Names match.Words
	// Verb, if set, must be among the arguments.
	Verb string
	// Valued are its options that take a value.
	Valued match.Words
	// Extensions are those of the scripts that it runs, the usual one first.
	Extensions match.Words
	// RunsFolders means that an operand may name a folder of source files.
	RunsFolders bool
	// Module gives the file that a call runs if its launcher was the
	// interpreter, and its program a module's name. It is "" for other calls.
	Module func(c shell.Call) string
}

// Roles helps to decide which changed files take part in judging.
type Roles struct {
	// Classify decides a changed file, or leaves it to the general rules.
	Classify func(ch *Change, p string) (Part, bool)
	// Modules is set where we can read which files import which.
	Modules *Modules
	// Uses stands in for Modules in a language that imports whole folders. It reports
	// whether one of its files needs p, which may be data.
	Uses func(t *Tree, user, p string) bool
	// Repoint makes the imports in a check file's text follow the source that moved.
	Repoint func(m Moves, p, text string) string
	// InlineTest is set where a source file may hold its own tests. It reports
	// whether an offset lies in them.
	InlineTest func(t *Tree, p string, offset int) bool
	// Tests lists the tests that a file declares, in the words that reports use.
	Tests func(t *Tree, p string) []proof.DeclaredTest
	// FixedTests reports whether a test file always has the same tests and cases, whatever the
	// product's code does. It is false in any doubt. The runners of an ecosystem that has it
	// must take a selection of whole files.
	FixedTests func(t *Tree, p string) bool
	// TestsByFolder means that a folder's test files are built as one, and that no source can leave one of them out.
	TestsByFolder bool
	// HasOtherTests reports whether a file that is named like a test, and in which Tests finds
	// none, may hold some of another kind.
	HasOtherTests func(t *Tree, p string) bool
	// Embeds reports whether the product's code in dir is built with the data in p.
	Embeds func(t *Tree, dir, p string) bool
	// RunsExamples reports whether a check runs the examples in a document.
	RunsExamples func(ch *Change, p string) bool
	// Packaging are files of code that name data without the product reading it.
	Packaging match.Words
	// ProseTools matches the programs that read every document below their
	// folder. NamedProseTools read only those that they are given.
	ProseTools      *match.Pattern
	NamedProseTools match.Words

	// These match code that asserts, and code that runs a document's examples.
	Asserts, LoadsExamples *match.Pattern
	// Suppression matches the start of a comment that silences one of its tools.
	// It has no groups.
	Suppression *match.Pattern
}

// Idioms are how its code says the things that a reviewer looks for.
type Idioms struct {
	// AsksIfTested matches code that asks whether a test runs it, and AnyType
	// code that takes a value out of the type checker's sight.
	AsksIfTested, AnyType *match.Pattern
	// Public matches the line of a public function, up to the end of its name.
	// Exports matches the lists that make more names public, and Private a line
	// below which none is.
	Public, Exports, Private *match.Pattern
	// HidesFailure matches code, other than an exit, that can turn a failure into the status 0.
	// Disarmed is what replaces a match to undo that, and may use its groups.
	HidesFailure *match.Pattern
	Disarmed     string
}

// NamesTests is the end of an AsksIfTested that follows code which looks at its own
// command line or its callers: a string nearby that speaks of tests.
const NamesTests = `(?:.*\n){0,3}?.*?["'](?:[^"'\s]{0,20}[._/-]|py|unit)?(?:[Tt]est|spec)\w*[^"'\s]{0,8}["']`

// Modules is what tells a language's test helpers from the code under test.
type Modules struct {
	// Imports lists the files of the tree that p imports.
	Imports func(t *Tree, p string) []string
	// Traits describes a module from its text and its package's manifest.
	Traits func(t *Tree, p string) ModuleFacts
	// Index is the stem of the file that is imported by its folder's name.
	Index string
	// IndexComesAlong means that importing a module also imports its folder's index.
	IndexComesAlong bool
	// One group of TestTitle gives a test's name, and one of Definition the name
	// of a top-level function or class.
	TestTitle, Definition *match.Pattern
}

// ModuleFacts are the signs of what a module is for.
type ModuleFacts struct {
	// Entry means that the package offers it to its users.
	Entry bool
	// Packaged means that it lies in the package's source, and Stray that the
	// package has such a place and it lies elsewhere.
	Packaged, Stray bool
	// Framework means that it imports a test framework.
	Framework bool
	// Asserts means that it defines something like an assertion.
	Asserts bool
	// OnlyData means that it defines nothing but values.
	OnlyData bool
	// Tests means that it defines tests.
	Tests bool
}

// Packages says how the packages of one repository depend on each other.
type Packages struct {
	// Name is the name that one of its Manifests declares, or "".
	Name func(t *Tree, manifest string) string
	// Members lists the folders of packages that a workspace lists, wherever they lie.
	Members func(t *Tree) []string
	// ImportNames lists the words by which the package in dir is imported,
	// besides its name and its folder's.
	ImportNames func(t *Tree, dir string) []string
	// HasAlias reports whether the package in dir has another name for the one in other.
	HasAlias func(t *Tree, dir, other string) bool
	// Requirements matches the names of files, besides manifests, that declare dependencies.
	Requirements *match.Pattern
	// AlwaysImportable means that a manifest's folder can be imported, even if
	// it holds no code itself.
	AlwaysImportable bool
	// StaysOut reports whether a call of one of its tools passes over the
	// package in dir, which lies below the call's folder.
	StaysOut func(t *Tree, c shell.Call, dir string) bool
}

// Dependencies says what its installed packages need in order to work in a copy.
type Dependencies struct {
	// Installs lists what must be reinstalled before a tree is checked.
	Installs func(InstallRequest) []Install
	// Fetches lists the downloads that its tools would make for themselves. None
	// may run the project's code.
	Fetches func(t *Tree) []Install
	// Local gives, by manifest, the paths that it depends on, as it writes them.
	Local func(t *Tree) map[string][]string
	// Outdated is as Registry.Outdated. The request's Installed is the base.
	Outdated func(InstallRequest) string
	// Records are globs, from a package's folder, of the files in which its installers note what they installed.
	Records match.Words
	// Inherited is the folder of installed packages that its programs also look for above the project.
	Inherited string
	// RecordsPaths reports whether its installers write absolute paths into an ignored file.
	RecordsPaths func(p string) bool
	// Complete gives a copy what its installed packages need and no copy takes. It is shown the ignored files.
	Complete func(project, root string, files []string) error
	// Relocated mends a file in which the project's path has become root.
	Relocated func(text, root string) string
}

// Browser says how its projects make web pages.
type Browser struct {
	// Detect finds the ways to try them.
	Detect func(t *Tree, search PageSearch) []Pages
	// Settings matches the names of files that decide what every page is built from.
	Settings *match.Pattern
	// Code matches code that makes pages, and Drivers a test, or its path, that drives a browser.
	Code, Drivers *match.Pattern
	// Formats are the extensions of the files that its code can load into a page.
	Formats match.Words
	// Scripts are the extensions, besides JavaScript's own, under which its servers send a page its code.
	Scripts match.Words
	// Names lists the words, besides its stem, by which code in dir may load p.
	Names func(t *Tree, dir, p string) []string
	// Reports are the folders in which its tools leave HTML that is no part of a site.
	Reports match.Words
	// Task is the text of a task of the package in dir, or "".
	Task func(t *Tree, dir, name string) string
	// Routes finds the pages of the package in dir that show some changed files.
	Routes func(t *Tree, dir string, changed []string) []proof.Route
	// Logic is what a file does, without its markup and style. It is false for a file that has neither.
	Logic func(p, text string) (logic string, mixed bool)
	// Components are the extensions of files that show nothing until they are called.
	Components match.Words
	// ServerFiles are the names of files that a dev server rewrites as it starts, and
	// ServerFolders the ends of the paths in which it keeps its state.
	ServerFiles, ServerFolders match.Words
}
