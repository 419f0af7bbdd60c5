// Package node describes JavaScript and TypeScript: packages and workspaces under
// npm, pnpm, yarn and bun, their scripts and dev servers, and node --test, vitest,
// jest, mocha, ava and Playwright, which load our hooks by way of NODE_OPTIONS. bun test is asked for a JUnit file.
package node

import (
	"embed"
	"path"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/storage/toolfiles"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

//go:embed hooks/*.cjs
var hooks embed.FS

// Descriptor is the ecosystem.
var Descriptor = ecosystem.Descriptor{
	Name:      "node",
	Languages: []ecosystem.Language{{Extensions: extensions, Syntax: &syntax, IsTest: isTestFile, EitherQuote: match.Regexp(`^`), Respell: respellFormatting}},
	Layout: ecosystem.Layout{
		Manifests:      "package.json",
		Lockfiles:      pnpmLocks + " " + yarnLocks + " " + bunLocks + " " + npmLocks,
		Leftovers:      ".tsbuildinfo",
		Vendored:       "node_modules .yarn",
		TestFolders:    "__tests__ __test__ cypress",
		SupportFolders: "__mocks__ __snapshots__ __fixtures__ __image_snapshots__ __file_snapshots__",
		SampleFolders:  "__fixtures__ __mocks__ __tests__",
		Settings: match.Regexp(configured + `([.-].+)?\.(config|conf|workspace|projects)(\..+)?\.([cm]?[jt]s|json)|` +
			configured + `\.(config|conf|workspace|projects|setup)\.([cm]?[jt]sx?|json)|` +
			`\.(eslint|babel|mocha|nyc|c8|swc|prettier|stylelint|oxlint|tap|npm|yarn|jshint)rc(\..+)?|\.(eslint|prettier|stylelint)ignore|` +
			`[tj]sconfig(\..+)?\.json|biome\.jsonc?|bunfig\.toml|\.pnpmfile\.cjs|turbo\.jsonc?|nx\.json|eslint-suppressions\.json`),
		// Yarn keeps itself in releases and plugins.
		TestLibraries:    testLibraries + " .bin releases plugins",
		TestLibraryPaths: match.Regexp(`node_modules/jest-`),
	},
	ToolFiles: toolfiles.Names{Byproducts: []toolfiles.Byproduct{
		{Names: "node_modules", Kind: toolfiles.Dependencies, MayBeSource: true},
		{Names: ".eslintcache .stylelintcache .nyc_output .parcel-cache"},
		{Names: ".cache .vite .vite-temp .vitest", In: "node_modules"},
		{Names: "coverage-final.json *.tsbuildinfo", Kind: toolfiles.Output, OnlyFiles: true},
		{Names: "test-results", Kind: toolfiles.Output, Mark: ".last-run.json", MayBeSource: true},
		{Names: "lcov-report", Kind: toolfiles.Output, OnlyFolders: true},
	}},
	Detect: detect,
	Commands: ecosystem.Commands{
		Installers: "npm:ci npm:i npm:install pnpm:i pnpm:install pnpm:add yarn:install yarn:add bun:i bun:install bun:add",
		Tools: []ecosystem.Tools{
			{Kind: proof.KindTest, Names: nodeTest + " vitest jest mocha ava tap tape uvu jasmine karma bun:test playwright:test cypress:run react-scripts:test ng:test"},
			{Kind: proof.KindTypecheck, Names: "tsc tsgo vue-tsc svelte-check flow astro:check"},
			{Kind: proof.KindLint, Names: "eslint oxlint biome prettier oxfmt stylelint xo standard next:lint knip"},
		},
		Readers:       match.Regexp(`^(?:eslint|oxlint|stylelint|xo|standard|biome|prettier .*--check|(?:tsc|tsgo|vue-tsc) .*--noEmit)\b`),
		SettingsFlags: "--ignore-path",
		LoaderFlags:   preloadFlags + " --preload --setupFiles --setupFilesAfterEnv --globalSetup --test-reporter --test-global-setup --reporter",
		Launchers: []shell.Launcher{
			{Names: "cross-env bunx bun:x yarn:exec pnpm:exec", Direct: true},
			{Names: "npx npm:exec", Valued: "-p --package", Direct: true},
			{Names: "c8 nyc", Valued: "-r -x -n -o --reporter --include --exclude --lines --branches --functions --statements", Direct: true},
			{Names: "corepack"},
			{Names: "pnpx pnpm:dlx yarn:dlx", Valued: "-p --package"},
		},
		Interpreter: ecosystem.Interpreter{Names: "node nodejs tsx ts-node bun", Valued: preloadFlags, Extensions: ".js .cjs .mjs"},
		TaskRunners: managerNames,
		KindOfTask:  kindOfScript,
		Follow:      follow,
		SingleTest:  singleTest,
	},
	Idioms: ecosystem.Idioms{
		HidesFailure: match.Regexp(`\b(?:uncaughtException|unhandledRejection|setUncaughtExceptionCaptureCallback)\b|\bexitCode( *= *0)\b`),
		Disarmed:     "disarmed$1",
		AsksIfTested: match.Regexp(`JEST_WORKER_ID|NODE_TEST_CONTEXT|env\.VITEST|(?:NODE_ENV|env\.MODE|npm_lifecycle_event) *[!=]==? *["']test["']|typeof (?:jest|vi|describe|it)\b|` +
			`(?:process\.(?:argv(?:\[1\]|\.some|\.join)|execArgv)|require\.main\??\.filename|Error\(\)\)?\.stack)` + ecosystem.NamesTests),
		AnyType: match.Regexp(`\bas +(?:any\b|unknown +as\b)|<any>|: *any\b`),
		Public:  match.Regexp(`^(?:export |(?:module\.)?exports\.)`),
		Exports: match.Regexp(`\b(?:module\.exports *= *|export *)\{[^}]*\}|(?m:(?:\bexports(?:\.\w+)? *=|^export default) *\w+;?\r?$)`),
	},
	Blanking: ecosystem.Blanking{
		Functions: functions,
		Idle:      match.Regexp(`^(?:(?:return ?)?(?:undefined|null|false|0|""|''|void 0)?|throw new \w+ \( [^()]* \))(?: ;)?$`),
		Unbuilt:   match.Regexp(`SyntaxError|\bTS\d{4}\b|Transform failed|Parse (?:error|failure)`),
	},
	Roles: ecosystem.Roles{
		Tests:      declaredTests,
		FixedTests: fixedTests,
		Classify:   classify,
		Repoint:    repoint,
		Modules: &ecosystem.Modules{
			Imports:    imports,
			Traits:     traits,
			Index:      "index",
			TestTitle:  match.Regexp(`\b(?:describe|it|test)\(\s*["'\x60]([^"'\x60\n]+)`),
			Definition: match.Regexp(`(?m)^(?:export )?(?:default )?(?:async )?(?:class|function) +(\w+)|^export const (\w+) *= *(?:async *)?\(`),
		},
		NamedProseTools: "prettier",
		Asserts:         match.Regexp(`exit\(.*\? *[01] *:|exitCode = 1`),
		Suppression: match.Regexp(`(?:es|ox|style|ts)lint[-:]disable|eslint +[\w@/-]+ *: *["']?(?:off|0)|(?:biome|prettier|deno-lint)-ignore|` +
			`@ts-(?:ignore|expect-error|nocheck)|(?:istanbul|c8|v8|node:coverage) +(?:ignore|disable)`),
	},
	Packages: ecosystem.Packages{Name: packageName, Members: packageFolders, HasAlias: hasAlias},
	Dependencies: ecosystem.Dependencies{
		Installs: installs, Outdated: outdated, Local: localPackages, Inherited: modulesFolder, RecordsPaths: recordsPaths,
		Records: "node_modules/.package-lock.json node_modules/.pnpm/lock.yaml node_modules/.yarn-integrity node_modules/.yarn-state.yml",
	},
	Builds: ecosystem.Builds{
		Find: builds, Before: tasksBefore, Loads: loads, Records: ".tsbuildinfo",
		Compilers: "esbuild rollup webpack babel swc tsup tsdown sass vite:build next:build",
	},
	Browser: ecosystem.Browser{
		Detect: detectPages,
		Settings: match.Regexp(`^(package(-lock)?\.json|pnpm-lock\.yaml|yarn\.lock|bun\.lockb?|angular\.json|\.env.*|[tj]sconfig.*\.json|` +
			`(vite|next|nuxt|astro|svelte|vue|webpack|postcss|tailwind|babel)\.config\..+)$`),
		Code: match.Regexp(`\b(?:document|window|customElements)\.\w|(?i:<!doctype html|<(?:html|body|div|script|h1)\b)|import\.meta\.glob|@Component\(|` +
			`from ["'](?:react|vue|lit|preact|svelte|solid-js)["'/]`),
		Drivers:       match.Regexp(`(?i)e2e|playwright|cypress|puppeteer|webdriver|selenium|browser`),
		Formats:       ".js .mjs .cjs .ts .mts .cts .json .yaml .yml .csv .txt .md",
		Scripts:       ".ts",
		Names:         pageNames,
		Reports:       "playwright-report",
		Task:          scriptText,
		Routes:        routes,
		Logic:         logic,
		Components:    ".jsx .tsx .vue .svelte",
		ServerFiles:   "next-env.d.ts",
		ServerFolders: ".next/dev",
	},
	Machine: ecosystem.Machine{
		BuildCaches: []ecosystem.Cache{{Variable: "npm_config_cache", Usual: "~/.npm", Required: true}},
		Downloads: []ecosystem.Cache{
			{Variable: "PNPM_HOME", Usual: "~/.local/share/pnpm"},
			{Variable: "YARN_GLOBAL_FOLDER", Usual: "~/.yarn/berry"},
			{Variable: "BUN_INSTALL_CACHE_DIR", Usual: "~/.bun/install/cache"},
		},
		Homes: "PLAYWRIGHT_BROWSERS_PATH NODE_EXTRA_CA_CERTS",
	},
	Results: ecosystem.Results{
		Runners: []ecosystem.Runner{
			{Name: "node --test", Starts: startsNodeTest, Reached: reached},
			{Name: "vitest", Starts: startsVitest, Reached: reached, Lists: true},
			{Name: "jest", Starts: startsJest, Reached: reached, Lists: true},
			{Name: "mocha", Starts: startsMocha, Reached: reached, Lists: true},
			{Name: "ava", Starts: startsAva, Reached: reached},
			{Name: "playwright", Starts: startsPlaywright, Reached: reached},
			{Name: bunTest, Starts: startsBunTest, Reached: bunReached, Collect: collectBun},
		},
		Steering: match.Regexp(`NODE_TEST_CONTEXT|JEST_WORKER_ID|VITEST|VITEST_(?:WORKER_ID|POOL_ID|MODE)|UPDATE_SNAPSHOTS?|` +
			`(?i:npm_config_(?:script[_-]shell|if[_-]present))`),
		Prepare:       prepare,
		Hooks:         &hooks,
		Carriers:      []results.Carrier{{Variable: "NODE_OPTIONS", Option: preloadOption}, {Variable: npmShell}, {Variable: pnpmShell}},
		StrayLink:     strayLink,
		UseShell:      useShell,
		TaskPrograms:  "node_modules/.bin",
		WantedShims:   wantedShims,
		Shim:          shimFor,
		PathVariables: "NODE_PATH",
		EmptyRun:      emptyRun,
	},
	Diagnostics: ecosystem.Diagnostics{
		Readable:    readable,
		Located:     match.Regexp(`^()()(error TS\d+: .+)`),
		Unformatted: match.Regexp(`^\[warn\] (\S+\.\w+)$|^(\S+\.\w+) \(\d+ms\)$`),
		Noise: match.Regexp(`npm (?:error|ERR!|warn|notice)|\s*ELIFECYCLE|yarn run v|info Visit |error Command failed with|Done in |error: script ".*" exited|` +
			`Checking formatting\.\.\.|\[warn\] Code style issues|All matched files use`),
		Chatter:        match.Regexp(`\s*[▶ℹ↓] |\s*(?:Test Files|Tests|Test Suites|Snapshots|Time|Start at|Duration|RUN):? |Ran all test suites|\s*(?:duration_ms|type):`),
		Shortfalls:     shortfalls,
		CheckedNothing: idleTypecheck,
		Unread:         unread,
		Builds:         emits,
	},
	Trouble: ecosystem.Trouble{
		Pins: []ecosystem.Pin{
			{Files: "package.json", Holds: match.Regexp(`"packageManager"\s*:`), Programs: "pnpm yarn", Load: "Run `corepack enable`, which gives you the version that packageManager names"},
			{Files: ".nvmrc .node-version", Programs: "node npm npx pnpm yarn corepack", Load: "Run `nvm install && nvm use`, or `fnm use`"},
		},
		Refusals:      refusals,
		OptionTools:   optionTools,
		HandsOn:       handsOn,
		NotFound:      match.Regexp(`^bun: command not found: (\S+)$`),
		MissingModule: []string{"Cannot find module ", "Cannot find package ", "Failed to resolve import "},
		Remedy:        remedy,
		LikelyRemedy:  likelyRemedy,
	},
}

const (
	extensions    = match.Words(".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .astro")
	testLibraries = match.Words("vitest @vitest jest @jest expect chai mocha ava eslint typescript")
	nodeTest      = match.Words("node:--test tsx:--test")
	preloadFlags  = match.Words("-r --require --import --loader")
	// configured are the tools whose settings are a module named after them.
	configured = `(vitest|jest|eslint|babel|playwright|cypress|ava|karma|prettier|stylelint|oxlint|xo|wdio)`
)

var (
	syntax = lex.Syntax{
		Comments: "//", Block: [2]string{"/*", "*/"}, Quotes: `" '`, LongQuotes: "`", Embed: "${", EmbedIn: "`", Regexps: true, NameBytes: "$",
	}
	testName = match.Regexp(`^(test|tests|test-.+|.+[._-]test|.+\.(spec|test-d|spec-d|e2e|e2e-spec|cy|bench))$`)
)

func isJS(p string) bool { return extensions.Has(strings.ToLower(path.Ext(p))) }

func isTestFile(p string) bool { return testName.Matches(slash.Stem(p)) }
