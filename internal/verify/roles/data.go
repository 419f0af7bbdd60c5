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

// dataRole decides a file that is neither code nor prose.
func (ch *change) dataRole(p string) proof.Role {
	t, u := ch.Deciding(p), useOf(ch.Trace, p)
	switch {
	case declaresDependencies(p) || ch.Trace.Exercised[p] && !u.consulted:
		return proof.RoleSource
	case t != ch.Base:
		return ch.newDataRole(p, u)
	}
	switch r := ch.readersOf(t, p); {
	case r.source || u.examined && !u.consulted && len(r.programs) == 0:
		return proof.RoleSource
	case r.doctest && strings.Contains(t.Text(p), ">>>") || ch.doctested(p):
		return proof.RoleTest
	case isCase(t, p) && hasProductCode(ch, t, p) || slash.InFolder(p, ecosystem.HelperWords):
		return proof.RoleSupport
	case u.compared || ecosystem.NamedLikeHelper(slash.Stem(p)) || ch.isExpectedOutput(p):
		return proof.RoleUnknown
	case isPageOrAsset(p) || interfaceLanguages.Has(path.Ext(p)) || strings.HasPrefix(t.Text(p), "#!"):
		return proof.RoleSource
	case !u.consulted && !r.checks && (readsOnlyWhatItNames(ch.Trace) || servesTheRepository(p)):
		return proof.RoleSource // No check can read it, so there is nothing to find out.
	}
	return proof.RoleUnknown
}

// newDataRole leaves a new file as source, unless conventions make it the tests' material.
func (ch *change) newDataRole(p string, u use) proof.Role {
	t := ch.Candidate
	paired := isCase(t, p) && hasProductCode(ch, t, p) || slash.InFolder(p, ecosystem.HelperWords)
	if u.examined || !paired && !ecosystem.NamedLikeHelper(slash.Stem(p)) {
		return proof.RoleSource
	}
	r := ch.readersOf(t, p)
	// Where the checks run nothing to set beside it, a file such as expected.json is itself the work.
	runs := func(q string) bool { return known.Of(q).Roles.Modules == nil || len(t.Imports(q)) > 0 }
	now := useOf(ch.CandidateTrace(), p)
	if !r.source && (paired || now.compared || now.consulted && len(ch.Trace.Exercised) > 0 || slices.ContainsFunc(r.programs, runs)) {
		return proof.RoleSupport
	}
	return proof.RoleSource
}

// dataModuleRole decides code that only holds data, and that only the checks import.
// With no other code to be held to it, it is what they check.
func (ch *change) dataModuleRole(p string) proof.Role {
	if ch.Base.Has(p) && hasProductCode(ch, ch.Base, p) && !ch.readersOf(ch.Base, p).source {
		return proof.RoleUnknown
	}
	return proof.RoleSource
}

// consulted reports whether the checks name an unknown file, and have code to hold to it.
func (ch *change) consulted(p string) bool {
	return known.IsCode(p) || (useOf(ch.Trace, p).consulted || ch.readersOf(ch.Base, p).checks) && hasProductCode(ch, ch.Base, p)
}

// interfaceLanguages are product code that no ecosystem claims.
const interfaceLanguages = match.Words(".proto .thrift .graphql .gql .prisma")

func isPageOrAsset(p string) bool {
	const more = match.Words(".tmpl .tpl .mustache .mp3 .ogg .wav")
	ext := strings.ToLower(path.Ext(p))
	return ecosystem.PageExtensions.Has(ext) || more.Has(ext) || slash.InFolder(p, "public static assets")
}

// declaresDependencies knows the files that must stay with the code which was written against them.
func declaresDependencies(p string) bool {
	return known.IsManifest(p) || known.ToolsLeave(p) || known.Layout().Workspaces.Has(path.Base(p)) || p == proof.PolicyFile ||
		known.Any(func(d *ecosystem.Descriptor) bool { return d.Packages.Requirements.Matches(path.Base(p)) })
}

// servesTheRepository knows the settings of git, of its hosts and of editors.
func servesTheRepository(p string) bool {
	const names = match.Words(".gitignore .gitattributes .gitmodules .mailmap .github .gitlab-ci.yml .circleci .vscode .idea")
	return names.Has(path.Base(p)) || slash.InFolder(p, names)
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
	t, u := ch.Deciding(p), useOf(ch.Trace, p)
	r := ch.readersOf(t, p)
	switch {
	case ch.doctested(p) || r.doctest && match.ContainsAny(t.Text(p), ">>>", "```"):
		return proof.RoleTest
	case r.source:
		return proof.RoleSource
	case t == ch.Base && !isManual(p) && (u.compared || len(r.programs) > 0) && hasProductCode(ch, t, p), t == ch.Base && ch.isExpectedOutput(p):
		return proof.RoleUnknown // It may be what the code is expected to write.
	case r.checks || ch.Trace.Names(p) || ch.lintsProse(p):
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
