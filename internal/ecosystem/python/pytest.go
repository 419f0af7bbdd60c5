package python

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// pytestFiles may configure pytest. In one folder, the first that does so counts.
const pytestFiles = match.Words("pytest.toml pytest.ini .pytest.ini pyproject.toml tox.ini setup.cfg")

// pytestConfig is what the file that configures pytest says. Paths are under the root.
type pytestConfig struct {
	file                                     string
	testpaths, patterns, pythonpath, addopts []string
}

func pytestOptions(t *ecosystem.Tree, from string) pytestConfig {
	return ecosystem.Memo(t, "pytest", from, func() pytestConfig {
		for _, name := range pytestFiles.List() {
			p := slash.Join(from, name)
			options, ok := pytestSection(t, p)
			if !ok {
				continue
			}
			config := pytestConfig{file: p, patterns: options.List("python_files"), addopts: options.List("addopts")}
			for _, dir := range options.List("testpaths") {
				config.testpaths = append(config.testpaths, slash.Join(from, dir))
			}
			for _, dir := range options.List("pythonpath") {
				config.pythonpath = append(config.pythonpath, slash.Join(from, dir))
			}
			return config
		}
		if from == "" {
			return pytestConfig{}
		}
		return pytestOptions(t, slash.Dir(from))
	})
}

func pytestSection(t *ecosystem.Tree, p string) (formats.Table, bool) {
	if path.Ext(p) == ".toml" {
		for _, key := range []string{"tool.pytest.ini_options", "tool.pytest", "pytest"} {
			if options := t.TOML(p).Table(key); options != nil {
				return options, true
			}
		}
		return nil, false
	}
	section := formats.INISection(t.Text(p), "pytest") + formats.INISection(t.Text(p), "tool:pytest")
	return formats.INIValues(section), section != "" || t.Has(p) && strings.HasSuffix(p, "pytest.ini")
}

func (c pytestConfig) collects(p string) bool {
	patterns := c.patterns
	if len(patterns) == 0 {
		patterns = []string{"test_*.py", "*_test.py"}
	}
	return slices.ContainsFunc(patterns, func(glob string) bool { return slash.Matches("**/"+glob, p) })
}
