package deno

import (
	"cmp"
	"net/url"
	"os"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
)

// separator stands between the name of a test and that of its step.
const separator = " > "

// output gathers what deno test prints and leaves out of its report: the files that
// failed outside any test, and the file of a test that a library declared for it.
type output struct {
	dir string
	// files are those in which each name was seen, in order.
	files map[string][]string
	// file is the one that is running, and names are the open test and its steps.
	file  string
	names []string
	// broken lists the files that threw, and inError lasts through one's error.
	broken  []proof.Broken
	inError bool
	// complaints are its standard error.
	complaints results.Excerpt
}

var (
	fileLine     = match.Regexp(`^running \d+ tests? from (.+)`)
	testLine     = match.Regexp(`^(?:(\.\S+) => )?( *)(.+?) \.\.\.(?: (?:ok|FAILED|ignored|cancelled) \(.*\))?$`)
	uncaughtLine = match.Regexp(`^(\S.*) \(uncaught error\)$`)
	errorPlace   = match.Regexp(`(?m)\bat (file://.+?):\d+:\d+`)
	// exampleName is that of a test made from a comment or a document, with its lines.
	exampleName = match.Regexp(`^(file://.+?)[$#]\d+-\d+\.\w+$`)
)

func (o *output) take(line string) {
	if m := uncaughtLine.Groups(line); m != nil {
		file := o.locate(m[1])
		if o.inError = !slices.ContainsFunc(o.broken, func(b proof.Broken) bool { return b.Suite == file }); o.inError {
			o.broken = append(o.broken, proof.Broken{Suite: file, Path: file})
		}
	} else if o.inError = o.inError && !strings.HasPrefix(line, "This error was not caught"); o.inError {
		last := &o.broken[len(o.broken)-1]
		last.Output = results.Shorten(last.Output + "\n" + line)
	} else if m := fileLine.Groups(line); m != nil {
		o.file = m[1]
	} else if m := testLine.Groups(line); m != nil {
		o.names = append(o.names[:min(len(m[2])/2, len(o.names))], strings.ReplaceAll(m[3], " ... ", separator))
		name, file := strings.Join(o.names, separator), o.locate(cmp.Or(m[1], o.file))
		if !slices.Contains(o.files[name], file) {
			o.files[name] = append(o.files[name], file)
		}
	}
}

// locate gives the path of a module as Deno names it, or "" for one that is no file.
func (o *output) locate(module string) string {
	address, err := url.Parse(module)
	switch {
	case err != nil || module == "":
		return ""
	case address.Scheme == "file" || strings.HasPrefix(module, "."):
		return results.Abs(o.dir, address.Path)
	}
	return ""
}

// finish fills r from the report, which Deno writes only once every test has ended.
func (o *output) finish(report string, r *results.Run) {
	file, err := os.Open(report)
	if err != nil {
		o.unreported(r)
		return
	}
	defer file.Close()
	if err := results.ReadJUnit(file, r, func(string) string { return "" }); err != nil {
		r.Doubt("the report of deno test cannot be believed: " + err.Error())
	}
	for i := range r.Tests {
		o.place(&r.Tests[i])
	}
	markSteps(r.Tests)
	// A test may print anything, so the words count only where Deno failed.
	if r.Exit != 0 {
		r.Broken = append(r.Broken, o.broken...)
	}
}

// unreported blames the files that did not compile, if that is why there is no report.
func (o *output) unreported(r *results.Run) {
	text, _, _ := strings.Cut(results.Uncoloured(o.complaints.String()), "\nStack backtrace:")
	for _, complaint := range strings.Split(text, "\n\n") {
		if m := errorPlace.Groups(complaint); m != nil && r.Exit != 0 {
			file := o.locate(m[1])
			lines := slices.DeleteFunc(results.SplitLines(complaint), func(line string) bool { return match.HasAnyPrefix(line, "Check ", "Download ") })
			r.Broken = append(r.Broken, proof.Broken{Suite: file, Path: file, Output: strings.Join(lines, "\n")})
		}
	}
	if r.Red() {
		r.Doubt("deno ran no tests, because the code does not compile")
	} else if r.Exit == 0 {
		r.Doubt("deno test exited before it reported")
	}
}

// place gives a test the file that ran it. The report names the module that declared it, which may be a library.
func (o *output) place(t *proof.Test) {
	if m := exampleName.Groups(t.Name); m != nil {
		t.Suite, t.File, t.Name, t.Doc = o.locate(m[1]), o.locate(m[1]), "example", true
		return
	}
	seen, file := o.files[t.Name], o.locate(t.Suite)
	if len(seen) > 0 && !slices.Contains(seen, file) {
		file, o.files[t.Name] = seen[0], append(seen[1:], seen[0])
	}
	t.Suite, t.File = file, file
}

// markSteps tells the tests that have steps from those steps.
func markSteps(tests []proof.Test) {
	index := map[[2]string]int{}
	for i, t := range tests {
		index[[2]string{t.Suite, t.Name}] = i
	}
	for i, t := range tests {
		for name := t.Name; strings.Contains(name, separator); {
			name = name[:strings.LastIndex(name, separator)]
			if outer, listed := index[[2]string{t.Suite, name}]; listed {
				tests[outer].Parent, tests[i].Group = true, name
			}
		}
	}
}
