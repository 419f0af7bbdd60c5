package view

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// An Annotation is a remark for a reviewer of the change.
type Annotation struct {
	// Level is Bad for a gap, and Warning for anything else.
	Level Level
	Place
	Title, Text string
}

// A Place is a line of the candidate. Line is 0 for a whole file, and Path is "" for no file at all.
type Place struct {
	Path string
	Line int
}

// AnnotationsOf puts a verdict's gaps, exceptions, signs and unnoticed functions at the lines that they concern.
func AnnotationsOf(h *home.Home, v proof.Verdict) ([]Annotation, error) {
	candidate, err := h.Tree(v.Tree)
	if err != nil {
		return nil, err
	}
	changes, err := h.Changes(cmp.Or(v.Base, v.Tree), v.Tree)
	if err != nil {
		return nil, err
	}
	lines := map[string][]int{}
	l := locator{verdict: v, paths: candidate.Paths(), changedLines: func(file string) []int {
		i := slices.IndexFunc(changes, func(c tree.Change) bool { return c.Path == file })
		if _, known := lines[file]; !known && i >= 0 {
			lines[file], _ = h.Blobs.ChangedLines(changes[i]) // A file that cannot be read is annotated as a whole.
		}
		return lines[file]
	}}
	return l.annotations(), nil
}

// A locator finds the places that a verdict speaks of.
type locator struct {
	verdict      proof.Verdict
	paths        []string
	changedLines func(path string) []int
}

func (l locator) annotations() (list []Annotation) {
	for _, g := range l.verdict.Gaps {
		list = append(list, l.ofGap(g)...)
	}
	for _, e := range l.verdict.Exceptions {
		list = append(list, Annotation{Warning, l.best(l.mentions(e.Message, "")), string(e.Code), e.Message})
	}
	for _, s := range l.verdict.Strength.Signs {
		place := Place{s.Path, s.Line}
		if s.Line == 0 || s.Kind == proof.RemovedFunction {
			place = l.changeIn(s.Path)
		}
		if !s.Kind.Fitted() {
			list = append(list, Annotation{Warning, place, string(s.Kind), s.Message})
		}
	}
	for _, f := range l.verdict.Strength.Functions {
		place := Place{f.Path, f.Line}
		told := slices.ContainsFunc(list, func(a Annotation) bool { return a.Place == place && strings.Contains(a.Text, f.Name) })
		if f.Result == proof.Unnoticed && !told {
			list = append(list, Annotation{Warning, place, string(proof.UntestedCode), "the tests still pass when " + f.Name + " does nothing"})
		}
	}
	return list
}

func (l locator) ofGap(g proof.Gap) (list []Annotation) {
	says, dir := cmp.Or(g.Question, g.Message), ""
	if i := slices.IndexFunc(l.verdict.Checks, func(c proof.JudgedCheck) bool { return c.Name == g.Check }); i >= 0 {
		dir = l.verdict.Checks[i].Dir
	}
	add := func(p Place, output string) {
		list = append(list, Annotation{Bad, p, string(g.Code), JoinPresent("\n\n", says, strings.TrimSpace(output))})
	}
	switch {
	case len(g.Files) > 0:
		for _, file := range g.Files {
			add(l.changeIn(file), g.Output)
		}
	case g.Code == proof.CheckFailed:
		// Each line that names a place is a finding of its own, with any heading above it.
		finding := ""
		for line := range strings.Lines(g.Output) {
			finding += line
			if places := l.mentions(line, dir); places != nil {
				add(places[0], finding)
				finding = ""
			}
		}
	}
	if list == nil {
		add(l.best(l.mentions(says+"\n"+g.Output+"\n"+g.Subject+":0", dir)), g.Output)
	}
	return list
}

// changeIn is a file's first changed line.
func (l locator) changeIn(file string) Place {
	if lines := l.changedLines(file); len(lines) > 0 {
		return Place{file, lines[0]}
	}
	return Place{Path: file}
}

// best prefers a changed line, then a changed file, and then the first.
func (l locator) best(places []Place) Place {
	if places == nil {
		return Place{}
	}
	distance := func(p Place) int {
		switch lines := l.changedLines(p.Path); {
		case slices.Contains(lines, p.Line):
			return 0
		case lines != nil:
			return 1
		}
		return 2
	}
	return slices.MinFunc(places, func(a, b Place) int { return distance(a) - distance(b) })
}

// mention matches a place as tools print it: a.go:3, a.ts(3,9), or "a.py", line 3.
var mention = match.Regexp(`([^"\n]+)", line (\d+)|([^\n:"]+?)(?::(\d+)|\((\d+),\d+\))`)

// mentions lists the candidate's places that a tool names, which ran in dir.
func (l locator) mentions(text, dir string) (places []Place) {
	for _, m := range mention.Compiled().FindAllStringSubmatch(text, -1) {
		line, err := strconv.Atoi(m[2] + m[4] + m[5])
		if file := l.fileAtEnd(strings.ReplaceAll(m[1]+m[3], `\`, "/"), dir); file != "" && err == nil {
			places = append(places, Place{file, line})
		}
	}
	return places
}

// fileAtEnd finds the file whose name ends a text, or "". Words may come before the
// name, and so may the folder of the copy in which the tool ran.
func (l locator) fileAtEnd(text, dir string) string {
	for start := range len(text) {
		if start > 0 && !strings.ContainsRune("/ \t(['`", rune(text[start-1])) {
			continue
		}
		if start > 0 && all.Ecosystems.DependencyFolders().Has(path.Base(text[:start])) {
			return ""
		}
		for _, file := range []string{path.Join(dir, text[start:]), path.Clean(text[start:])} {
			if _, found := slices.BinarySearch(l.paths, file); found {
				return file
			}
		}
	}
	// Some runners print only a file's own name, which will do if no other file has it.
	name := text[strings.LastIndexAny(text, " \t")+1:]
	namesakes := match.Filter(l.paths, func(p string) bool { return strings.HasSuffix(p, "/"+name) && slash.Within(p, dir) })
	if len(namesakes) == 1 {
		return namesakes[0]
	}
	return ""
}
