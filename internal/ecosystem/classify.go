package ecosystem

import (
	"maps"
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
)

// A Part says what one changed file is to the checks.
type Part struct {
	Path string
	// Role is source or prose if the change touches nothing that judges, and
	// otherwise the role of the part that does.
	Role proof.Role
	// Mixed marks a file that cannot be put back whole, as one that is source
	// and check file in one.
	Mixed bool
	// Original is a mixed file's candidate source with the base's check parts.
	Original []byte
	// Probe is a mixed file's base source with the candidate's check parts. It
	// is nil if the file is new.
	Probe []byte
	// Doubtful marks source that only the checks read, and that may be their standard.
	Doubtful bool
}

// A change is a candidate beside its base, and what the checks do on the base.
type change struct {
	base, candidate *tree
	changed         []string
	checks          []proof.Check
	trace           *trace
}

func newChange(checks []proof.Check, base, candidate Files, changed []string) *change {
	ch := &change{base: newTree(base), candidate: newTree(candidate), changed: changed, checks: checks}
	ch.trace = follow(ch.base, checks...)
	return ch
}

// Classify gives each changed path its part, in order. A file that the base has
// is decided from the base, so that a candidate cannot argue it into another role.
func Classify(checks []proof.Check, base, candidate Files, changed []string) []Part {
	ch := newChange(checks, base, candidate, changed)
	parts := make([]Part, len(changed))
	for i, p := range changed {
		parts[i] = ch.classify(p)
		parts[i].Path, parts[i].Doubtful = p, parts[i].Role == proof.RoleSource && ch.isDoubtful(p)
	}
	return parts
}

// OnlyTests reports whether a change writes tests and leaves the source, and
// the tools' settings, as they were. Tests may bring settings of their own, or
// be lines in a check's script or recipe.
func OnlyTests(checks []proof.Check, base, candidate Files, changes []proof.ChangedFile) bool {
	var paths []string
	for _, f := range changes {
		paths = append(paths, f.Path)
	}
	ch, wrote := newChange(checks, base, candidate, paths), false
	same := func(text string, other []byte) bool {
		return slices.Equal(strings.Fields(text), strings.Fields(string(other)))
	}
	for _, p := range paths {
		part := ch.classify(p)
		scripted := !namedLikeConfig(p) && (IsCode(p) || ch.trace.cookbooks[p] != nil || ch.trace.roles[p] != "" && path.Ext(p) == "")
		switch {
		case part.Role == proof.RoleSource && ch.comesWithTests(p):
		case part.Role == proof.RoleSource, part.Role == proof.RoleConfig && ch.base.has(p) && !scripted:
			return false
		case part.Mixed && !same(ch.base.text(p), part.Original) && !same(ch.candidate.text(p), part.Probe):
			return false
		}
		wrote = wrote || part.Role.CheckFile()
	}
	return wrote
}

const lockfiles = match.Words("Cargo.lock go.sum go.work.sum package-lock.json pnpm-lock.yaml yarn.lock bun.lock uv.lock poetry.lock")

// ToolsLeave reports whether a project's tools make a file like p, unasked, the
// first time that they run.
func ToolsLeave(p string) bool {
	return lockfiles.Has(path.Base(p)) || match.Words(".coverage .tsbuildinfo").Has(path.Ext(p))
}

// comesWithTests reports whether p is a new file that running tests leaves, as a
// first lockfile or a report is, or else data that the product does not read.
func (ch *change) comesWithTests(p string) bool {
	data := tableFormats.Has(path.Ext(p)) || match.Words(".xml .log .out").Has(path.Ext(p))
	return !ch.base.has(p) && (ToolsLeave(p) || data && !isManifest(p) && p != proof.PolicyFile && !ch.readersOf(ch.candidate, p).source)
}

// home is the tree from which p is decided.
func (ch *change) home(p string) *tree {
	if ch.base.has(p) {
		return ch.base
	}
	return ch.candidate
}

func (ch *change) classify(p string) Part {
	if inFolder(p, supportFolders) && !ch.productReads(p) {
		return Part{Role: proof.RoleSupport}
	}
	if vendored(p) && isTestLibrary(p) {
		return Part{Role: proof.RoleConfig}
	}
	if ch.isAskedFor(p) {
		return Part{Role: proof.RoleSource}
	}
	if role := ch.traced(p); role != "" {
		return Part{Role: role}
	}
	for _, e := range ecosystems {
		if part, ok := e.classify(ch, p); ok {
			return part
		}
	}
	return Part{Role: ch.conventional(p)}
}

func (ch *change) candidateTrace() *trace {
	return memo(ch.candidate, "trace", "", func() *trace { return follow(ch.candidate, ch.checks...) })
}

