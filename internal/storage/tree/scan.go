package tree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"loopproof/internal/storage/blob"
	"loopproof/internal/sys/codec"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/redact"
)

// ErrTooBig means that a project is past MaxFiles or MaxDepth.
var ErrTooBig = errors.New("the project is too big")

func tooBig(root string, p *folderState) error {
	if p.depth > MaxDepth {
		return fmt.Errorf("%w: folders nest more than %d deep under %q. Remove them, or add them to .gitignore",
			ErrTooBig, MaxDepth, disk.Under(root, p.path[:strings.IndexByte(p.path, '/')]))
	}
	return fmt.Errorf("%w: %s holds more than %d files and folders. Start in the project's own folder, or add what is generated to .gitignore",
		ErrTooBig, root, MaxFiles)
}

// Scan digests the files under root that r lets count, and stores none of
// them. It skips sockets, FIFOs and devices, and fails on what it cannot read.
func (s *Store) Scan(ctx context.Context, root string, r *Rules) (*Tree, error) {
	l, err := s.lister(ctx, root)
	if err != nil {
		return nil, err
	}
	return s.scan(ctx, l, r, nil)
}

// Snapshot is Scan that also stores the contents and the manifest, durably.
// What is stored matches the tree even if files change while they are read.
func (s *Store) Snapshot(ctx context.Context, root string, r *Rules) (*Tree, error) {
	l, err := s.lister(ctx, root)
	if err != nil {
		return nil, err
	}
	return s.snapshot(ctx, l, r, false)
}

// Capture is Freeze and then Snapshot, which share their reading of folders.
func (s *Store) Capture(ctx context.Context, root string, o Options) (*Tree, *Rules, error) {
	l, err := s.lister(ctx, root)
	if err != nil {
		return nil, nil, err
	}
	r, err := freeze(ctx, l, o, nil)
	if err != nil {
		return nil, nil, err
	}
	t, err := s.snapshot(ctx, l, r, false)
	return t, r, err
}

// Rehash is Snapshot that takes nothing on trust. It reads every file, so it
// sees even a write through a memory map, which changes no timestamp; and it
// verifies the stored copies, replacing any that are damaged.
func (s *Store) Rehash(ctx context.Context, root string, r *Rules) (*Tree, error) {
	l, err := uncachedLister(root)
	if err != nil {
		return nil, err
	}
	return s.snapshot(ctx, l, r, true)
}

func (s *Store) snapshot(ctx context.Context, l *lister, r *Rules, recheck bool) (*Tree, error) {
	var t *Tree
	if err := s.Write(ctx, func(b *blob.Batch) (err error) {
		b.Recheck = recheck
		if t, err = s.scan(ctx, l, r, b); err != nil {
			return err
		}
		return putTree(b, t)
	}); err != nil {
		return nil, err
	}
	return t, nil
}

// A digestFunc returns the sum and size of what r gives, and may store it.
type digestFunc func(ctx context.Context, r io.Reader) (blob.Sum, int64, error)

// scanner finds every file before it reads any, so that limits are met early
// and the reading is shared evenly however the files are spread.
type scanner struct {
	*lister
	rules *Rules
	// into is the store that gets the contents, through digest. It is nil for a scan that only hashes.
	into   *Store
	batch  *blob.Batch
	digest digestFunc
	own    string // the store's folder, which is never part of a tree, should it lie in one
	found  atomic.Int64
}

// scannedFolder is a folder that a scan has reached.
type scannedFolder struct {
	folderState
	entries []Entry // its own files; a zero Sum marks one that is unread or went away
	unread  []unreadFile
	subs    []*scannedFolder
	at      int // how many of the parent's entries sort before this folder

	// next is what the cache is to hold, if its record may be out of date.
	next *listing
}

type unreadFile struct {
	in           *scannedFolder
	entry, child int
}

// find lists every folder that counts, and the files in them that must be read.
func (sc *scanner) find(ctx context.Context) (folders []*scannedFolder, files []unreadFile, err error) {
	folders = []*scannedFolder{{}}
	for done := 0; done < len(folders); {
		level := folders[done:]
		if err := parallel(ctx, len(level), func(i int) error { return sc.visit(level[i]) }); err != nil {
			return nil, nil, err
		}
		done = len(folders)
		for _, d := range level {
			folders, files = append(folders, d.subs...), append(files, d.unread...)
		}
	}
	return folders, files, nil
}

