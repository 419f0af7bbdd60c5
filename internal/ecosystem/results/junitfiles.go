package results

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
)

var (
	junitFolders = []string{
		"target/surefire-reports", "target/failsafe-reports", "target/test-reports", "target/nextest", "build/test-results",
		"test-results", "test-reports", "test_results", "TestResults", "reports", "junit",
	}
	junitName = match.Regexp(`(?i)^(?:.*junit.*|reports?|results?|test[-_].*|rspec)\.xml$`)
	xmlWord   = match.Regexp(`[^\s"'=:,<>|;]+\.xml\b`)
)

const (
	moduleDepth = 3
	maxModules  = 2000
)

// junitFiles finds the files that may be this check's JUnit reports.
func (p *Probe) junitFiles() map[string]fs.FileInfo {
	var paths []string
	if p.setup.Check.JUnit != "" {
		pattern := strings.NewReplacer("$LOOPPROOF_OUT", p.setup.Out, "${LOOPPROOF_OUT}", p.setup.Out).Replace(p.setup.Check.JUnit)
		paths = glob(p.dir(), pattern)
	} else {
		paths = p.usualReports()
	}
	found := map[string]fs.FileInfo{}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			found[path] = info
		}
	}
	return found
}

// glob lists the matches below dir, whose own name is not a pattern. A bad
// pattern matches nothing.
func glob(dir, pattern string) []string {
	base, pattern := doublestar.SplitPattern(filepath.ToSlash(pattern))
	dir = from(dir, base)
	matches, _ := doublestar.Glob(os.DirFS(dir), pattern, doublestar.WithNoFollow())
	for i, match := range matches {
		matches[i] = filepath.Join(dir, match)
	}
	return matches
}

func (p *Probe) usualReports() []string {
	var paths []string
	if p.setup.Out != "" {
		paths = glob(p.setup.Out, "**/*.xml")
	}
	for _, word := range xmlWord.Compiled().FindAllString(p.plan.text.String(), -1) {
		paths = append(paths, from(p.dir(), word))
		for _, c := range p.plan.calls {
			paths = append(paths, from(c.dir, word))
		}
	}
	level, visited := []string{p.dir()}, 0
	depth := moduleDepth
	// Searching the modules is slow, and only a runner that we cannot read needs it.
	if p.setup.Check.Kind.Static() || !slices.ContainsFunc(p.plan.calls, func(c call) bool { return !c.glue() && c.runner() == "" && !c.is("grep", "diff", "cmp", "cat") }) {
		depth = 1
	}
	for range depth {
		level = level[:min(len(level), maxModules-visited)]
		reports, folders := make([][]string, len(level)), make([][]string, len(level))
		var readers sync.WaitGroup
		const many = 4
		for first := range many {
			readers.Go(func() {
				for i := first; i < len(level); i += many {
					reports[i], folders[i] = reportsIn(level[i])
				}
			})
		}
		readers.Wait()
		paths, level, visited = append(paths, slices.Concat(reports...)...), slices.Concat(folders...), visited+len(level)
	}
	return distinct(paths)
}

// reportsIn lists the usual reports of a module in dir, and the folders that
// may be modules themselves.
func reportsIn(dir string) (reports, folders []string) {
	entries, _ := os.ReadDir(dir) // What cannot be read holds no report.
	for _, e := range entries {
		name := e.Name()
		if strings.EqualFold(filepath.Ext(name), ".xml") && junitName.Matches(name) {
			reports = append(reports, filepath.Join(dir, name))
		}
		if !e.IsDir() || strings.HasPrefix(name, ".") || name == "node_modules" || name == "testdata" {
			continue
		}
		folders = append(folders, filepath.Join(dir, name))
		for _, folder := range junitFolders {
			if top, _, _ := strings.Cut(folder, "/"); top == name {
				reports = append(reports, glob(dir, folder+"/**/*.xml")...)
			}
		}
	}
	return reports, folders
}

// junitRuns reads the reports that this run wrote. They count where the check
// asks for them, or no runner reported by itself.
func (p *Probe) junitRuns(native []*run) (runs []*run, written []string) {
	required := p.setup.Check.JUnit != ""
	files := p.junitFiles()
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if old := p.oldReports[path]; old != nil && old.ModTime().Equal(files[path].ModTime()) && old.Size() == files[path].Size() {
			continue
		}
		r := &run{runner: junitXML, ended: true}
		err := p.readJUnitFile(path, r)
		if errors.Is(err, errNotJUnit) && !required && (files[path].Size() > 0 || !strings.Contains(filepath.Base(path), "junit")) {
			continue
		}
		if err != nil {
			r.doubt("the report " + path + " cannot be believed: " + err.Error())
		}
		if rel, inside := p.site.rel(path); inside {
			written = append(written, rel)
		}
		runs = append(runs, r)
	}
	if required && len(runs) == 0 {
		return []*run{{runner: junitXML, ended: true, doubts: []string{"this run wrote no JUnit report that matches " + p.setup.Check.JUnit}}}, nil
	}
	if !required && slices.ContainsFunc(native, func(r *run) bool { return !r.aside }) {
		return nil, written
	}
	dropRetold(runs, native)
	return runs, written
}

func (p *Probe) readJUnitFile(path string, r *run) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return readJUnit(file, r, func(name string) string {
		rel, _ := p.site.locate(p.dir(), name)
		if name == "" {
			return ""
		}
		return rel
	})
}

// dropRetold removes the cases that a runner has already reported by itself.
func dropRetold(junit, native []*run) {
	told := map[string]bool{}
	for _, r := range native {
		for _, t := range r.tests {
			parts := strings.Split(strings.ReplaceAll(t.Name, "::", " > "), " > ")
			for _, name := range []string{t.Name, strings.Join(parts, " "), parts[len(parts)-1]} {
				told[string(t.Status)+name] = true
			}
		}
	}
	for _, r := range junit {
		r.tests = slices.DeleteFunc(r.tests, func(t proof.Test) bool { return told[string(t.Status)+strings.TrimSpace(t.Name)] })
	}
}
