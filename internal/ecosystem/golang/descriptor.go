// Package golang describes Go: modules and workspaces, and go test, which is
// read through a shim that adds -json, or from the events that gotestsum saves.
package golang

import (
	"path"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/storage/toolfiles"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// Descriptor is the ecosystem.
var Descriptor = ecosystem.Descriptor{
	Name: "golang",
	Languages: []ecosystem.Language{{
		Extensions:        ".go",
		Syntax:            &syntax,
		IsTest:            isTestFile,
		PathLines:         match.Regexp(`(?m)^//go:embed .*$`),
		TestsBesideSource: true,
	}},
	Layout: ecosystem.Layout{
		Manifests:        "go.mod",
		Workspaces:       "go.work",
		Lockfiles:        "go.sum go.work.sum",
		Settings:         match.Regexp(`\.golangci\.(ya?ml|toml|json)|staticcheck\.conf|\.?revive\.toml|go\.env`),
		TestLibraries:    testLibraries,
		TestLibraryPaths: testLibraryPaths,
	},
	ToolFiles: toolfiles.Names{Byproducts: []toolfiles.Byproduct{{Names: "coverage.out cover.out", Kind: toolfiles.Output, OnlyFiles: true}}},
	Detect:    detect,
	Commands: ecosystem.Commands{
		Installers: "go:get",
		Tools: []ecosystem.Tools{
			{Kind: proof.KindTest, Names: "go:test gotestsum ginkgo richgo"},
			{Kind: proof.KindTypecheck, Names: "go:build"},
			{Kind: proof.KindLint, Names: "go:vet go:fmt golangci-lint staticcheck revive errcheck govulncheck " + formatters},
		},
		Valued:      "-C",
		LoaderFlags: "-exec",
		Launchers:   []shell.Launcher{{Names: "go:tool"}},
		Interpreter: ecosystem.Interpreter{Names: "go", Verb: "run", Valued: "-X", RunsFolders: true},
		Covers:      goCovers,
		// go vet is left out. After the tests it finds the packages compiled, and beside them it would compile them again.
		Readers:    match.Regexp(`^(?:staticcheck|golangci-lint run)\b`),
		Inspectors: match.Regexp(`^(?:go vet|(?:gofmt|gofumpt|goimports) (?:-s )?-[ld])\b`),
		SingleTest: singleTest,
	},
	Idioms: ecosystem.Idioms{
		AsksIfTested: match.Regexp(`testing\.Testing\(\)|Lookup\("test\.|(?:os\.(?:Args\[0\]|Executable\()|runtime\.Caller|debug\.Stack)` + ecosystem.NamesTests + `|"-test\.\w*"`),
		Public:       match.Regexp(`^func (?:\(.*\) )?[A-Z]\w*$`),
	},
	Blanking: ecosystem.Blanking{
		Functions: functions,
		Idle:      match.Regexp(`^(?:return(?: (?:nil|false|0|""|,|[\w. ]+ \{ \}))*|panic \( "[^"]*" \))?$`),
		Unbuilt:   match.Regexp(`\[(?:build|setup) failed\]`),
	},
	Roles: ecosystem.Roles{
		Classify:      classify,
		Repoint:       repoint,
		Embeds:        embeds,
		Suppression:   match.Regexp(`nolint\b|lint:(?:file-)?ignore\b|nosec\b|revive:disable`),
		Uses:          uses,
		Tests:         declaredTests,
		FixedTests:    fixedTests,
		TestsByFolder: true,
	},
	Packages:     ecosystem.Packages{Name: moduleName, AlwaysImportable: true, StaysOut: staysOut},
	Dependencies: ecosystem.Dependencies{Fetches: fetches, Local: localModules},
	Machine: ecosystem.Machine{
		BuildCaches: []ecosystem.Cache{
			{Variable: "GOCACHE", Usual: "~/.cache/go-build", Saved: savedSetting, Required: true},
			{Variable: "GOLANGCI_LINT_CACHE", Required: true},
			{Variable: "STATICCHECK_CACHE"},
		},
		Downloads: []ecosystem.Cache{
			{Variable: "GOPATH", Usual: "~/go", Within: "pkg", Saved: savedSetting},
			{Variable: "GOMODCACHE", Saved: savedSetting},
		},
		Homes: "GOROOT GOPATH GOMODCACHE",
	},
	Results: ecosystem.Results{
		Runners:       []ecosystem.Runner{{Name: goTestRunner, Starts: startsGoTest, Reached: (*ecosystem.Launch).MeetsShim, ReadOutput: readGoText}},
		Prepare:       prepare,
		WantedShims:   wantedShims,
		Shim:          shimFor,
		PathVariables: "GOWORK",
		Redirect:      leaveOuterWorkspace,
	},
	Diagnostics: ecosystem.Diagnostics{
		Readable:         readable,
		Located:          match.Regexp(`^vet: ` + ecosystem.FileLineColumn),
		Unformatted:      match.Regexp(`^diff (?:-u )?\S+\.orig (\S+\.go)$`),
		ListsUnformatted: listsUnformatted,
		Noise:            match.Regexp(`# \[?[\w./-]+\]?(?: \[.*\])?$|go: downloading `),
		Chatter:          match.Regexp(`ok  \t|\?   \t|=== |\s*--- (?:PASS|SKIP)`),
		// Under -trimpath, go vet answers with the paths of whichever copy it saw first.
		ReplaysPaths: true,
		Shortfalls:   shortfalls,
		Unread:       unread,
		Builds:       builds,
	},
	Trouble: ecosystem.Trouble{
		Refusals: []ecosystem.Refusal{
			{Tools: "go", Form: match.Regexp(`^go: (?:download go1\S+ for .*|go\.(?:mod|work) requires go >= .*|cannot find GOROOT.*)`), Missing: "go"},
			{Tools: "go", Form: match.Regexp(`^go: -race requires cgo`), Missing: "cc"},
			{Tools: "go", Form: match.Regexp(`^go: no such tool "(.+)"`), Missing: "$1"},
			{Tools: "go", Form: match.Regexp(`^go (?:\w+ )?(\S+): unknown command`)},
			{Tools: "go", Form: match.Regexp(`^invalid (?:boolean )?value ".*" for (?:flag )?(-\S+):`)},
			{Tools: "go", Form: match.Regexp(`^(?:go: )?(?:cannot find main module|go\.mod file not found)`)},
		},
		OptionTools:   "go gofmt staticcheck golangci-lint",
		HandsOn:       handsOn,
		MissingModule: []string{"module lookup disabled by "},
		Remedy:        remedy,
	},
}

const (
	testLibraries = match.Words("testify gomega ginkgo go-cmp gotest.tools quicktest expect")
	formatters    = match.Words("gofmt goimports gofumpt")
)

var (
	syntax           = lex.Syntax{Comments: "//", Block: [2]string{"/*", "*/"}, Quotes: `" '`, RawQuotes: "`"}
	testLibraryPaths = match.Regexp(`matryer/is/`)
)

func isGo(p string) bool { return strings.EqualFold(path.Ext(p), ".go") }

func isTestFile(p string) bool { return isGo(p) && strings.HasSuffix(slash.Stem(p), "_test") }

func isTestLibrary(importPath string) bool {
	return slash.InFolder(importPath+"/", testLibraries) || testLibraryPaths.Matches(importPath+"/")
}
