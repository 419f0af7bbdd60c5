package tree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/git"
	"loopproof/internal/sys/disk"
)

// A Comparison is a commit's tree beside the working copy's. Both are stored.
type Comparison struct {
	Base, Present *Tree
	Rules         *Rules
	// Unfair says why a file of the base is not as git would check it out, or is "".
	Unfair string
}

// FromGit stores the tree of the commit ref, limited to root, and root's own
// under that commit's rules. It fails as git.Resolve does.
//
// The rules hold the .gitignore files as they are in ref and the user's global
// excludes. Nothing that a change could have edited has a say: neither later
// ignore files, nor info/exclude, nor the repository's own core.excludesFile.
// A .env file is the exception: one that is ignored now stays so. Files tracked
// in ref or now always count.
//
// The base is fitted to the working copy, so that only real edits differ. It
// takes a working file as it is where git's end-of-line, ident or LFS
// conversion explains the whole difference, and lacks what a sparse checkout
// leaves out. Its other changed files are as git would check them out.
// Submodules are at their recorded commits, or as present where that commit is
// not at hand.
func (s *Store) FromGit(ctx context.Context, root, ref string, o Options) (Comparison, error) {
	return s.fromGit(ctx, root, ref, o, false)
}

// CommitTree stores the tree of the commit ref, fitted as FromGit fits its base. It is
// for any commit that is not being judged against: whatever that commit's rules
// were, it stores no file that the working copy ignores now.
func (s *Store) CommitTree(ctx context.Context, root, ref string) (*Tree, error) {
	c, err := s.fromGit(ctx, root, ref, Options{}, true)
	return c.Base, err
}

func (s *Store) fromGit(ctx context.Context, root, ref string, o Options, onlyTracked bool) (Comparison, error) {
	root, err := disk.RealDir(root)
	if err != nil {
		return Comparison{}, err
	}
	c, err := (&importer{store: s, root: root, useCache: true}).compare(ctx, ref, o, onlyTracked)
	if errors.Is(err, blob.ErrMissing) || errors.Is(err, blob.ErrCorrupt) {
		return (&importer{store: s, root: root}).compare(ctx, ref, o, onlyTracked)
	}
	return c, err
}

func (im *importer) compare(ctx context.Context, ref string, o Options, onlyTracked bool) (c Comparison, err error) {
	im.filters = o.RunFilters
	im.past = commitState{ignores: map[string]string{}, above: map[string]string{}, repos: map[string]bool{}, settings: map[string]git.ScopedSettings{}}
	im.past.onlyTracked = onlyTracked
	var l *lister
	if err := both(
		func() (err error) { l, err = im.store.lister(ctx, im.root); return err },
		func() error { return im.readCommit(ctx, ref) },
	); err != nil {
		return c, err
	}
	if c.Rules, err = freeze(ctx, l, o, &im.past); err != nil {
		return c, err
	}
	if im.objects = newObjectIndex(im.repos[0].commit); im.repos[0].blobs != nil {
		l.objects = im.objects
	}
	if c.Present, err = im.store.snapshot(ctx, l, c.Rules, false); err != nil {
		return c, err
	}
	if c.Base, err = im.fit(ctx, c.Present, c.Rules); err == nil && c.Base != c.Present {
		err = im.store.SaveBeside(c.Base, c.Present)
	}
	c.Unfair = im.unfair
	return c, err
}

type importer struct {
	store    *Store
	root     string
	useCache bool // a commit that was imported before is taken to be stored still
	past     commitState
	repos    []*repoAtCommit
	objects  *objectIndex
	filters  bool   // git may start the repository's filters
	unfair   string // the first reason for Comparison.Unfair
}

// readCommit learns what the commit tracks, and its ignore files.
func (im *importer) readCommit(ctx context.Context, ref string) error {
	commit, err := git.Resolve(ctx, im.root, ref)
	if err != nil {
		return err
	}
	top := git.Find(im.root)
	if err = im.read(ctx, &repoAtCommit{Repo: top, commit: commit}); err == nil {
		err = im.readIgnoresAbove(ctx, top, commit)
	}
	if err != nil {
		return fmt.Errorf("cannot read the commit %q: %w", ref, err)
	}
	return nil
}

