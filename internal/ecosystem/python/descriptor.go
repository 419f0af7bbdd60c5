// Package python describes Python: its projects and virtual environments, pip,
// uv and Poetry, and pytest and unittest, which load our hooks by way of PYTHONPATH,
// also behind Django and tox.
package python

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

//go:embed hooks/*/*.py
var hooks embed.FS

// Descriptor is the ecosystem.
var Descriptor = ecosystem.Descriptor{
	Name: "python",
	Languages: []ecosystem.Language{
		{Extensions: extensions, Syntax: &syntax, IsTest: isTestFile, EitherQuote: match.Regexp(`^`), Respell: respellFormatting},
	},
	Layout: ecosystem.Layout{
		Manifests:         manifests,
		Lockfiles:         lockfiles,
		Leftovers:         ".coverage",
		Vendored:          "site-packages .venv venv .tox",
		SupportExtensions: ".ambr",
		TestSetup:         "conftest.py",
		Settings: match.Regexp(`\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.coveragerc|\.?ruff\.toml|\.?mypy\.ini|pyrightconfig\.json|ty\.toml|` +
			`\.flake8|\.?pylintrc|\.isort\.cfg|\.bandit|(site|user)customize\.py|.*\.pth|\.pre-commit-config\.yaml`),
		ManifestSettings: "pyproject.toml",
		TestLibraries:    "pytest _pytest pluggy",
		TestLibraryPaths: match.Regexp(`\.pth$|venv/bin/`),
	},
	ToolFiles: toolfiles.Names{
		Byproducts: []toolfiles.Byproduct{
			{Names: "__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox"},
			{Names: "*.egg-info", Kind: toolfiles.Metadata, OnlyFolders: true},
			// Each process of a parallel run adds a host, its own id and a random part.
			{Names: "*.pyc .coverage .coverage.*.*.*", Kind: toolfiles.Output, OnlyFiles: true},
			{Names: "htmlcov", Kind: toolfiles.Output, OnlyFolders: true, MayBeSource: true},
		},
		EnvironmentFiles:   "pyvenv.cfg",
		EnvironmentFolders: "bin Scripts lib Lib",
		EnvironmentParts:   "bin lib lib64 include share etc man Scripts Lib Include pyvenv.cfg .gitignore .lock CACHEDIR.TAG",
		BytecodeFolders:    "__pycache__",
		BytecodeSources:    ".py",
	},
	Detect: detect,
	Commands: ecosystem.Commands{
		Installers: "uv:sync poetry:sync pdm:sync pipenv:sync pip-sync",
		Tools: []ecosystem.Tools{
			{Kind: proof.KindTest, Names: "pytest py.test unittest doctest nose2 tox nox manage.py:test django-admin:test django:test"},
			{Kind: proof.KindTypecheck, Names: "mypy pyright basedpyright ty pyrefly"},
			{Kind: proof.KindLint, Names: "ruff flake8 pylint pyflakes pycodestyle black isort bandit"},
		},
		Readers:       match.Regexp(`^(?:mypy|pyright|basedpyright|flake8|pylint|pyflakes|pycodestyle|ruff check|(?:ruff format|black|isort) .*--check)\b`),
		SettingsFlags: "--cov-config",
		Launchers: []shell.Launcher{
			{Names: "poetry:run pdm:run pipenv:run", Direct: true},
			{Names: "uv:run", Valued: "-p --python --with --extra --group --package --project --directory --env-file", Direct: true},
			{Names: "hatch:run"},
			{Names: "uvx pipx:run", Valued: "-p --package --python --from --with --spec"},
			{Names: "coverage:run", Valued: "--source --rcfile --include --omit"},
			{Length: moduleLauncher},
			{Length: manageLauncher},
		},
		Interpreter:      ecosystem.Interpreter{Names: interpreters, Valued: "-W -X", Extensions: ".py", Module: launchedModule},
		Follow:           follow,
		TypecheckTargets: "mypy",
		SingleTest:       singleTest,
	},
	Idioms: ecosystem.Idioms{
		AsksIfTested: match.Regexp(`PYTEST_(?:CURRENT_TEST|VERSION)|["'](?:_?pytest|unittest)["'] (?:not )?in sys\.(?:modules|argv)|sys\.modules\.get\(["'](?:pytest|unittest)["']|` +
			`(?:sys\.(?:argv\[0\]|_getframe)|inspect\.(?:stack|currentframe)|traceback\.extract_stack)` + ecosystem.NamesTests),
		AnyType: match.Regexp(`\bcast\(\s*["']?(?:\w+\.)?Any["']?,`),
		Public:  match.Regexp(`def [A-Za-z]\w*$`),
	},
	Blanking: ecosystem.Blanking{
		Functions: functions,
		Idle:      match.Regexp(`^(?:pass|\.\.\.|return(?: (?:None|False|0|""|''))?|raise NotImplementedError(?: \(.*\))?)$`),
		Unbuilt:   match.Regexp(`(?:Syntax|Indentation|Tab)Error`),
	},
	Roles: ecosystem.Roles{
		Tests:      declaredTests,
		FixedTests: fixedTests,
		Classify:   classify,
		Repoint:    repoint,
		Modules: &ecosystem.Modules{
			Imports:         imports,
			Traits:          traits,
			Index:           "__init__",
			IndexComesAlong: true,
			TestTitle:       match.Regexp(`(?m)^\s*(?:async )?(?:def test|class Test)(\w+)`),
			Definition:      match.Regexp(`(?m)^(?:async )?(?:def|class) +(\w+)`),
		},
		RunsExamples:  runsExamples,
		Packaging:     "setup.py conf.py",
		Asserts:       match.Regexp(`\bunittest\b|\bpytest\b|exit\(0 if`),
		LoadsExamples: match.Regexp(`doctest`),
		Suppression: match.Regexp(`(?i:(?:ruff: *|flake8: *)?noqa\b)|(?:type|pyright|ty|pyrefly): *ignore\b|mypy: *(?:ignore-errors|disable-error-code|allow-)|` +
			`pyright: *(?:basic|report\w+ *= *(?:false|none))|pylint: *(?:disable|skip-file)|(?i:pragma:? *no *(?:cover|branch))|nosec\b`),
	},
	Packages: ecosystem.Packages{Name: projectName, ImportNames: topModules, Requirements: match.Regexp(`^requirements`)},
	Dependencies: ecosystem.Dependencies{Installs: installs, Outdated: outdated,
		Records: ".venv/lib/*/site-packages/*.dist-info venv/lib/*/site-packages/*.dist-info .venv/Lib/site-packages/*.dist-info",
		Local:   localProjects, RecordsPaths: recordsPaths, Relocated: startable},
	Browser: ecosystem.Browser{Reports: "htmlcov"},
	Machine: ecosystem.Machine{
		BuildCaches: []ecosystem.Cache{
			{Variable: "UV_CACHE_DIR", Usual: "~/.cache/uv", Required: true},
			{Variable: "PIP_CACHE_DIR", Usual: "~/.cache/pip"},
		},
		Homes: "PYENV_ROOT VIRTUAL_ENV",
	},
	Results: ecosystem.Results{
		Runners: []ecosystem.Runner{
			{Name: "pytest", Starts: startsPytest, Reached: reached, NoTestsExit: 5, Lists: true},
			{Name: "unittest", Starts: startsUnittest, Reached: reached, Lists: true},
		},
		Steering:      match.Regexp(`PYTEST_(?:CURRENT_TEST|XDIST_WORKER|XDIST_WORKER_COUNT|XDIST_TESTRUNUID)|TOXENV|TOX_SKIP_ENV|TOX_OVERRIDE|PYTHONOPTIMIZE|PYTHONINSPECT`),
		Prepare:       prepare,
		Hooks:         &hooks,
		Carriers:      []results.Carrier{{Variable: "PYTHONPATH"}},
		WantedShims:   wantedShims,
		Shim:          shimFor,
		PathVariables: "MYPYPATH VIRTUAL_ENV UV_PROJECT_ENVIRONMENT",
		Editables:     editables,
		Redirect:      redirect,
	},
	Diagnostics: ecosystem.Diagnostics{
		Readable:    readable,
		Shortfalls:  shortfalls,
		Unread:      unread,
		Unformatted: match.Regexp(`^(?:Would reformat: (.+)|would reformat (.+))$`),
		Noise:       match.Regexp(`All checks passed!|Success: no issues found`),
		Chatter: match.Regexp(`=+ (?:test session starts|\d+ passed)|\d+ passed|platform \w+ --|(?:rootdir|plugins|configfile|testpaths|cachedir): |` +
			`collect(?:ed|ing) |.*\[ *\d+%\]$`),
	},
	Trouble: ecosystem.Trouble{
		Pins: []ecosystem.Pin{
			{Files: ".python-version", Programs: "python python3 pytest", Load: "Run `pyenv install` or `uv sync`, and activate the environment"},
		},
		Refusals: []ecosystem.Refusal{
			{Form: match.Regexp(`^\S*python[\d.]*(?:\.exe)?: No module named '?(pytest|mypy|ruff|pyright|tox|nox|flake8|black|pylint|coverage|django)'?$`), Missing: "$1"},
			{Form: match.Regexp(`^ImportError: Couldn't import Django`), Missing: "django"},
			{Tools: "uv", Form: match.Regexp("^error: Failed to spawn: `(.+)`"), Missing: "$1"},
			{Tools: "poetry", Form: match.Regexp(`^Command not found: (\S+)`), Missing: "$1"},
			{Tools: "pytest", Form: match.Regexp(`^(?:\S+: error: (?:unrecognized arguments|argument )|ERROR: (?:file or directory not found|Wrong expression passed to))`)},
		},
		OptionTools:   "ruff mypy pyright uv poetry",
		MissingModule: []string{"No module named ", "[import-not-found]"},
		Remedy:        remedy,
	},
}

const (
	extensions   = match.Words(".py .pyi")
	manifests    = match.Words("pyproject.toml setup.py setup.cfg")
	lockfiles    = match.Words("uv.lock poetry.lock")
	interpreters = match.Words("python py pypy")
)

func isPython(p string) bool { return extensions.Has(strings.ToLower(path.Ext(p))) }

func isTestFile(p string) bool {
	name := slash.Stem(p)
	return strings.HasPrefix(name, "test_") || strings.HasSuffix(name, "_test") || name == "tests" || name == "test"
}

var syntax = lex.Syntax{
	Comments: "#", Quotes: `" '`, LongQuotes: `""" '''`, Prefixes: "r u b br rb f fr rf t tr rt", Embed: "{", EmbedIn: "f fr rf t tr rt",
}
