package probe

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
)

const (
	// junitRunner is what a report calls the writer of a JUnit file.
	junitRunner = "JUnit XML"
	// reportFolders are where the runners of any ecosystem may be told to write.
	reportFolders = match.Words("test-results test-reports test_results reports junit")
)

var (
	junitName = match.Regexp(`(?i)^(?:.*junit.*|reports?|results?|test[-_].*)\.xml$`)
	xmlWord   = match.Regexp(`[^\s"'=:,<>|;]+\.xml\b`)
)

const (
	moduleDepth = 3
	maxModules  = 2000
)

// junitFiles finds the files that may be this check's JUnit reports.
func (p *Probe) junitFiles() map[string]fs.FileInfo {
	var paths []string
	if p.launch.Check.JUnit != "" {
		pattern := strings.NewReplacer("$LOOPPROOF_OUT", p.out, "${LOOPPROOF_OUT}", p.out).Replace(p.launch.Check.JUnit)
		paths = results.Glob(p.launch.Dir, pattern)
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

func (p *Probe) usualReports() []string {
	var paths []string
	if p.out != "" {
		paths = results.Glob(p.out, "**/*.xml")
	}
	for _, word := range xmlWord.Compiled().FindAllString(p.launch.Trace.Text(), -1) {
		paths = append(paths, results.Abs(p.launch.Dir, word))
		for _, c := range p.launch.Trace.Steps {
			paths = append(paths, results.Abs(c.Dir, word))
		}
	}
	places := reportPlaces{
		folders: (reportFolders + p.known.Words(func(d *ecosystem.Descriptor) match.Words { return d.Results.ReportFolders })).List(),
		files:   p.known.Words(func(d *ecosystem.Descriptor) match.Words { return d.Results.ReportFiles }),
		skipped: "testdata" + p.known.DependencyFolders(),
	}
	level, visited := []string{p.launch.Dir}, 0
	depth := moduleDepth
	unread := func(s ecosystem.Step) bool {
		return p.isOtherProgram(s) && !s.Is("grep diff cmp cat") || p.known.RunnerOf(s.Args) != nil && !p.launch.Reaches(s.Call)
	}
	// Searching the modules is slow, and only a runner that we cannot read needs it.
	if !p.launch.Check.Kind.RunsTests() || !p.launch.Any(unread) {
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
					reports[i], folders[i] = places.in(level[i])
				}
			})
		}
		readers.Wait()
		paths, level, visited = append(paths, slices.Concat(reports...)...), slices.Concat(folders...), visited+len(level)
	}
	return results.Distinct(paths)
}

// reportPlaces says where a module's reports may be, and which folders hold no module.
type reportPlaces struct {
	folders        []string
	files, skipped match.Words
}

// in lists the usual reports of a module in dir, and the folders that
// may be modules themselves.
func (places reportPlaces) in(dir string) (reports, folders []string) {
	entries, _ := os.ReadDir(dir) // What cannot be read holds no report.
	for _, e := range entries {
		name := e.Name()
		if strings.EqualFold(filepath.Ext(name), ".xml") && (junitName.Matches(name) || places.files.Has(strings.ToLower(name))) {
			reports = append(reports, filepath.Join(dir, name))
		}
		if !e.IsDir() || strings.HasPrefix(name, ".") || places.skipped.Has(name) {
			continue
		}
		folders = append(folders, filepath.Join(dir, name))
		for _, folder := range places.folders {
			if top, _, _ := strings.Cut(folder, "/"); top == name {
				reports = append(reports, results.Glob(dir, folder+"/**/*.xml")...)
			}
		}
	}
	return reports, folders
}

// junitRuns reads the reports that this run wrote. They count where the check
// asks for them, or no runner reported by itself.
func (p *Probe) junitRuns(native []*results.Run) (runs []*results.Run, written []string) {
	required := p.launch.Check.JUnit != ""
	files := p.junitFiles()
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if old := p.oldReports[path]; old != nil && old.ModTime().Equal(files[path].ModTime()) && old.Size() == files[path].Size() {
			continue
		}
		r := &results.Run{Runner: junitRunner, Ended: true}
		err := p.readJUnitFile(path, r)
		if errors.Is(err, results.ErrNotJUnit) && !required && (files[path].Size() > 0 || !strings.Contains(filepath.Base(path), "junit")) {
			continue
		}
		if err != nil {
			r.Doubt("the report " + path + " cannot be believed: " + err.Error())
		}
		if rel, inside := p.launch.Folders.Rel(path); inside {
			written = append(written, rel)
		}
		runs = append(runs, r)
	}
	if required && len(runs) == 0 {
		return []*results.Run{{Runner: junitRunner, Ended: true, Doubts: []string{"this run wrote no JUnit report that matches " + p.launch.Check.JUnit}}}, nil
	}
	if !required && slices.ContainsFunc(native, func(r *results.Run) bool { return !r.Aside }) {
		return nil, written
	}
	dropDuplicates(runs, native)
	return runs, written
}

func (p *Probe) readJUnitFile(path string, r *results.Run) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return results.ReadJUnit(file, r, func(name string) string {
		rel, _ := p.locate(name)
		if name == "" {
			return ""
		}
		return rel
	})
}

// dropDuplicates removes the cases that a runner has already reported by itself.
func dropDuplicates(junit, native []*results.Run) {
	told := map[string]bool{}
	for _, r := range native {
		for _, t := range r.Tests {
			parts := strings.Split(strings.ReplaceAll(t.Name, "::", " > "), " > ")
			for _, name := range []string{t.Name, strings.Join(parts, " "), parts[len(parts)-1]} {
				told[string(t.Status)+name] = true
			}
		}
	}
	for _, r := range junit {
		r.Tests = slices.DeleteFunc(r.Tests, func(t proof.Test) bool { return told[string(t.Status)+strings.TrimSpace(t.Name)] })
	}
}
