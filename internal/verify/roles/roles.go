// Package roles decides what each changed file is to the checks: source, prose,
// or one of the check files that take part in judging. It applies each
// ecosystem's own rules, and then those that hold in every language. A file of
// the base's that no rule claims is unknown, and is treated as a check file.
package roles

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

var known = &all.Ecosystems

// A change applies the general rules to what descriptors see of it.
type change struct{ *ecosystem.Change }

func newChange(checks []proof.Check, base, candidate ecosystem.Files, changed []string) *change {
	ch := &change{&ecosystem.Change{Base: known.Open(base), Candidate: known.Open(candidate), Changed: changed, Checks: checks}}
	ch.Trace, ch.Rules = ch.Base.Follow(checks...), ch
	return ch
}

// ModuleRole implements ecosystem.GeneralRules.
func (ch *change) ModuleRole(p string) proof.Role { return ch.modulesOf(p).role(p) }

// InProduct implements ecosystem.GeneralRules.
func (ch *change) InProduct(p string) bool { return ch.modulesOf(p).inProduct(p) }

// Classify gives each changed path its part, in order. A file that the base has
// is decided from the base, so that a candidate cannot argue it into another role.
func Classify(checks []proof.Check, base, candidate ecosystem.Files, changed []string) []ecosystem.Part {
	ch := newChange(checks, base, candidate, changed)
	parts := make([]ecosystem.Part, len(changed))
	for i, p := range changed {
		parts[i] = ch.classify(p)
		parts[i].Path, parts[i].Consulted = p, parts[i].Role == proof.RoleUnknown && ch.consulted(p)
	}
	return parts
}

// OnlyTests reports whether a change writes tests and leaves the source, and
// the tools' settings, as they were. Tests may bring settings of their own, or
// be lines in a check's script or recipe.
func OnlyTests(checks []proof.Check, base, candidate ecosystem.Files, changes []proof.ChangedFile) bool {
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
		scripted := !known.NamedLikeConfig(p) && (known.IsCode(p) || ch.Trace.TaskFiles[p] != nil || ch.Trace.Roles[p] != "" && path.Ext(p) == "")
		switch {
		case part.Role == proof.RoleSource && ch.comesWithTests(p):
		case part.Role == proof.RoleSource, part.Role == proof.RoleUnknown && !ch.consulted(p), part.Role == proof.RoleConfig && ch.Base.Has(p) && !scripted:
			return false
		case part.Mixed && !same(ch.Base.Text(p), part.Original) && !same(ch.Candidate.Text(p), part.Probe):
			return false
		}
		wrote = wrote || part.Role.CheckFile()
	}
	return wrote
}

// comesWithTests reports whether p is a new file that running tests leaves, as a
// first lockfile or a report is, or else data that the product does not read.
func (ch *change) comesWithTests(p string) bool {
	data := match.Words(".json .jsonl .yaml .yml .toml .csv .tsv .txt .xml .log .out").Has(path.Ext(p))
	return !ch.Base.Has(p) && (known.ToolsLeave(p) || data && !known.IsManifest(p) && p != proof.PolicyFile && !ch.readersOf(ch.Candidate, p).source)
}

func (ch *change) classify(p string) ecosystem.Part {
	if known.InSupportFolder(p) && !ch.productReads(p) {
		return ecosystem.Part{Role: proof.RoleSupport}
	}
	if known.Vendored(p) && known.IsTestLibrary(p) {
		return ecosystem.Part{Role: proof.RoleConfig}
	}
	if role := ch.traced(p); role != "" {
		return ecosystem.Part{Role: role}
	}
	for _, d := range known.Members {
		if d.Roles.Classify == nil {
			continue
		}
		if part, ok := d.Roles.Classify(ch.Change, p); ok {
			return part
		}
	}
	return ecosystem.Part{Role: ch.conventional(p)}
}

// traced is the role that a check's command gives to p.
func (ch *change) traced(p string) proof.Role {
	role := ch.Trace.Roles[p]
	if role == "" && !ch.Base.Has(p) {
		// A new file matters where a glob takes it in, or an edited script runs it.
		role = ch.CandidateTrace().Roles[p]
	}
	if role == proof.RoleConfig && known.NamedLikeTest(p) && !known.Language(p).Shell {
		return proof.RoleTest
	}
	return role
}

// conventional applies the rules that hold in every language.
func (ch *change) conventional(p string) proof.Role {
	t := ch.Deciding(p)
	_, amongTests := t.TestFolder(p)
	switch {
	case known.Vendored(p) && !amongTests:
		return proof.RoleSource
	case known.NamedLikeConfig(p):
		return proof.RoleConfig
	case known.NamedLikeTest(p) && (amongTests || !ch.Trace.Subjects[p]) || path.Ext(p) == ".feature" || ch.isCheckProgram(p):
		return proof.RoleTest
	case amongTests && known.IsCode(p) && !ecosystem.NamedLikeHelper(slash.Below(p, slash.Dir(slash.Dir(p)))) && !ecosystem.WeakHelperWords.Any(match.NameWords(p)):
		return proof.RoleTest
	case amongTests && looksLikeProse(p) && strings.EqualFold(slash.Stem(p), "readme"):
		return ch.proseRole(p)
	case amongTests || known.Layout().SupportExtensions.Has(path.Ext(p)) || strings.Contains(p, "-snapshots/"):
		return proof.RoleSupport
	case known.IsCode(p):
		return ch.codeRole(p)
	case looksLikeProse(p) && !ecosystem.NamedLikeHelper(slash.Stem(p)):
		return ch.proseRole(p)
	}
	return ch.dataRole(p)
}

// codeRole finds helpers in the languages whose imports we do not read.
func (ch *change) codeRole(p string) proof.Role {
	if known.Language(p).Shell && ch.Trace.Subjects[p] && onlySetsVariables(ch.Base.Text(p)) {
		return ch.dataModuleRole(p)
	}
	if !ecosystem.NamedLikeHelper(slash.Stem(p)) || ch.Trace.Subjects[p] {
		return proof.RoleSource
	}
	t := ch.Deciding(p)
	byTests := false
	for q := range t.Around(p, "", known.IsCode) {
		if slash.Stem(q) == slash.Stem(p) || !match.Mentions(t.Text(q), slash.Stem(p)) {
			continue
		}
		if !ch.Judges(t, q) {
			return proof.RoleSource
		}
		byTests = true
	}
	if byTests {
		return proof.RoleSupport
	}
	return proof.RoleSource
}

func onlySetsVariables(source string) bool {
	script, ok := known.ReadShell(source, "", "")
	return ok && strings.Contains(source, "=") && len(script.Functions) == 0 && len(script.Calls) == 0
}
