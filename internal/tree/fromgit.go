package tree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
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
func (s *Store) FromGit(ctx context.Context, root, ref string, o Options) (Comparison, error) {
	root, err := realRoot(root)
	if err != nil {
		return Comparison{}, err
	}
	c, err := (&importer{store: s, root: root, recall: true}).compare(ctx, ref, o)
	if errors.Is(err, ErrMissing) || errors.Is(err, ErrCorrupt) {
		return (&importer{store: s, root: root}).compare(ctx, ref, o)
	}
	return c, err
}

func (im *importer) compare(ctx context.Context, ref string, o Options) (c Comparison, err error) {
	im.past = history{ignores: map[string]string{}, above: map[string]string{}, repos: map[string]bool{}, settings: map[string]scopedSettings{}}
	var l *lister
	if err := both(
		func() (err error) { l, err = im.store.lister(ctx, im.root); return err },
		func() error { return im.record(ctx, ref) },
	); err != nil {
		return c, err
	}
	if c.Rules, err = freeze(ctx, l, o, &im.past); err != nil {
		return c, err
	}
	if c.Present, err = im.store.snapshot(ctx, l, c.Rules, false); err != nil {
		return c, err
	}
	if c.Base, err = im.fit(ctx, c.Present, c.Rules); err == nil && c.Base != c.Present {
		err = im.store.SaveBeside(c.Base, c.Present)
	}
	return c, err
}

type importer struct {
	store    *Store
	root     string
	recall   bool // a commit that was imported before is taken to be stored still
	past     history
	checkout []*checkout
}

// checkout is one repository's share of the tree.
type checkout struct {
	*repo
	dir    string // where it lies under the root; "" or ends in a slash
	commit string
	config settings
	imported
}

func (c *checkout) folder() string { return onDisk(c.top, c.prefix) }

// inRepo turns a path under the root into git's name for it.
func (c *checkout) inRepo(path string) string { return c.prefix + path[len(c.dir):] }

// record stores the commit as git has it, and learns its ignore files.
func (im *importer) record(ctx context.Context, ref string) error {
	commit, err := Resolve(ctx, im.root, ref)
	if err != nil {
		return err
	}
	top := findRepo(im.root)
	if err = im.store.write(ctx, func(b *batch) error { return im.read(ctx, b, &checkout{repo: top, commit: commit}) }); err == nil {
		err = cmp.Or(im.readIgnores(), im.readIgnoresAbove(ctx, top, commit))
	}
	if err != nil {
		return fmt.Errorf("cannot read the commit %q: %w", ref, err)
	}
	return nil
}

func (im *importer) readIgnores() error {
	for _, c := range im.checkout {
		for dir, sum := range c.ignores {
			text, err := im.store.Get(sum)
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
	if !im.recall || leftOut != nil || !b.recallCommit(c) {
		if _, err := b.importCommit(ctx, c, leftOut); err != nil {
			return err
		}
	}
	im.past.tracked = append(im.past.tracked, im.tracking(c))
	for _, o := range c.submodules {
		if err := im.readSubmodule(ctx, b, o); err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) tracking(c *checkout) tracking {
	return tracking{version: fmt.Sprint(c.id, c.submodules), list: sync.OnceValues(func() ([]indexEntry, error) {
		t, err := im.store.Load(c.id)
		if err != nil {
			return nil, err
		}
		index := make([]indexEntry, 0, t.Len()+len(c.submodules))
		for _, e := range t.entries {
			index = append(index, indexEntry{path: e.Path})
		}
		for _, o := range c.submodules {
			index = append(index, indexEntry{path: o.path, submodule: true})
		}
		return index, nil
	})}
}

func (im *importer) readSubmodule(ctx context.Context, b *batch, o object) error {
	dir := o.path + "/"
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

// fit returns present itself if nothing differs.
func (im *importer) fit(ctx context.Context, present *Tree, rules *Rules) (*Tree, error) {
	var recorded *Tree
	var put []Entry
	for _, c := range im.checkout {
		files, err := im.store.LoadBeside(c.id, present)
		if err != nil {
			return nil, err
		}
		converted, err := im.store.converted(ctx, c, Diff(files, present))
		if err != nil {
			return nil, err
		}
		if put = append(put, converted...); recorded == nil {
			recorded = files
		} else {
			recorded = recorded.With(files.entries, nil)
		}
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
