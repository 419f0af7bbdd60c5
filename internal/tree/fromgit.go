package tree

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// A Comparison is a commit's tree beside the working copy's. Both are stored.
type Comparison struct {
	Base, Present *Tree
	Rules         *Rules
}

// FromGit stores the tree of the commit ref, limited to root, and root's own
// under that commit's rules. It fails as Resolve does.
//
// The rules hold the .gitignore files as they are in ref and the user's global
// excludes. Nothing that a change could have edited has a say: neither later
// ignore files, nor info/exclude, nor the repository's own core.excludesFile.
// Files tracked in ref or now always count.
//
// The base is fitted to the working copy, so that only real edits differ. It
// takes a working file as it is where git's end-of-line, ident or LFS
// conversion explains the whole difference, and lacks what a sparse checkout
// leaves out. Submodules are at their recorded commits, or as present where
// that commit is not at hand.
func (s *Store) FromGit(ctx context.Context, root, ref string, o Options) (c Comparison, err error) {
	if root, err = realRoot(root); err != nil {
		return c, err
	}
	im := &importer{store: s, root: root, past: history{
		ignores: map[string]string{}, above: map[string]string{}, repos: map[string]bool{}, settings: map[string]scopedSettings{},
	}}
	var l *lister
	var recorded *Tree
	if err := both(
		func() (err error) { l, err = s.lister(root); return err },
		func() (err error) { recorded, err = im.record(ctx, ref); return err },
	); err != nil {
		return c, err
	}
	if c.Rules, err = freeze(ctx, l, o, &im.past); err != nil {
		return c, err
	}
	if c.Present, err = s.snapshot(ctx, l, c.Rules, false); err != nil {
		return c, err
	}
	if c.Base, err = im.fit(ctx, recorded, c.Present, c.Rules); err == nil && c.Base != recorded {
		err = s.Save(c.Base)
	}
	return c, err
}

type importer struct {
	store    *Store
	root     string
	past     history
	checkout []*checkout
}

// checkout is one repository's share of the tree.
type checkout struct {
	*repo
	dir    string // where it lies under the root; "" or ends in a slash
	commit string
	config settings
	files  *Tree
}

// inRepo turns a path under the root into git's name for it.
func (c *checkout) inRepo(path string) string { return c.prefix + path[len(c.dir):] }

// record stores the commit as git has it, and learns its ignore files.
func (im *importer) record(ctx context.Context, ref string) (*Tree, error) {
	commit, err := Resolve(ctx, im.root, ref)
	if err != nil {
		return nil, err
	}
	top := findRepo(im.root)
	var recorded *Tree
	err = im.store.write(ctx, func(b *batch) error {
		if err := im.read(ctx, b, &checkout{repo: top, commit: commit}); err != nil {
			return err
		}
		recorded = im.checkout[0].files
		for _, sub := range im.checkout[1:] {
			recorded = recorded.With(sub.files.entries, nil)
		}
		if recorded == im.checkout[0].files {
			return nil
		}
		return b.putTree(recorded)
	})
	if err == nil {
		err = cmp.Or(im.readIgnores(recorded), im.readIgnoresAbove(ctx, top, commit))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the commit %q: %w", ref, err)
	}
	return recorded, nil
}

func (im *importer) readIgnores(recorded *Tree) error {
	im.past.tracked = slices.Grow(im.past.tracked, recorded.Len())
	for i := range recorded.entries {
		e := &recorded.entries[i]
		im.past.tracked = append(im.past.tracked, indexEntry{path: e.Path})
		if dir, named := strings.CutSuffix(e.Path, ".gitignore"); named && e.Mode != Link && (dir == "" || strings.HasSuffix(dir, "/")) {
			text, err := im.store.Get(e.Sum)
			if err != nil {
				return err
			}
			im.past.ignores[dir] = string(text)
		}
	}
	return nil
}

func (im *importer) readIgnoresAbove(ctx context.Context, top *repo, commit string) error {
	for at := 0; at < len(top.prefix); at += strings.IndexByte(top.prefix[at:], '/') + 1 {
		dir := top.prefix[:at]
		objects, err := listCommit(ctx, top.top, commit, dir+".gitignore")
		if err == nil && len(objects) == 1 && objects[0].path == dir+".gitignore" && objects[0].mode != Link {
			im.past.above[dir], err = git(ctx, top.top, "cat-file", "blob", objects[0].id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) read(ctx context.Context, b *batch, c *checkout) error {
	im.checkout = append(im.checkout, c)
	config, err := readScopedSettings(ctx, c.top)
	if err != nil {
		return err
	}
	c.config, im.past.settings[c.top] = config.all, config
	leftOut, err := c.sparse()
	if err != nil {
		return err
	}
	var submodules []object
	if c.files, submodules, err = b.importCommit(ctx, c, leftOut); err != nil {
		return err
	}
	for _, o := range submodules {
		if err := im.readSubmodule(ctx, b, o); err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) readSubmodule(ctx context.Context, b *batch, o object) error {
	dir := o.path + "/"
	im.past.tracked = append(im.past.tracked, indexEntry{path: o.path, submodule: true})
	im.past.repos[dir] = false
	sub := openRepo(onDisk(im.root, dir))
	if sub == nil {
		return nil
	}
	if commit, err := peel(ctx, sub.top, o.id); commit == "" {
		return err
	}
	im.past.repos[dir] = true
	return im.read(ctx, b, &checkout{repo: sub, dir: dir, commit: o.id})
}

// sparse returns a test of whether a sparse checkout explains a file's absence,
// or nil if there is none. The skip-worktree flag alone explains nothing: anyone
// can set it to hide a deletion.
func (c *checkout) sparse() (leftOut func(path string) bool, err error) {
	text, err := readText(filepath.Join(c.gitDir, "info", "sparse-checkout"))
	if err != nil || text == "" || !c.config.on("core.sparsecheckout") {
		return nil, err
	}
	index, err := c.index()
	skipped := map[string]bool{}
	for _, e := range index {
		if e.skipped {
			skipped[c.prefix+strings.TrimSuffix(e.path, "/")] = true
		}
	}
	patterns := compileIgnore("", "", text, c.config.on("core.ignorecase"))
	return func(file string) bool {
		flagged, wanted := false, (*pattern)(nil)
		for at := file; at != ""; at = parent(at) {
			if flagged = flagged || skipped[at]; wanted == nil {
				wanted = patterns.match(at, at != file)
			}
		}
		if !flagged || wanted != nil && !wanted.negated {
			return false
		}
		_, err := lstat(onDisk(c.top, file))
		return gone(err)
	}, err
}

// fit returns recorded itself if that needs no fitting.
func (im *importer) fit(ctx context.Context, recorded, present *Tree, rules *Rules) (*Tree, error) {
	if recorded.ID() == present.ID() {
		return recorded, nil
	}
	var put []Entry
	for _, c := range im.checkout {
		converted, err := im.store.converted(ctx, c, present)
		if err != nil {
			return nil, err
		}
		put = append(put, converted...)
	}
	for dir, atCommit := range im.past.repos {
		if !atCommit {
			put = append(put, present.below(dir)...)
		}
	}
	// What is present counts, so only what is absent can be left out by the rules.
	var uncounted []string
	at := cursor{rules: rules}
	for _, c := range Diff(recorded, present) {
		if c.New == nil && rules.fileClass(at.seek(c.Path), c.Path) != counted {
			uncounted = append(uncounted, c.Path)
		}
	}
	return recorded.With(put, uncounted), nil
}
