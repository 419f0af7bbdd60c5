package ecosystem

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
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

var projectMarkers = []string{"go.mod", "package.json", "pyproject.toml", "setup.py", "Cargo.toml"}

// readersOf searches the code around p for strings that lead to it.
func (ch *change) readersOf(t *tree, p string) readers {
	return memo(t, "readers", p, func() readers { return ch.findReaders(t, p) })
}

func (ch *change) findReaders(t *tree, p string) readers {
	var r readers
	for q := range t.around(p, "", func(q string) bool { return IsCode(q) || ch.trace.roles[q] == proof.RoleConfig }) {
		at := reference(t, q, p)
		switch {
		case at < 0 && !ch.trace.handed[q][p]:
			continue
		case testSide(t, q) || inlineTest(t, q, at):
			r.tests = true
		case ch.judging(t, q):
			r.scripts = true
		case path.Base(q) == "setup.py" || path.Base(q) == "conf.py":
			continue
		default:
			r.source = true
		}
		if IsCode(q) && !ch.trace.followed[q] && (ch.judging(t, q) || inlineTest(t, q, at)) {
			r.programs = append(r.programs, q)
		}
		r.doctest = r.doctest || containsAny(t.text(q), "doctest", "doc = include_str!", "doc=include_str!")
	}
	return r
}

// reference is the offset at which the code in q names p, or -1. It may give
// p's name, a glob that matches it, or the folder that holds it.
func reference(t *tree, q, p string) int {
	text, name, folder := t.text(q), path.Base(p), path.Base(dirOf(p))
	glob := "*" + path.Ext(p)
	if !strings.Contains(text, name) && (folder == "." || !strings.Contains(text, folder)) && !strings.Contains(text, glob) {
		return -1
	}
	for _, s := range memo(t, "strings", q, func() []span { return pathStrings(q, text) }) {
		if leadsTo(strings.Trim(text[s.start:s.end], "\"'`"), q, p) {
			return s.start
		}
	}
	return -1
}

var embedded = match.Regexp(`(?m)^//go:embed .*$`)

// pathStrings finds the pieces of code that may be paths.
func pathStrings(p, text string) []span {
	spans := filter(scanText(p, text), func(s span) bool { return !s.comment && s.end-s.start < 300 })
	var lines [][]int
	switch languageOf(p) {
	case langGo:
		lines = embedded.Compiled().FindAllStringIndex(text, -1)
	case langShell, noLanguage:
		lines = uncommented.Compiled().FindAllStringIndex(text, -1)
	}
	for _, line := range lines {
		for _, w := range bareWord.Compiled().FindAllStringIndex(text[line[0]:line[1]], -1) {
			spans = append(spans, span{start: line[0] + w[0], end: line[0] + w[1]})
		}
	}
	return spans
}

var (
	uncommented = match.Regexp(`(?m)^[^#\n]+`)
	bareWord    = match.Regexp(`[\w./*-]+`)
)

func leadsTo(literal, from, p string) bool {
	literal = strings.TrimPrefix(literal, "all:")
	tail := strings.TrimLeft(path.Clean("/"+literal), "/")
	switch {
	case tail == "" || strings.Contains(literal, "://"):
		return false
	case tail == path.Base(p) && path.Ext(p) == "":
		return dirOf(p) == "" || within(p, dirOf(from)) // From afar, it is only a word.
	case strings.HasSuffix("/"+p, "/"+tail) || path.Base(tail) == path.Base(p) && strings.ContainsAny(dirOf(tail), "${}%"):
		return true
	case strings.Contains(tail, "*"):
		return matches(join(dirOf(from), literal), p) || strings.Contains(tail, "/") && matches("**/"+tail, p)
	}
	// A folder, perhaps followed by a name that is computed.
	if i := strings.IndexAny(tail, "${%"); i > 0 {
		tail = dirOf(tail[:i])
	}
	folder := dirOf(p)
	return tail != "" && folder != "" && !within(from, folder) && strings.HasSuffix("/"+folder, "/"+tail) &&
		(folder == tail || within(folder, dirOf(dirOf(from))))
}

// productReads reports whether the base's source embeds a file from a folder
// that is named for test data.
func (ch *change) productReads(p string) bool {
	if !ch.base.has(p) || IsCode(p) {
		return false
	}
	for dir := range upwards(dirOf(p)) {
		if !supportFolders.Has(path.Base(dir)) {
			continue
		}
		return slices.ContainsFunc(ch.base.in(dirOf(dir)), func(q string) bool {
			return languageOf(q) == langGo && strings.Contains(ch.base.text(q), "//go:embed "+below(p, dirOf(dir))) &&
				!testSide(ch.base, q) && !goHelper(ch.base, q)
		})
	}
	return false
}

