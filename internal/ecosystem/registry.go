package ecosystem

import (
	"path"
	"slices"
	"strings"
	"sync"

	"loopproof/internal/storage/toolfiles"
	"loopproof/internal/sys/lex"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// A Registry answers for a list of ecosystems together. It does no work until
// it is asked something, and is safe for concurrent use.
type Registry struct {
	// Members are asked in order, and must not change.
	Members []*Descriptor

	once  sync.Once
	index index
}

// An index holds the members' lists that are consulted for every file, joined.
type index struct {
	languages         map[string]registered
	layout            Layout
	launchers         []shell.Launcher
	dependencyFolders match.Words
	serverFolders     []string
	assertion         *match.Pattern
	// suppression's group is the start of a comment that silences a tool.
	suppression *match.Pattern
}

type registered struct {
	*Language
	owner *Descriptor
}

func (r *Registry) joined() *index {
	r.once.Do(r.join)
	return &r.index
}

func (r *Registry) join() {
	x := &r.index
	x.languages = map[string]registered{}
	for _, d := range r.Members {
		for i := range d.Languages {
			for _, extension := range d.Languages[i].Extensions.List() {
				x.languages[extension] = registered{&d.Languages[i], d}
			}
		}
		x.launchers = append(x.launchers, d.Commands.Launchers...)
		x.serverFolders = append(x.serverFolders, d.Browser.ServerFolders.List()...)
		for _, product := range d.ToolFiles.Byproducts {
			if product.Kind == toolfiles.Dependencies && product.In == "" {
				x.dependencyFolders += " " + product.Names
			}
		}
	}
	settings := r.Pattern(func(d *Descriptor) *match.Pattern { return d.Layout.Settings })
	x.layout = Layout{
		Manifests:         r.Words(func(d *Descriptor) match.Words { return d.Layout.Manifests }),
		Workspaces:        r.Words(func(d *Descriptor) match.Words { return d.Layout.Workspaces }),
		Lockfiles:         r.Words(func(d *Descriptor) match.Words { return d.Layout.Lockfiles }),
		Leftovers:         r.Words(func(d *Descriptor) match.Words { return d.Layout.Leftovers }),
		Vendored:          vendorFolders + r.Words(func(d *Descriptor) match.Words { return d.Layout.Vendored }),
		TestFolders:       testFolders + r.Words(func(d *Descriptor) match.Words { return d.Layout.TestFolders }),
		SupportFolders:    supportFolders + r.Words(func(d *Descriptor) match.Words { return d.Layout.SupportFolders }),
		SupportExtensions: supportExtensions + r.Words(func(d *Descriptor) match.Words { return d.Layout.SupportExtensions }),
		SampleFolders:     sampleFolders + r.Words(func(d *Descriptor) match.Words { return d.Layout.SampleFolders }),
		SourceRoots:       r.Pattern(func(d *Descriptor) *match.Pattern { return d.Layout.SourceRoots }),
		TestSetup:         r.Words(func(d *Descriptor) match.Words { return d.Layout.TestSetup }),
		Settings:          match.Regexp(`^(?:` + settings.String() + `)$`),
		SettingsInFolders: r.Words(func(d *Descriptor) match.Words { return d.Layout.SettingsInFolders }),
		ManifestSettings:  r.Words(func(d *Descriptor) match.Words { return d.Layout.ManifestSettings }),
		TestLibraries:     r.Words(func(d *Descriptor) match.Words { return d.Layout.TestLibraries }),
		TestLibraryPaths:  r.Pattern(func(d *Descriptor) *match.Pattern { return d.Layout.TestLibraryPaths }),
	}
	x.layout.SampleFolders += " " + x.layout.Vendored
	x.assertion = match.Regexp(assertion + "|" + r.Pattern(func(d *Descriptor) *match.Pattern { return d.Roles.Asserts }).String())
	suppressions := r.Pattern(func(d *Descriptor) *match.Pattern { return d.Roles.Suppression })
	x.suppression = match.Regexp(`(?m)(?:^|//|/\*|#)[\s*/!]*(` + suppressions.String() + `)[^\r\n]*`)
}

// Layout is the members' layouts joined, with the names that all of them use.
func (r *Registry) Layout() *Layout { return &r.joined().layout }

// Words joins one list of every member. It begins with a space, so that it can be added to another.
func (r *Registry) Words(list func(*Descriptor) match.Words) match.Words {
	var all strings.Builder
	for _, d := range r.Members {
		if words := list(d); words != "" {
			all.WriteString(" " + string(words))
		}
	}
	return match.Words(all.String())
}

// Pattern matches what one pattern of any member matches. Each result is compiled
// anew, so keep it for as long as it is needed.
func (r *Registry) Pattern(pattern func(*Descriptor) *match.Pattern) *match.Pattern {
	var all []string
	for _, d := range r.Members {
		if p := pattern(d); p != nil {
			all = append(all, "(?:"+p.String()+")")
		}
	}
	if all == nil {
		return match.Regexp(`[^\s\S]`)
	}
	return match.Regexp(strings.Join(all, "|"))
}

// Any reports whether test holds for some member.
func (r *Registry) Any(test func(*Descriptor) bool) bool { return slices.ContainsFunc(r.Members, test) }

func (r *Registry) lookUp(p string) registered {
	return r.joined().languages[strings.ToLower(path.Ext(p))]
}

// IsCode reports whether the extension is that of a programming language.
func (r *Registry) IsCode(p string) bool { return r.lookUp(p).owner != nil }

// These stand for a file that is not code, so that callers need not test for nil.
var (
	noEcosystem Descriptor
	plainText   = Language{Syntax: &lex.Hashes, PathLines: Uncommented}
)

// Of is the ecosystem of a file of code. For any other file it is an empty Descriptor.
func (r *Registry) Of(p string) *Descriptor {
	if d := r.lookUp(p).owner; d != nil {
		return d
	}
	return &noEcosystem
}

// Language is that of a file of code. Any other file is text with # comments.
func (r *Registry) Language(p string) *Language {
	if language := r.lookUp(p).Language; language != nil {
		return language
	}
	return &plainText
}