// readIgnoresAbove reads the commit's .gitignore files in the folders above the root.
func (im *importer) readIgnoresAbove(ctx context.Context, top *git.Repo, commit string) error {
	for at := 0; at < len(top.Prefix); at += strings.IndexByte(top.Prefix[at:], '/') + 1 {
		dir := top.Prefix[:at]
		objects, err := top.List(ctx, commit, dir+".gitignore")
		if err != nil {
			return err
		}
		objects = slices.DeleteFunc(objects, func(o git.Object) bool { return o.Path != dir+".gitignore" || o.Mode == git.Link })
		if err := top.ReadBlobs(ctx, objects, func(_ git.Object, content io.Reader) error {
			text, err := io.ReadAll(content)
			// Stored rules hold this text without its final newline, and are compared by digest.
			im.past.above[dir] = strings.TrimSuffix(string(text), "\n")
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) read(ctx context.Context, c *repoAtCommit) error {
	im.repos = append(im.repos, c)
	config, err := c.ScopedSettings(ctx)
	if err != nil {
		return err
	}
	c.config, im.past.settings[c.Top] = config.All, config
	if c.leftOut, err = c.sparse(); err != nil {
		return err
	}
	if !im.useCache || !c.loadFromCache(im.store) {
		if err := cmp.Or(c.list(ctx), c.readIgnores(ctx)); err != nil {
			return err
		}
	}
	maps.Copy(im.past.ignores, c.ignores)
	im.past.tracked = append(im.past.tracked, c.tracked(im.store))
	for _, o := range c.submodules {
		if err := im.readSubmodule(ctx, o); err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) readSubmodule(ctx context.Context, o git.Object) error {
	dir := o.Path + "/"
	im.past.repos[dir] = false
	sub := git.Open(disk.Under(im.root, dir))
	if sub == nil {
		return nil
	}
	if found, err := sub.HasCommit(ctx, o.ID); !found {
		im.unfair = cmp.Or(im.unfair, fmt.Sprintf("the submodule %s lacks its commit %.12s", o.Path, o.ID))
		return err
	}
	im.past.repos[dir] = true
	return im.read(ctx, &repoAtCommit{Repo: sub, dir: dir, commit: o.ID})
}

// fit builds the base from the commit's files, adjusted to the working copy as
// FromGit describes. It returns present itself if nothing differs.
func (im *importer) fit(ctx context.Context, present *Tree, rules *Rules) (*Tree, error) {
	var recorded *Tree
	var put []Entry
	for _, c := range im.repos {
		files, err := c.files(ctx, im.store, present, im.objects)
		if err != nil {
			return nil, fmt.Errorf("cannot read the commit %.12s: %w", c.commit, err)
		}
		changes := Diff(files, present)
		files = respelled(files, present, c.config)
		converted, err := im.store.converted(ctx, c, slices.Clone(changes))
		if err != nil {
			return nil, err
		}
		checkedOut, err := im.checkedOut(ctx, c, files, stillDiffering(changes, converted, rules))
		if err != nil {
			return nil, err
		}
		if put = slices.Concat(put, converted, checkedOut); recorded == nil {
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

// stillDiffering gives the changes with the fitted entries for their old sides,
// and without those whose content is then the same, or that the rules leave out.
func stillDiffering(changes []Change, fitted []Entry, rules *Rules) []Change {
	byPath := map[string]*Entry{}
	for i := range fitted {
		byPath[fitted[i].Path] = &fitted[i]
	}
	var left []Change
	for _, c := range changes {
		if c.Old = cmp.Or(byPath[c.Path], c.Old); c.Old == nil {
			continue
		}
		if c.New == nil && !rules.Ignored(c.Path) || c.New != nil && c.Old.Sum != c.New.Sum {
			left = append(left, c)
		}
	}
	return left
}
