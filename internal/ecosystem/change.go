package ecosystem

import (
	"maps"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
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
	// Consulted marks an unknown file that the checks name, and may hold the code to.
	Consulted bool
}

// A Change is a candidate beside its base, and what the checks do on the base.
type Change struct {
	Base, Candidate *Tree
	Changed         []string
	Checks          []proof.Check
	Trace           *Trace
	Rules           GeneralRules
}

// GeneralRules are the rules for roles that hold in every language, for a descriptor to fall back on.
type GeneralRules interface {
	// ModuleRole decides a file of an ecosystem that has Modules, by who imports it.
	ModuleRole(p string) proof.Role
	// InProduct reports whether the product imports or offers such a file.
	InProduct(p string) bool
}

// Deciding is the tree from which p gets its role: the base, unless p is new.
func (ch *Change) Deciding(p string) *Tree {
	if ch.Base.Has(p) {
		return ch.Base
	}
	return ch.Candidate
}

// CandidateTrace is what the checks do on the candidate.
func (ch *Change) CandidateTrace() *Trace {
	return Memo(ch.Candidate, "trace", "", func() *Trace { return ch.Candidate.Follow(ch.Checks...) })
}

// Tasks are the scripts or targets of a file that the checks use, before or after the change.
func (ch *Change) Tasks(file string) match.Set {
	all := match.Set{}
	maps.Copy(all, ch.Trace.Tasks[file])
	maps.Copy(all, ch.CandidateTrace().Tasks[file])
	return all
}

// Judges reports whether q is a test, or a script that a check runs.
func (ch *Change) Judges(t *Tree, q string) bool {
	return t.TestSide(q) || ch.Trace.Roles[q] == proof.RoleConfig || t.NamedLikeConfig(q)
}

// Split decides a file that holds both source and check parts. graft returns its
// first argument with the check parts of its second, or the first unchanged if
// those are the same. If graft fails, the whole file gets the role.
func (ch *Change) Split(p string, role proof.Role, graft func(source, checks string) (string, bool)) Part {
	base, candidate := ch.Base.Text(p), ch.Candidate.Text(p)
	original, ok := graft(candidate, base)
	if !ok || ch.Base.failed[p] != nil || ch.Candidate.failed[p] != nil {
		return Part{Role: role}
	}
	if original == candidate {
		return Part{Role: proof.RoleSource}
	}
	part := Part{Role: role, Mixed: true, Original: append([]byte{}, original...)}
	if ch.Base.Has(p) {
		probe, ok := graft(base, candidate)
		if !ok {
			probe = base
		}
		part.Probe = append([]byte{}, probe...)
	}
	return part
}

// SplitSettings splits a file that holds both packaging and tools' settings.
func (ch *Change) SplitSettings(p string, graft func(source, checks string) (string, bool)) Part {
	// The settings of a wholly new package steer nothing that the base had.
	if !ch.Base.Has(p) && len(ch.Base.Under(slash.Dir(p))) == 0 {
		return Part{Role: proof.RoleSource}
	}
	return ch.Split(p, proof.RoleConfig, graft)
}
