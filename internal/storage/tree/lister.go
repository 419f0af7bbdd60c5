package tree

import (
	"context"
	"slices"
	"sync"
	"syscall"
	"time"

	"loopproof/internal/sys/codec"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/redact"
)

const statCache = "stat"

// A lister lists the folders of one root, as they were when it was made, from
// its stat cache where a folder's stamp shows that no name in it has changed.
// The cache says nothing of rules, so all rules share it.
type lister struct {
	root    string
	store   *Store // nil for one that remembers nothing
	records map[string]*folderRecord
	// started is what a stamp must be older than, to be remembered.
	started time.Time
	// fresh holds the listings that had to be read from the disk, by folder.
	fresh sync.Map
	// objects, if set, is told git's id for each file that a scan reads.
	objects *objectIndex
}

// A folderRecord is what the cache knows of a folder.
type folderRecord struct {
	dir string
	// text holds the folder's stamp, zero unless settled; the pack that holds all
	// its remembered files, if one does; and its children.
	text string
	// stored is text as the cache has it, before the changed files were forgotten.
	stored string
	// listed is set if the folder still has that stamp.
	listed bool
}

// childBuffers have room for the children of most folders.
var childBuffers = sync.Pool{New: func() any { return new([256]child) }}

func uncachedLister(root string) (*lister, error) {
	root, err := disk.RealDir(root)
	return &lister{root: root, started: time.Now()}, err
}

// lister loads root's stat cache, and compares every stamp in it with the disk. That
// is most of what a scan costs.
func (s *Store) lister(ctx context.Context, root string) (*lister, error) {
	l, records, err := s.loadLister(root)
	if err != nil {
		return nil, err
	}
	stampOf := quickestLstat(l.root)
	return l, parallel(ctx, len(records), func(i int) error {
		l.revalidate(&records[i], stampOf)
		return nil
	})
}

// nameLister compares only the folders' stamps, so its children's cached sums must not be used.
func (s *Store) nameLister(ctx context.Context, root string) (*lister, error) {
	l, records, err := s.loadLister(root)
	if err != nil {
		return nil, err
	}
	return l, parallel(ctx, len(records), func(i int) error {
		r := &records[i]
		if st, err := lstat(disk.Under(l.root, r.dir)); err == nil && len(r.stored) >= stampSize && st.is(r.stored[:stampSize]) {
			r.listed, r.text = true, r.stored
		}
		return nil
	})
}

// loadLister reads root's stat cache, and trusts none of it yet.
func (s *Store) loadLister(root string) (*lister, []folderRecord, error) {
	l, err := uncachedLister(root)
	if err != nil {
		return nil, nil, err
	}
	var records []folderRecord
	for d := (codec.Decoder{Rest: s.readCache(statCache, l.root, "")}); d.More(); {
		records = append(records, folderRecord{dir: d.Text(), stored: d.Text()})
	}
	l.store, l.records = s, make(map[string]*folderRecord, len(records))
	for i := range records {
		l.records[records[i].dir] = &records[i]
	}
	return l, records, nil
}

// revalidate compares a folder's record with the disk, and drops the cached sums of
// the files that have changed. It ignores what cannot be read, which the scan then
// reports.
func (l *lister) revalidate(r *folderRecord, stampOf func(handle, string) (stamp, error)) {
	scratch := childBuffers.Get().(*[256]child)
	defer childBuffers.Put(scratch)
	was, pack, children := decodeRecord(scratch[:0], r.stored)
	h, st, err := openFolder(disk.Under(l.root, r.dir))
	if err != nil {
		return
	}
	defer h.Close()
	changed := false
	for i := range children {
		if c := &children[i]; c.cached != "" {
			if now, err := stampOf(h, c.name); err != nil || now != c.stamp() {
				c.cached, changed = "", true
			}
		}
	}
	if r.listed, r.text = st == was, r.stored; changed {
		r.text = encodeRecord(was, pack, children)
	}
}

func encodeRecord(st stamp, pack string, children []child) string {
	b := codec.AppendString(st.append(make([]byte, 0, stampSize+len(children)*96)), pack)
	for _, c := range children {
		b = codec.AppendString(append(codec.AppendString(b, c.name), byte(c.kind)), c.cached)
	}
	return codec.OwnString(b)
}

// decodeRecord appends to children. Of a malformed record it gives only zeros.
func decodeRecord(children []child, text string) (_ stamp, pack string, _ []child) {
	d := codec.Decoder{Rest: text}
	st, pack := d.Take(stampSize), d.Text()
	for d.More() {
		c := child{name: d.Text(), kind: kind(d.Byte()), cached: d.Text()}
		if c.name == "" || c.cached != "" && uint64(len(c.cached)) != cachedSize {
			return stamp{}, "", nil
		}
		children = append(children, c)
	}
	if d.Bad {
		return stamp{}, "", nil
	}
	return decodeStamp(st), pack, children
}

// A listing is a folder's children. The cached stamp and sum of each, if any, are
// current.
type listing struct {
	// stamp is from before the reading, and zero unless settled.
	stamp stamp
	// pack holds every child that has a cached sum, or is "".
	pack     string
	children []child
	// intact is set if this is just what the cache holds.
	intact bool
}

// list may reuse the memory of scratch. The caller must not change the children.
func (l *lister) list(dir string, scratch []child) (found listing, err error) {
	r := l.records[dir]
	if r != nil {
		found.stamp, found.pack, found.children = decodeRecord(scratch[:0], r.text)
		if found.intact = r.listed && len(r.text) == len(r.stored); r.listed {
			return found, nil
		}
	}
	if again, ok := l.fresh.Load(dir); ok {
		return again.(listing), nil
	}
	old, path := found.children, disk.Under(l.root, dir)
	st, err := lstat(path)
	if err == nil && st.kind() != kindFolder {
		err = syscall.ENOTDIR
	}
	if err != nil {
		return listing{}, err
	}
	if found.stamp = (stamp{}); st.settled(l.started) {
		found.stamp = st
	}
	if found.children, err = readFolder(path); err != nil {
		return listing{}, err
	}
	for i := range found.children {
		if at, ok := slices.BinarySearchFunc(old, found.children[i], comparePaths); ok {
			found.children[i].cached = old[at].cached
		}
	}
	l.fresh.Store(dir, found)
	return found, nil
}

// listForFreeze returns what freezing needs of a listing: the first child, which
// shows that there is one, the subfolders, the names that mark a folder, and .env files.
func (l *lister) listForFreeze(dir string) ([]child, error) {
	scratch := childBuffers.Get().(*[256]child)
	defer childBuffers.Put(scratch)
	found, err := l.list(dir, scratch[:])
	var kept []child
	for i, c := range found.children {
		if i == 0 || c.kind != kindFile || currentNames().markers[c.name] || redact.IsDotenv(c.name) {
			kept = append(kept, c)
		}
	}
	return kept, err
}
