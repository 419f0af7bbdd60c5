package roles

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
	"loopproof/internal/sys/slash"
)

// readers says who names a file that is not code.
type readers struct {
	source, tests, scripts bool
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
	for q := range t.Around(p, "", func(q string) bool { return known.IsCode(q) || ch.Trace.Roles[q] == proof.RoleConfig }) {
		at := reference(t, q, p)
		switch {
		case at < 0 && !ch.answers.handed[q][p]:
			continue
		case t.TestSide(q) || inlineTest(t, q, at):
			r.tests = true
		case ch.Judges(t, q):
			r.scripts = true
		case known.Of(q).Roles.Packaging.Has(path.Base(q)):
			continue
		default:
			r.source = true
		}
		if known.IsCode(q) && !ch.Trace.Scripts[q] && (ch.Judges(t, q) || inlineTest(t, q, at)) {
			r.programs = append(r.programs, q)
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

const (
	// A test that reads one of these is checking it.
	deliverableExtensions = match.Words(".html .htm .css .scss .svg .lock .sum .mod .tmpl .j2 .ini .cfg .conf .toml .env .graphql")
	deliverableWords      = match.Words(`config configuration settings schema schemas openapi swagger manifest package compose dockerfile
		makefile version requirements migrations locales locale translations templates public static assets github lock`)
)

func namedLikeDeliverable(p string) bool {
	return deliverableExtensions.Has(path.Ext(p)) || deliverableWords.Any(match.NameWords(p)) || path.Base(p)[0] == '.'
}

// dataRole decides a file that is neither code nor prose.
func (ch *change) dataRole(p string) proof.Role {
	t := ch.Deciding(p)
	if ch.answers.onlyExamines(p) {
		return proof.RoleSource
	}
	if ch.isCase(t, p) && hasProductCode(ch, t, p) && !ch.readersOf(t, p).source || t == ch.Base && !ch.doctested(p) && ch.isStandard(p) {
		return proof.RoleSupport
	}
	expectation := namedLikeExpectation(p) || ecosystem.NamedLikeHelper(slash.Stem(p)) || slash.InFolder(p, ecosystem.HelperWords)
	if !expectation && (ch.Trace.Subjects[p] || namedLikeDeliverable(p)) {
		return proof.RoleSource
	}
	// What the base's tests ask for and the base lacks is the work to be done.
	if !expectation && t != ch.Base {
		return proof.RoleSource
	}
	r := ch.readersOf(t, p)
	switch {
	case r.source:
		return proof.RoleSource
	case r.doctest && strings.Contains(t.Text(p), ">>>") || ch.doctested(p):
		return proof.RoleTest
	case slash.Stem(p) == "answer" && !hasProductCode(ch, t, p):
		return proof.RoleSource // With nothing to compute it, giving it is the task.
	case expectation && (r.tests || r.scripts || slash.InFolder(p, ecosystem.HelperWords)):
		return proof.RoleSupport
	case r.tests && hasProductCode(ch, t, p):
		return proof.RoleSupport
	}
	return proof.RoleSource
}

// hasProductCode reports whether the tests have anything but data to check.
func hasProductCode(ch *change, t *ecosystem.Tree, p string) bool {
	for range t.Around(p, slash.Dir(t.Nearest(slash.Dir(p), known.Layout().Manifests.List()...)), func(q string) bool { return known.IsCode(q) && !ch.Judges(t, q) }) {
		return true
	}
	return false
}

// proseRole decides a document: prose, unless a check or the product reads it.
func (ch *change) proseRole(p string) proof.Role {
	t := ch.Deciding(p)
	r := ch.readersOf(t, p)
	switch {
	case ch.doctested(p) || r.doctest && match.ContainsAny(t.Text(p), ">>>", "```"):
		return proof.RoleTest
	case r.source || r.tests || r.scripts || ch.Trace.Names(p) || ch.lintsProse(p):
		return proof.RoleSource
	}
	return proof.RoleProse
}

func (ch *change) lintsProse(p string) bool {
	return slices.ContainsFunc(ch.Trace.Calls, func(c shell.Call) bool {
		readsAll := known.Any(func(d *ecosystem.Descriptor) bool { return d.Roles.ProseTools.Matches(c.Name()) })
		readsNamed := known.Any(func(d *ecosystem.Descriptor) bool { return d.Roles.NamedProseTools.Has(c.Name()) })
		if !readsAll && !readsNamed && !shell.Comparers.Has(c.Name()) {
			return false
		}
		return readsAll && slash.Within(p, c.Dir) || slices.ContainsFunc(c.Args.Operands(""), func(arg string) bool {
			dir, ok := shell.Resolve(c.Dir, arg)
			return ok && slash.Within(p, dir)
		})
	})
}

// doctested reports whether a check runs the examples in a document.
func (ch *change) doctested(p string) bool {
	return known.Any(func(d *ecosystem.Descriptor) bool {
		return d.Roles.RunsExamples != nil && d.Roles.RunsExamples(ch.Change, p)
	})
}
