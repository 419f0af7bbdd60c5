package tree

import (
	"context"
	"encoding/binary"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// checkout is one repository's share of a commit's tree.
type checkout struct {
	*repo
	dir    string // where it lies under the root; "" or ends in a slash
	commit string
	config settings
	// leftOut picks what a sparse checkout lacks. It is nil if there is none.
	leftOut func(path string) bool

	ignores    map[string]string // the text of each .gitignore, by its folder
	submodules []object
	// Its files are the stored tree id if it was recalled, and otherwise blobs.
	id    ID
	blobs []object
}

func (c *checkout) folder() string { return onDisk(c.top, c.prefix) }

// inRepo turns a path under the root into git's name for it.
func (c *checkout) inRepo(path string) string { return c.prefix + path[len(c.dir):] }

// list asks git for the blobs and the submodules.
func (c *checkout) list(ctx context.Context) error {
	objects, err := listCommit(ctx, c.top, c.commit, c.prefix)
	c.blobs = objects[:0]
	for _, o := range objects {
		name, ok := strings.CutPrefix(o.path, c.prefix)
		if !ok || checkPath(name) != nil || c.leftOut != nil && c.leftOut(o.path) {
			continue
		}
		if o.path = c.dir + name; o.submodule {
			c.submodules = append(c.submodules, o)
		} else {
			c.blobs = append(c.blobs, o)
		}
	}
	return err
}

func (c *checkout) readIgnores(ctx context.Context, s *Store) error {
	var files []object
	for _, o := range c.blobs {
		if path.Base(o.path) == ".gitignore" && o.mode != Link {
			files = append(files, o)
		}
	}
	stored := map[string]Entry{}
	if err := s.write(ctx, func(b *batch) error { return b.catFiles(ctx, c.folder(), files, stored) }); err != nil {
		return err
	}
	c.ignores = map[string]string{}
	for _, o := range files {
		text, err := s.Get(stored[o.id].Sum)
		if err != nil {
			return err
		}
		c.ignores[strings.TrimSuffix(o.path, ".gitignore")] = string(text)
	}
	return nil
}

func (c *checkout) tracking(s *Store) tracking {
	t := tracking{list: sync.OnceValues(func() ([]indexEntry, error) {
		var index []indexEntry
		if c.id != (ID{}) {
			recalled, err := s.Load(c.id)
			if err != nil {
				return nil, err
			}
			for _, path := range recalled.sharedPaths() {
				index = append(index, indexEntry{path: path})
			}
		}
		for _, o := range slices.Concat(c.blobs, c.submodules) {
			index = append(index, indexEntry{path: o.path, submodule: o.submodule})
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
func (c *checkout) files(ctx context.Context, s *Store, present *Tree, x *objectIndex) (t *Tree, err error) {
	if c.id != (ID{}) {
		return s.LoadBeside(c.id, present)
	}
	err = s.write(ctx, func(b *batch) error {
		entries, err := b.importBlobs(ctx, c.folder(), c.blobs, x)
		if err != nil {
			return err
		}
		t = new(Tree).With(entries, nil)
		return b.putTree(t)
	})
	// Without its ignore files, a record would say that it has none.
	if err == nil && c.leftOut == nil && c.ignores != nil {
		c.remember(s, t.ID())
	}
	return t, err
}

// commitCache describes the commit last read in a folder, so that reading it
// again asks git nothing.
const commitCache = "commit"

func (c *checkout) cacheKey() string { return c.prefix + "\x00" + c.dir }

func (c *checkout) remember(s *Store, id ID) {
	record := binary.AppendUvarint(append(appendString(nil, c.commit), id[:]...), uint64(len(c.ignores)))
	for dir, text := range c.ignores {
		record = appendString(appendString(record, dir), text)
	}
	for _, o := range c.submodules {
		record = appendString(appendString(record, o.path), o.id)
	}
	s.writeCache(commitCache, c.folder(), c.cacheKey(), record)
}

// recall fills in c if its commit was the last read there. The tree may have
// been collected since.
func (c *checkout) recall(s *Store) bool {
	d := decoder{rest: s.readCache(commitCache, c.folder(), c.cacheKey())}
	if c.leftOut != nil || d.string() != c.commit {
		return false
	}
	c.id, c.ignores = ID(d.sum()), map[string]string{}
	for n := d.uvarint(); n > 0 && d.more(); n-- {
		dir := d.string()
		c.ignores[dir] = d.string()
	}
	for d.more() {
		c.submodules = append(c.submodules, object{path: d.string(), id: d.string(), submodule: true})
	}
	return true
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
