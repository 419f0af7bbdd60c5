package tree

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// FromGit stores the tree of the commit ref, limited to root, and returns it
// with the rules for scanning root against it. It fails as Resolve does.
//
// The rules hold the .gitignore files as they are in ref and the user's global
// excludes. Nothing that a change could have edited has a say: neither later
// ignore files, nor info/exclude, nor the repository's own core.excludesFile.
// Files tracked in ref or now always count.
//
// The tree is fitted to the working copy, so that only real edits differ. It
// takes a working file as it is where git's end-of-line, ident or LFS
// conversion explains the whole difference, and lacks what a sparse checkout
// leaves out. Submodules are at their recorded commits, or as present where
// that commit is not at hand.
func (s *Store) FromGit(ctx context.Context, root, ref string, o Options) (*Tree, *Rules, error) {
	root, err := realRoot(root)
	if err != nil {
		return nil, nil, err
	}
	commit, err := Resolve(ctx, root, ref)
	if err != nil {
		return nil, nil, err
	}
	im := &importer{store: s, root: root, past: history{ignores: map[string]string{}, above: map[string]string{}, repos: map[string]bool{}}}
	recorded, err := im.record(ctx, findRepo(root), commit)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the commit %q: %w", ref, err)
	}
	rules, err := freeze(ctx, s.lister(root), o, &im.past)
	if err != nil {
		return nil, nil, err
	}
	present, err := s.Snapshot(ctx, root, rules)
	if err != nil {
		return nil, nil, err
	}
	base, err := im.fit(ctx, recorded, present, rules)
	if err == nil {
		err = s.Save(base)
	}
	if err != nil {
		return nil, nil, err
	}
	return base, rules, nil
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
	dir     string // where it lies under the root; "" or ends in a slash
	commit  string
	config  settings
	entries []Entry
}

// inRepo turns a path under the root into git's name for it.
func (c *checkout) inRepo(path string) string { return c.prefix + path[len(c.dir):] }

// record stores the commit as git has it, and learns its ignore files.
func (im *importer) record(ctx context.Context, top *repo, commit string) (*Tree, error) {
	var recorded *Tree
	if err := im.store.write(ctx, func(b *batch) error {
		if err := im.read(ctx, b, &checkout{repo: top, commit: commit}); err != nil {
			return err
		}
		var entries []Entry
		for _, c := range im.checkout {
			entries = append(entries, c.entries...)
		}
		recorded = (&Tree{}).With(entries, nil)
		return b.putTree(recorded)
	}); err != nil {
		return nil, err
	}
	for _, e := range recorded.entries {
		im.past.tracked = append(im.past.tracked, indexEntry{path: e.Path})
		if dir, name := path.Split(e.Path); name == ".gitignore" && e.Mode != Link {
			text, err := im.store.Get(e.Sum)
			if err != nil {
				return nil, err
			}
			im.past.ignores[dir] = string(text)
		}
	}
	return recorded, im.readIgnoresAbove(ctx, top, commit)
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

func (im *importer) read(ctx context.Context, b *batch, c *checkout) (err error) {
	im.checkout = append(im.checkout, c)
	if c.config, err = readSettings(ctx, c.top); err != nil {
		return err
	}
	objects, err := listCommit(ctx, c.top, c.commit, c.prefix)
	if err != nil {
		return err
	}
	leftOut, err := c.sparse()
	if err != nil {
		return err
	}
	var blobs []object
	for _, o := range objects {
		name, ok := strings.CutPrefix(o.path, c.prefix)
		if !ok || checkPath(name) != nil || leftOut(o.path) {
			continue
		}
		if o.path = c.dir + name; !o.submodule {
			blobs = append(blobs, o)
		} else if err := im.readSubmodule(ctx, b, o); err != nil {
			return err
		}
	}
	c.entries, err = b.importBlobs(ctx, onDisk(im.root, c.dir), blobs)
	return err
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

// sparse returns a test of whether a sparse checkout explains a file's absence.
// The skip-worktree flag alone does not: anyone can set it to hide a deletion.
func (c *checkout) sparse() (leftOut func(path string) bool, err error) {
	text, err := readText(filepath.Join(c.gitDir, "info", "sparse-checkout"))
	if err != nil || text == "" || !c.config.on("core.sparsecheckout") {
		return func(string) bool { return false }, err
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
				wanted = patterns.match(at, path.Base(at), at != file)
			}
		}
		if !flagged || wanted != nil && !wanted.negated {
			return false
		}
		_, err := lstat(onDisk(c.top, file))
		return gone(err)
	}, err
}

func (im *importer) fit(ctx context.Context, recorded, present *Tree, rules *Rules) (*Tree, error) {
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
	at := cursor{rules: rules}
	return &Tree{entries: slices.DeleteFunc(recorded.With(put, nil).entries, func(e Entry) bool {
		return rules.fileClass(at.seek(e.Path), e.Path) != counted
	})}, nil
}