// tasks are the scripts or targets of a file that the checks use, before or after the change.
func (ch *change) tasks(file string) set {
	all := set{}
	maps.Copy(all, ch.trace.tasks[file])
	maps.Copy(all, ch.candidateTrace().tasks[file])
	return all
}

// traced is the role that a check's command gives to p, or to a folder above it.
func (ch *change) traced(p string) proof.Role {
	role := ch.trace.roles[p]
	if role == "" && !ch.base.has(p) {
		// A new file matters where a glob takes it in, or an edited script runs it.
		role = ch.candidateTrace().roles[p]
	}
	if role == proof.RoleConfig && namedLikeTest(p) && languageOf(p) != langShell {
		return proof.RoleTest
	}
	for dir := range upwards(dirOf(p)) {
		if role == "" && (ch.trace.roles[dir] == proof.RoleSupport || ch.trace.answerFor(dir)) {
			return proof.RoleSupport
		}
	}
	if role == "" && (ch.trace.answerFor(p) || !ch.base.has(p) && ch.candidateTrace().answerFor(p)) {
		return proof.RoleSupport
	}
	return role
}

const testLibraries = match.Words(`.bin testify gomega ginkgo go-cmp gotest.tools quicktest vitest @vitest jest @jest expect chai mocha
	eslint typescript pytest _pytest pluggy bats bats-core bats-assert bats-support googletest gtest catch2 Catch2 unity
	shunit2 pretty_assertions releases plugins`)

func isTestLibrary(p string) bool {
	return inFolder(p, testLibraries) || strings.Contains(p, "node_modules/jest-") || path.Ext(p) == ".pth" ||
		strings.Contains(p, "venv/bin/") || strings.Contains(p, "matryer/is/")
}

// conventional applies the rules that hold in every language.
func (ch *change) conventional(p string) proof.Role {
	t := ch.home(p)
	_, amongTests := testFolder(t, p)
	switch {
	case vendored(p) && !amongTests:
		return proof.RoleSource
	case namedLikeConfig(p):
		return proof.RoleConfig
	case namedLikeTest(p) && (amongTests || !ch.trace.subjects[p]) || path.Ext(p) == ".feature" || ch.isCheckProgram(p):
		return proof.RoleTest
	case amongTests && IsCode(p) && !namedLikeHelper(below(p, dirOf(dirOf(p)))) && !weakHelperWords.Any(nameWords(p)):
		return proof.RoleTest
	case amongTests && looksLikeProse(p) && strings.EqualFold(stem(p), "readme"):
		return ch.proseRole(p)
	case amongTests || supportExtensions.Has(path.Ext(p)) || strings.Contains(p, "-snapshots/"):
		return proof.RoleSupport
	case IsCode(p):
		return ch.codeRole(p)
	case looksLikeProse(p) && !namedLikeExpectation(p):
		return ch.proseRole(p)
	}
	return ch.dataRole(p)
}

// codeRole finds helpers in the languages whose imports we do not read.
func (ch *change) codeRole(p string) proof.Role {
	if lang := languageOf(p); lang != langOther && lang != langShell || !namedLikeHelper(stem(p)) || ch.trace.subjects[p] {
		return proof.RoleSource
	}
	t := ch.home(p)
	byTests := false
	for q := range t.around(p, "", IsCode) {
		if stem(q) == stem(p) || !mentions(t.text(q), stem(p)) {
			continue
		}
		if !ch.judging(t, q) {
			return proof.RoleSource
		}
		byTests = true
	}
	if byTests {
		return proof.RoleSupport
	}
	return proof.RoleSource
}

// judging reports whether q is a test, or a script that a check runs.
func (ch *change) judging(t *tree, q string) bool {
	return testSide(t, q) || ch.trace.roles[q] == proof.RoleConfig || namedLikeConfig(q)
}

// mixed makes the part for a file of which graft can combine one version's
// source with another's check parts. Where those agree, graft must return the
// source as it is.
func (ch *change) mixed(p string, role proof.Role, graft func(source, checks string) (string, bool)) Part {
	base, candidate := ch.base.text(p), ch.candidate.text(p)
	original, ok := graft(candidate, base)
	if !ok || ch.base.failed[p] != nil || ch.candidate.failed[p] != nil {
		return Part{Role: role}
	}
	if original == candidate {
		return Part{Role: proof.RoleSource}
	}
	part := Part{Role: role, Mixed: true, Original: append([]byte{}, original...)}
	if ch.base.has(p) {
		probe, ok := graft(base, candidate)
		if !ok {
			probe = base
		}
		part.Probe = append([]byte{}, probe...)
	}
	return part
}
