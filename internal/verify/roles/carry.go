package roles

import (
	"maps"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
)

// Carried says what Carry did to the originals.
type Carried struct {
	// Changes are the renames and moves, as in "double to twice".
	Changes []string
	// Relocated means that tests went to another folder with their package.
	Relocated bool
}

// Carry rewrites the parts' originals to follow the change's plain renames and moves,
// so that they can judge it. Only identifiers and import paths change, never literals.
func Carry(base, candidate ecosystem.Files, parts []ecosystem.Part) (carried Carried) {
	before, now := known.Open(base), known.Open(candidate)
	for _, d := range known.Members {
		// In a shell script, a bare word may as well be a literal.
		edited := func(part ecosystem.Part) bool {
			return known.Of(part.Path) == d && !known.Language(part.Path).Shell && part.Role.CheckFile() && before.Has(part.Path)
		}
		if !slices.ContainsFunc(parts, edited) {
			continue
		}
		r := newRefactoring(d, before, now, parts)
		rewrote := false
		for i, part := range parts {
			if edited(part) {
				rewrote = r.rewrite(&parts[i]) || rewrote
			}
		}
		if known.Language(r.anyPath).TestsBesideSource && r.relocate(parts) {
			rewrote, carried.Relocated = true, true
		}
		if rewrote {
			carried.Changes = append(carried.Changes, slices.Concat(fromTo(r.renames), fromTo(r.parameterNames()), fromTo(r.moves.Files))...)
		}
	}
	return carried
}

func fromTo(changes map[string]string) (list []string) {
	for _, from := range slices.Sorted(maps.Keys(changes)) {
		list = append(list, from+" to "+changes[from])
	}
	return list
}

// A refactoring is what a change renames and moves in one ecosystem's source.
type refactoring struct {
	ecosystem       *ecosystem.Descriptor
	base, candidate side
	changed         match.Set
	// anyPath is one of the changed files, from which searches start.
	anyPath    string
	renames    map[string]string
	parameters map[parameter]string
	moves      ecosystem.Moves
}

func newRefactoring(d *ecosystem.Descriptor, base, candidate *ecosystem.Tree, parts []ecosystem.Part) *refactoring {
	r := &refactoring{ecosystem: d, changed: match.Set{}}
	parts = match.Filter(parts, func(part ecosystem.Part) bool { return known.Of(part.Path) == d && !known.Vendored(part.Path) })
	for _, part := range parts {
		r.changed[part.Path], r.anyPath = true, part.Path
	}
	r.base, r.candidate = sideOf(base, parts, false), sideOf(candidate, parts, true)
	r.renames, r.parameters = r.findRenames(), r.findParameterRenames()
	r.moves = ecosystem.Moves{Base: base, Candidate: candidate, Names: r.renames, Home: r.home}
	r.moves.Files, r.moves.Folders = r.findMoves()
	return r
}

func sideOf(t *ecosystem.Tree, parts []ecosystem.Part, isCandidate bool) side {
	s := side{tree: t, source: map[string][]lex.Token{}, checks: map[string][]lex.Token{}, declared: map[string]match.Set{}}
	for _, part := range parts {
		p, syntax := part.Path, known.Language(part.Path).Syntax
		if !t.Has(p) {
			continue
		}
		code := syntax.Code(t.Text(p))
		if part.Role.CheckFile() {
			s.checks[p] = code
		}
		switch {
		case part.Role == proof.RoleSource, part.Mixed && !t.TestSide(p) && !isCandidate:
			s.source[p], s.declared[p] = code, declarations(t.Text(p), code)
		case part.Mixed && !t.TestSide(p):
			// With the base's tests in it, no new test's name is taken for a rename.
			s.source[p], s.declared[p] = code, declarations(string(part.Original), syntax.Code(string(part.Original)))
		}
	}
	return s
}

// rewrite carries the refactoring into one original, and reports whether that changed it.
func (r *refactoring) rewrite(part *ecosystem.Part) bool {
	p, was := part.Path, r.original(*part)
	text := was
	if repoint := r.ecosystem.Roles.Repoint; repoint != nil {
		text = repoint(r.moves, p, text)
	}
	if text = r.rename(p, r.renameParameters(p, text)); text != was {
		r.setOriginal(part, []byte(text))
	}
	return text != was
}

func (r *refactoring) original(part ecosystem.Part) string {
	if part.Mixed {
		return string(part.Original)
	}
	return r.base.tree.Text(part.Path)
}

func (r *refactoring) setOriginal(part *ecosystem.Part, content []byte) {
	if !part.Mixed && r.candidate.tree.Has(part.Path) {
		part.Probe, _ = r.candidate.tree.Load(part.Path) // It has been read before.
	}
	part.Mixed, part.Original = true, content
}

// relocate moves the originals that went with their package's folder, since
// they compile only beside it. It reports whether there were any.
func (r *refactoring) relocate(parts []ecosystem.Part) (moved bool) {
	for i, part := range parts {
		q, went := r.newPlace(part.Path)
		to := slices.IndexFunc(parts, func(other ecosystem.Part) bool { return went && other.Path == q && other.Role.CheckFile() })
		if to >= 0 && part.Role.CheckFile() && r.base.tree.Has(part.Path) {
			r.setOriginal(&parts[to], []byte(r.original(part)))
			r.setOriginal(&parts[i], nil)
			moved = true
		}
	}
	return moved
}
