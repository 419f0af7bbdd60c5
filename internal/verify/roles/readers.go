package roles

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/slash"
)

// readers says who names a file.
type readers struct {
	// source is the product's code or pages, and checks the tests, check scripts and their settings.
	source, checks bool
	// doctest means that a reader runs the examples in it.
	doctest bool
	// programs are the tests and check scripts that read it, but for the shell scripts
	// that the trace follows.
	programs []string
}

// readersOf searches the code around p for strings that lead to it.
func (ch *change) readersOf(t *ecosystem.Tree, p string) readers {
	return ecosystem.Memo(t, "readers", p, func() readers { return ch.findReaders(t, p) })
}

func (ch *change) findReaders(t *ecosystem.Tree, p string) readers {
	var r readers
	for q := range t.Around(p, "", func(q string) bool {
		return known.IsCode(q) || ch.Trace.Roles[q] == proof.RoleConfig || path.Ext(q) == ".html"
	}) {
		at := reference(t, q, p)
		switch {
		case at < 0 && (!strings.Contains(t.Text(q), slash.Stem(p)) || !slices.Contains(t.Imports(q), p)):
			continue
		case ch.Judges(t, q) || inlineTest(t, q, at):
			r.checks = true
			if known.IsCode(q) && !ch.Trace.Scripts[q] {
				r.programs = append(r.programs, q)
			}
		case known.Of(q).Roles.Packaging.Has(path.Base(q)):
			continue
		default:
			r.source = true
		}
		r.doctest = r.doctest || known.Any(func(d *ecosystem.Descriptor) bool { return d.Roles.LoadsExamples.Matches(t.Text(q)) })
	}
	return r
}

// inlineTest reports whether an offset of a source file lies in its own tests.
func inlineTest(t *ecosystem.Tree, p string, offset int) bool {
	return t.TestsInline(p) && t.Of(p).Roles.InlineTest(t, p, offset)
}

// productReads reports whether the base's source embeds a file from a folder
// that is named for test data.
func (ch *change) productReads(p string) bool {
	if !ch.Base.Has(p) || known.IsCode(p) {
		return false
	}
	for dir := range slash.Upwards(slash.Dir(p)) {
		if known.Layout().SupportFolders.Has(path.Base(dir)) {
			return known.Any(func(d *ecosystem.Descriptor) bool {
				return d.Roles.Embeds != nil && d.Roles.Embeds(ch.Base, slash.Dir(dir), p)
			})
		}
	}
	return false
}

// reference is the offset at which the code in q names p, or -1. It may give
// p's name, a glob that matches it, or the folder that holds it.
func reference(t *ecosystem.Tree, q, p string) int {
	text, name, folder := t.Text(q), path.Base(p), path.Base(slash.Dir(p))
	glob := "*" + path.Ext(p)
	if !strings.Contains(text, name) && (folder == "." || !strings.Contains(text, folder)) && !strings.Contains(text, glob) {
		return -1
	}
	for _, s := range t.PathStrings(q) {
		if leadsTo(s.Value(), q, p) {
			return s.Start
		}
	}
	return -1
}

func leadsTo(literal, from, p string) bool {
	literal = strings.TrimPrefix(literal, "all:")
	tail := strings.TrimLeft(path.Clean("/"+literal), "/")
	switch {
	case tail == "" || strings.Contains(literal, "://"):
		return false
	case tail == path.Base(p) && path.Ext(p) == "":
		return slash.Dir(p) == "" || slash.Within(p, slash.Dir(from)) // From afar, it is only a word.
	case strings.HasSuffix("/"+p, "/"+tail) || path.Base(tail) == path.Base(p) && strings.ContainsAny(slash.Dir(tail), "${}%"):
		return true
	case strings.Contains(tail, "*"):
		return slash.Matches(slash.Join(slash.Dir(from), literal), p) || strings.Contains(tail, "/") && slash.Matches("**/"+tail, p)
	}
	// A folder, perhaps followed by a name that is computed.
	if i := strings.IndexAny(tail, "${%"); i > 0 {
		tail = slash.Dir(tail[:i])
	}
	folder := slash.Dir(p)
	return tail != "" && folder != "" && !slash.Within(from, folder) && strings.HasSuffix("/"+folder, "/"+tail) &&
		(folder == tail || slash.Within(folder, slash.Dir(slash.Dir(from))))
}