func (s *Store) scan(ctx context.Context, l *lister, r *Rules, b *blob.Batch) (*Tree, error) {
	sc := &scanner{lister: l, rules: r, digest: blob.SumReader, own: s.Dir()}
	if b != nil {
		sc.into, sc.batch, sc.digest = s, b, b.Add
	}
	folders, files, err := sc.find(ctx)
	if err != nil {
		return nil, err
	}
	if err := parallel(ctx, len(files), func(i int) error { return sc.read(ctx, files[i]) }); err != nil {
		return nil, err
	}
	if records, changed := sc.encode(folders); changed {
		s.writeCache(statCache, l.root, "", records)
	}
	entries, err := flatten(ctx, folders[0])
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(files, func(u unreadFile) bool { return u.in.entries[u.entry].Sum.IsZero() }) {
		entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Sum.IsZero() })
	}
	return &Tree{entries: entries}, nil
}

func (sc *scanner) visit(d *scannedFolder) error {
	if disk.Under(sc.root, d.path) == sc.own {
		return nil
	}
	scratch := childBuffers.Get().(*[256]child)
	defer childBuffers.Put(scratch)
	found, err := sc.list(d.path, scratch[:])
	if err != nil {
		return sc.folderError(d, err)
	}
	sc.rules.recognise(sc.root, &d.folderState, found.children)
	sc.rules.arrive(&d.folderState)
	// A pack that is still there, and sound, need not be searched for each file.
	search := sc.into != nil && !sc.into.PackIsSound(found.pack)
	if sc.rules.reaches(&d.folderState) {
		sc.classifyChildren(d, found.children, search)
	}
	if sc.found.Add(int64(len(d.entries)+len(d.subs))) > MaxFiles || d.depth > MaxDepth {
		return tooBig(sc.root, &d.folderState)
	}
	pack := found.pack
	if len(d.unread) > 0 {
		pack = ""
	} else if search {
		pack = sc.into.commonPack(found.children)
	}
	if !found.intact || len(d.unread) > 0 || pack != found.pack {
		d.next = &listing{stamp: found.stamp, pack: pack, children: slices.Clone(found.children)}
	}
	return nil
}

// commonPack names the pack that holds every remembered child, or gives "".
func (s *Store) commonPack(children []child) (name string) {
	for i := range children {
		if children[i].cached == "" {
			continue
		}
		pack := s.PackOf(children[i].sum())
		if pack == "" || name != "" && pack != name {
			return ""
		}
		name = pack
	}
	return name
}

// folderError ignores two failures to list a folder: it was removed meanwhile, or it
// is an ignored folder that we may not read, and was opened only to look for
// included files.
func (sc *scanner) folderError(d *scannedFolder, err error) error {
	if d.path != "" && disk.Gone(err) || errors.Is(err, fs.ErrPermission) && d.class != counted && !d.included && !sc.rules.leads[d.path] {
		return nil
	}
	return unreadable(disk.Under(sc.root, d.path), err)
}

// classifyChildren sorts a folder's children into subfolders, known files and unread ones.
func (sc *scanner) classifyChildren(d *scannedFolder, children []child, search bool) {
	d.entries = make([]Entry, 0, len(children))
	paths := joinPaths(d.path, children)
	for i := range children {
		c := &children[i]
		e := Entry{Path: paths.Take(uint64(len(d.path) + len(c.name)))}
		if c.kind == kindFolder {
			if p := sc.rules.enter(&d.folderState, c.name); sc.rules.reaches(&p) {
				d.subs = append(d.subs, &scannedFolder{folderState: p, at: len(d.entries)})
			}
			continue
		}
		if redact.IsDotenv(c.name) {
			redact.LearnFile(disk.Under(sc.root, e.Path))
		}
		if c.kind == kindOther || sc.rules.fileClass(&d.folderState, e.Path) != counted {
			continue
		}
		if c.cached == "" || search && !sc.into.Holds(c.sum(), c.stamp().size) {
			d.unread = append(d.unread, unreadFile{d, len(d.entries), i})
		} else {
			st := c.stamp()
			e.Mode, e.Size, e.Sum = st.entryMode(), st.size, c.sum()
		}
		d.entries = append(d.entries, e)
	}
}

// joinPaths spells the children's paths one after another, in one allocation.
func joinPaths(dir string, children []child) codec.Decoder {
	size := 0
	for i := range children {
		size += len(dir) + len(children[i].name)
	}
	paths := make([]byte, 0, size)
	for i := range children {
		paths = append(append(paths, dir...), children[i].name...)
	}
	return codec.Decoder{Rest: codec.OwnString(paths)}
}

