package toolfiles

// OfVersion1 gives the names that rules of version 1 were frozen with, and do not
// record. They are part of that stored format, and must never change.
func OfVersion1() Names {
	return Names{
		Byproducts: []Byproduct{
			{Names: ".loopproof .DS_Store .loopproof-*.tmp"},
			{Names: "coverage.xml lcov.info coverage.out cover.out", Kind: Output, OnlyFiles: true},
			{Names: "clover.xml", Kind: Output, In: "coverage"},
			{Names: "node_modules", Kind: Dependencies, MayBeSource: true},
			{Names: ".eslintcache .stylelintcache .nyc_output .parcel-cache"},
			{Names: ".cache .vite .vite-temp .vitest", In: "node_modules"},
			{Names: "coverage-final.json *.tsbuildinfo", Kind: Output, OnlyFiles: true},
			{Names: "lcov-report", Kind: Output, OnlyFolders: true},
			{Names: "__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox"},
			{Names: "*.egg-info", Kind: Metadata, OnlyFolders: true},
			{Names: "*.pyc .coverage .coverage.*.*.*", Kind: Output, OnlyFiles: true},
			{Names: "htmlcov", Kind: Output, OnlyFolders: true, MayBeSource: true},
			{Names: ".phpunit.cache .phpunit.result.cache"},
		},
		EnvironmentFiles:   "pyvenv.cfg",
		EnvironmentFolders: "bin Scripts lib Lib",
		EnvironmentParts:   "bin lib lib64 include share etc man Scripts Lib Include pyvenv.cfg .gitignore .lock CACHEDIR.TAG",
		BuildFolders:       "target",
		BuildManifests:     "Cargo.toml pom.xml",
		BuildMarks:         "CACHEDIR.TAG .rustc_info.json",
		BuildContents:      "debug release classes maven-status surefire-reports",
	}
}