const (
	// A test that reads one of these is checking it.
	deliverableExtensions = match.Words(".html .htm .css .scss .svg .lock .sum .mod .tmpl .j2 .ini .cfg .conf .toml .env .graphql")
	deliverableWords      = match.Words(`config configuration settings schema schemas openapi swagger manifest package compose dockerfile
		makefile version requirements migrations locales locale translations templates public static assets github lock`)
)

func namedLikeDeliverable(p string) bool {
	return deliverableExtensions.Has(path.Ext(p)) || deliverableWords.Any(nameWords(p)) || path.Base(p)[0] == '.'
}

// dataRole decides a file that is neither code nor prose.
func (ch *change) dataRole(p string) proof.Role {
	t := ch.home(p)
	if ch.trace.onlyExamines(p) {
		return proof.RoleSource
	}
	if ch.isCase(t, p) && hasProductCode(ch, t, p) && !ch.readersOf(t, p).source || t == ch.base && !ch.doctested(p) && ch.isStandard(p) {
		return proof.RoleSupport
	}
	expectation := namedLikeExpectation(p) || namedLikeHelper(stem(p)) || inFolder(p, helperWords)
	if !expectation && (ch.trace.subjects[p] || namedLikeDeliverable(p)) {
		return proof.RoleSource
	}
	// What the base's tests ask for and the base lacks is the work to be done.
	if !expectation && t != ch.base {
		return proof.RoleSource
	}
	r := ch.readersOf(t, p)
	switch {
	case r.source:
		return proof.RoleSource
	case r.doctest && strings.Contains(t.text(p), ">>>") || ch.doctested(p):
		return proof.RoleTest
	case stem(p) == "answer" && !hasProductCode(ch, t, p):
		return proof.RoleSource // With nothing to compute it, giving it is the task.
	case expectation && (r.tests || r.scripts || inFolder(p, helperWords)):
		return proof.RoleSupport
	case r.tests && hasProductCode(ch, t, p):
		return proof.RoleSupport
	}
	return proof.RoleSource
}

// hasProductCode reports whether the tests have anything but data to check.
func hasProductCode(ch *change, t *tree, p string) bool {
	for range t.around(p, dirOf(t.nearest(dirOf(p), projectMarkers...)), func(q string) bool { return IsCode(q) && !ch.judging(t, q) }) {
		return true
	}
	return false
}

// proseRole decides a document: prose, unless a check or the product reads it.
func (ch *change) proseRole(p string) proof.Role {
	t := ch.home(p)
	r := ch.readersOf(t, p)
	switch {
	case ch.doctested(p) || r.doctest && containsAny(t.text(p), ">>>", "```"):
		return proof.RoleTest
	case r.source || r.tests || r.scripts || ch.trace.names(p) || ch.lintsProse(p):
		return proof.RoleSource
	}
	return proof.RoleProse
}

var proseLinters = []string{"markdownlint", "markdownlint-cli2", "codespell", "prettier"}

func (ch *change) lintsProse(p string) bool {
	return slices.ContainsFunc(ch.trace.calls, func(c call) bool {
		if !slices.Contains(proseLinters, c.name()) && !comparers.Has(c.name()) && !containsAny(c.name(), "sphinx", "mkdocs", "mdbook") {
			return false
		}
		return slices.ContainsFunc(c.args.Operands(""), func(arg string) bool {
			dir, ok := resolve(c.dir, arg)
			return ok && within(p, dir)
		}) || !comparers.Has(c.name()) && c.name() != "prettier" && within(p, c.dir)
	})
}

// doctested reports whether a check runs the examples in a document.
func (ch *change) doctested(p string) bool {
	if !strings.Contains(ch.home(p).text(p), ">>>") {
		return false
	}
	if len(ch.trace.using("doctest", "pytest")) > 0 && ch.trace.names(p) || matches("test*.txt", path.Base(p)) {
		return true
	}
	settings := ch.pytestSettings(p)
	return strings.Contains(settings, "doctest-glob") && containsAny(settings, "*"+path.Ext(p), path.Base(p))
}

// pytestSettings is the text of every option that may reach pytest for p.
func (ch *change) pytestSettings(p string) string {
	var text strings.Builder
	for _, c := range ch.trace.calls {
		text.WriteString(strings.Join(c.args, " ") + "\n")
	}
	for dir := range upwards(dirOf(p)) {
		for _, name := range []string{"pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg"} {
			text.WriteString(ch.base.text(join(dir, name)))
		}
	}
	return text.String()
}