func (sc *scanner) read(ctx context.Context, u unreadFile) error {
	e, c := &u.in.entries[u.entry], &u.in.next.children[u.child]
	c.cached = ""
	st, err := sc.readEntry(ctx, e, c.kind)
	if errors.Is(err, errNotRegular) {
		if st, err = lstat(disk.Under(sc.root, e.Path)); err == nil {
			st, err = sc.readEntry(ctx, e, st.kind())
		}
	}
	if errors.Is(err, blob.ErrUnwritable) || ctx.Err() != nil {
		return err
	}
	if err != nil && !disk.Gone(err) {
		return unreadable(disk.Under(sc.root, e.Path), err)
	}
	if err == nil && !e.Sum.IsZero() && st.size == e.Size && st.settled(sc.started) {
		c.cached = string(append(st.append(make([]byte, 0, cachedSize)), e.Sum[:]...))
	}
	return nil
}

// readEntry fills in e, and returns the stamp from before the reading.
func (sc *scanner) readEntry(ctx context.Context, e *Entry, k kind) (stamp, error) {
	path := disk.Under(sc.root, e.Path)
	switch k {
	case kindFile:
		h, st, err := openFile(path)
		if err != nil {
			return st, err
		}
		defer h.Close()
		e.Mode = st.entryMode()
		if sc.batch != nil && st.size > blob.MaxPacked {
			var cloned bool
			if e.Sum, e.Size, cloned = sc.batch.AddClone(ctx, h.Fd()); cloned {
				return st, nil
			}
		}
		e.Sum, e.Size, err = sc.objects.digest(ctx, sc.digest, &sizedReader{h, st.size}, st.size)
		return st, err
	case kindLink:
		st, err := lstat(path)
		if err != nil {
			return st, err
		} else if st.kind() != kindLink {
			return st, errNotRegular
		}
		target, err := os.Readlink(path)
		if err != nil {
			return st, err
		}
		e.Mode = Link
		e.Sum, e.Size, err = sc.digest(ctx, bytes.NewReader([]byte(filepath.ToSlash(target))))
		return st, err
	}
	return stamp{}, nil
}

// A sizedReader saves a system call for each file. When a short read brings the file
// to its known size, it reports io.EOF without reading again.
type sizedReader struct {
	handle
	left int64
}

func (s *sizedReader) Read(p []byte) (int, error) {
	n, err := s.handle.Read(p)
	if s.left -= int64(n); err == nil && s.left == 0 && n < len(p) {
		return n, io.EOF
	}
	return n, err
}

// encode returns the next stat cache, if it differs from the last.
func (sc *scanner) encode(folders []*scannedFolder) (cache []byte, changed bool) {
	records, size := make([]folderRecord, 0, len(folders)), 0
	for _, d := range folders {
		old, known := sc.records[d.path]
		switch {
		case d.next != nil:
			text := encodeRecord(d.next.stamp, d.next.pack, d.next.children)
			records, changed = append(records, folderRecord{dir: d.path, stored: text}), changed || !known || text != old.stored
		case known:
			records = append(records, *old)
		default:
			continue
		}
		size += len(d.path) + len(records[len(records)-1].stored) + 8
	}
	if !changed && len(records) == len(sc.records) {
		return nil, false
	}
	cache = make([]byte, 0, size)
	for _, r := range records {
		cache = codec.AppendString(codec.AppendString(cache, r.dir), r.stored)
	}
	return cache, true
}

// flatten gives the entries in and below a folder, in order.
func flatten(ctx context.Context, top *scannedFolder) ([]Entry, error) {
	type run struct {
		at      int
		entries []Entry
	}
	var runs []run
	var walk func(*scannedFolder)
	size := 0
	add := func(entries []Entry) { runs, size = append(runs, run{size, entries}), size+len(entries) }
	walk = func(d *scannedFolder) {
		from := 0
		for _, sub := range d.subs {
			if from < sub.at {
				add(d.entries[from:sub.at])
			}
			from = sub.at
			walk(sub)
		}
		add(d.entries[from:])
	}
	walk(top)
	all := makeLarge[Entry](size)
	return all, parallel(ctx, len(runs), func(i int) error {
		copy(all[runs[i].at:], runs[i].entries)
		return nil
	})
}
