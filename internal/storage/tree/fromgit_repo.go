package tree

import (
	"context"
	"encoding/binary"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/git"
	"loopproof/internal/sys/codec"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/slash"
)

// A repoAtCommit is the part of a commit's tree that one repository holds: the
// project's own, or a submodule.
type repoAtCommit struct {
	*git.Repo
	dir    string // where it lies under the root; "" or ends in a slash
	commit string
	config git.Settings
	// leftOut picks what a sparse checkout lacks. It is nil if there is none.
	leftOut func(path string) bool

	ignores    map[string]string // the text of each .gitignore, by its folder
	submodules []git.Object
	// Its files are the stored tree id if it came from the cache, and otherwise blobs.
	id    ID
	blobs []git.Object
}

func (c *repoAtCommit) folder() string { return disk.Under(c.Top, c.Prefix) }

// inRepo turns a path under the root into git's name for it.
func (c *repoAtCommit) inRepo(path string) string { return c.Prefix + path[len(c.dir):] }

// list asks git for the blobs and the submodules.
func (c *repoAtCommit) list(ctx context.Context) error {
	objects, err := c.List(ctx, c.commit, c.Prefix)
	c.blobs = objects[:0]
	for _, o := range objects {
		name, ok := strings.CutPrefix(o.Path, c.Prefix)
		if !ok || checkPath(name) != nil || c.leftOut != nil && c.leftOut(o.Path) {
			continue
		}
		if o.Path = c.dir + name; o.Mode == git.Submodule {
			c.submodules = append(c.submodules, o)
		} else {
			c.blobs = append(c.blobs, o)
		}
	}
	return err
}

func (c *repoAtCommit) readIgnores(ctx context.Context) error {
	var files []git.Object
	for _, o := range c.blobs {
		if path.Base(o.Path) == ".gitignore" && o.Mode != git.Link {
			files = append(files, o)
		}
	}
	c.ignores = map[string]string{}
	return c.ReadBlobs(ctx, files, func(o git.Object, content io.Reader) error {
		text, err := io.ReadAll(content)
		c.ignores[strings.TrimSuffix(o.Path, ".gitignore")] = string(text)
		return err
	})
}

func (c *repoAtCommit) tracked(s *Store) trackedList {
	t := trackedList{list: sync.OnceValues(func() ([]git.IndexEntry, error) {
		var index []git.IndexEntry
		if c.id != (ID{}) {
			recalled, err := s.Load(c.id)
			if err != nil {
				return nil, err
			}
			for _, path := range recalled.sharedPaths() {
				index = append(index, git.IndexEntry{Path: path})
			}
		}
		for _, o := range slices.Concat(c.blobs, c.submodules) {
			index = append(index, git.IndexEntry{Path: o.Path, Submodule: o.Mode == git.Submodule})
		}
		return index, nil
	})}
	if c.leftOut == nil {
		t.version = c.commit + c.cacheKey()
	}
	return t
}

// files gives the checkout's tree, stored. What it has in common with present,
// which is stored too, costs little.
func (c *repoAtCommit) files(ctx context.Context, s *Store, present *Tree, x *objectIndex) (t *Tree, err error) {
	if c.id != (ID{}) {
		return s.LoadBeside(c.id, present)
	}
	err = s.Write(ctx, func(b *blob.Batch) error {
		entries, err := s.importBlobs(ctx, b, c, x)
		if err != nil {
			return err
		}
		t = new(Tree).With(entries, nil)
		return putTree(b, t)
	})
	// Without its ignore files, a record would say that it has none.
	if err == nil && c.leftOut == nil && c.ignores != nil {
		c.saveToCache(s, t.ID())
	}
	return t, err
}

// commitCache describes the commit last read in a folder, so that reading it
// again asks git nothing.
const commitCache = "commit"

func (c *repoAtCommit) cacheKey() string { return c.Prefix + "\x00" + c.dir }

func (c *repoAtCommit) saveToCache(s *Store, id ID) {
	record := binary.AppendUvarint(append(codec.AppendString(nil, c.commit), id[:]...), uint64(len(c.ignores)))
	for dir, text := range c.ignores {
		record = codec.AppendString(codec.AppendString(record, dir), text)
	}
	for _, o := range c.submodules {
		record = codec.AppendString(codec.AppendString(record, o.Path), o.ID)
	}
	s.writeCache(commitCache, c.folder(), c.cacheKey(), record)
}

// loadFromCache fills in c if its commit was the last read there. The tree may have
// been collected since.
func (c *repoAtCommit) loadFromCache(s *Store) bool {
	d := codec.Decoder{Rest: s.readCache(commitCache, c.folder(), c.cacheKey())}
	if c.leftOut != nil || d.Text() != c.commit {
		return false
	}
	c.id, c.ignores = ID(decodeSum(&d)), map[string]string{}
	for n := d.Uvarint(); n > 0 && d.More(); n-- {
		dir := d.Text()
		c.ignores[dir] = d.Text()
	}
	for d.More() {
		c.submodules = append(c.submodules, git.Object{Path: d.Text(), ID: d.Text(), Mode: git.Submodule})
	}
	return true
}

// sparse returns a test of whether a sparse checkout explains a file's absence,
// or nil if there is none. The skip-worktree flag alone explains nothing: anyone
// can set it to hide a deletion.
func (c *repoAtCommit) sparse() (leftOut func(path string) bool, err error) {
	text, err := c.SparsePatterns(c.config)
	if err != nil || text == "" {
		return nil, err
	}
	index, err := c.Index()
	skipped := map[string]bool{}
	for _, e := range index {
		if e.Skipped {
			skipped[c.Prefix+strings.TrimSuffix(e.Path, "/")] = true
		}
	}
	patterns := compileIgnore("", "", text, c.config.On("core.ignorecase"))
	return func(file string) bool {
		flagged, wanted := false, (*pattern)(nil)
		for at := file; at != ""; at = slash.Dir(at) {
			if flagged = flagged || skipped[at]; wanted == nil {
				wanted = patterns.match(at, at != file)
			}
		}
		if !flagged || wanted != nil && !wanted.negated {
			return false
		}
		_, err := lstat(disk.Under(c.Top, file))
		return disk.Gone(err)
	}, err
}
