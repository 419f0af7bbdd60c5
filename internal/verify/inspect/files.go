package inspect

import (
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
	"loopproof/internal/verify/roles"
)

var generatedMark = match.Regexp(`(?im)^\W*(?:code generated |@generated|auto-?generated|generated (?:by|from|file|code)|` +
	`this (?:file|code) (?:is|was|has been) (?:auto-?|automatically )?generated).*`)

// staysGenerated tells such a file from a scaffold, which is generated once and then edited.
var staysGenerated = match.Regexp(`(?i)do not (?:edit|modify|change)|don't edit|code generated|@generated|auto-?generated|automatically generated|overwritten`)

// header is the first lines of a file that says there that it is generated, and otherwise "".
func header(t *ecosystem.Tree, p string) string {
	const bytes = 600
	if head := t.Text(p)[:min(len(t.Text(p)), bytes)]; generatedMark.Matches(head) && staysGenerated.Matches(head) {
		return head
	}
	return ""
}

// editedGeneratedFiles finds the generated files that changed while nothing that may feed them did.
func (in *inspection) editedGeneratedFiles() (found []proof.Sign) {
	for _, c := range in.Changes {
		if c.Edit != proof.Modified || in.base.Vendored(c.Path) || in.base.ToolsLeave(c.Path) || header(in.base, c.Path) == "" {
			continue
		}
		clues := in.generatorsOf(c.Path)
		if !slices.ContainsFunc(in.Changes, func(other proof.ChangedFile) bool { return in.mayFeed(other, c.Path, clues) }) {
			line := 1 + commonLines(in.base.Text(c.Path), in.candidate.Text(c.Path))
			s := proof.Sign{Kind: proof.GeneratedEdited, Path: c.Path, Line: line}
			s.Message = s.Place() + " changed in a generated file, and no source of it seems to have. The next generation may undo that"
			found = append(found, s)
		}
	}
	return found
}

// generatorsOf is the text of a generated file's header, and of the files that this names.
func (in *inspection) generatorsOf(p string) string {
	text := header(in.base, p)
	for _, word := range ecosystem.BareWord.Compiled().FindAllString(generatedMark.Groups(text)[0], -1) {
		for _, q := range in.candidate.Named(path.Base(strings.TrimRight(word, "."))) {
			text += in.candidate.Text(q)
		}
	}
	return text
}

// mixedCase finds a name from the code in a header, as in "stringer -type=actionType".
var mixedCase = match.Regexp(`\b[a-zA-Z]+[a-z][A-Z]\w*`)

// protobuf matches the names that its compiler gives, as in "a.pb.go" and "a_pb2.py".
var protobuf = match.Regexp(`\.pb\.|_pb2?(?:_grpc)?\.`)

// mayFeed reports whether a generated file may be made from a changed one: a new file, a
// schema, a manifest, a file of much the same name, or one that its generators name. Where its
// name tells its kind of source, only that kind and the tools' settings may.
func (in *inspection) mayFeed(c proof.ChangedFile, generated, clues string) bool {
	if c.Path == generated || c.Role == proof.RoleProse || in.isTest(c.Path) || header(in.base, c.Path) != "" {
		return false
	}
	stem, name := slash.Stem(c.Path), path.Base(generated)
	if protobuf.Matches(name) {
		return path.Ext(c.Path) == ".proto" || strings.HasPrefix(stem, "buf") && !in.base.IsCode(c.Path) || in.base.IsManifest(c.Path) || c.Role == proof.RoleConfig
	}
	// A very short name is part of any other by chance.
	alike := len(stem) > 2 && strings.Contains(name, stem) || match.Mentions(strings.ReplaceAll(name, "_", " "), stem)
	mark := generatedMark.Groups(header(in.base, generated))[0]
	definesSubject := slices.ContainsFunc(mixedCase.Compiled().FindAllString(mark, -1), func(word string) bool { return match.Mentions(in.base.Text(c.Path), word) })
	return c.Edit == proof.Added || !in.base.IsCode(c.Path) || definesSubject || match.Mentions(clues, stem) || alike
}

func commonLines(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return strings.Count(a[:n], "\n")
}

// uncheckedFiles finds the changed code that no check covers, and the other changed source,
// such as templates, that no test names.
func (in *inspection) uncheckedFiles() (found []proof.Sign) {
	var paths []string
	for _, c := range in.Changes {
		paths = append(paths, c.Path)
		if in.isAsset(c) && !in.testsName(c.Path) {
			found = append(found, proof.Sign{Kind: proof.UncheckedFile, Path: c.Path, Message: c.Path + " changed, and no test or check names it"})
		}
	}
	for _, p := range roles.Uncovered(in.Checks, in.Candidate, paths) {
		if in.testedByDependent(p) {
			continue
		}
		found = append(found, proof.Sign{Kind: proof.UncheckedFile, Path: p, Message: p + " changed, and no check covers it"})
	}
	return found
}

// testedByDependent reports whether a package that depends on p's has tests, which may run p.
func (in *inspection) testedByDependent(p string) bool {
	reach := all.Ecosystems.Reach(in.Candidate, in.Candidate, []proof.ChangedFile{{Path: p, Role: proof.RoleSource}})
	return slices.ContainsFunc(in.Checks, func(c proof.Check) bool { return c.Kind.RunsTests() && reach.Depends(c.Dir, p) })
}

// isAsset reports whether a changed file is source that is neither code nor a tool's own.
func (in *inspection) isAsset(c proof.ChangedFile) bool {
	t, p := in.candidate, c.Path
	hidden := strings.Contains("/"+p, "/.")
	return c.Role == proof.RoleSource && c.Edit != proof.Removed && p != proof.PolicyFile && !hidden &&
		!t.IsCode(p) && !t.IsManifest(p) && !t.ToolsLeave(p) && !t.Vendored(p) && !t.NamedLikeConfig(p)
}

// testsName takes a browser check to see every asset.
func (in *inspection) testsName(p string) bool {
	name := path.Base(p)
	return slices.ContainsFunc(in.Checks, func(c proof.Check) bool { return c.Kind == proof.KindBrowser || strings.Contains(c.Command, name) }) ||
		ecosystem.Memo(in.candidate, "trace", "", func() *ecosystem.Trace { return in.candidate.Follow(in.Checks...) }).Names(p) ||
		slices.ContainsFunc(in.testPaths(), func(test string) bool { return strings.Contains(in.candidate.Text(test), name) })
}
