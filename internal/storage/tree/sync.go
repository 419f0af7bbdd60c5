package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"loopproof/internal/sys/codec"
	"loopproof/internal/sys/disk"
)

const (
	syncCache = "sync"
	// clockTick is longer than a step of the clock that stamps files.
	clockTick = 20 * time.Millisecond
)

// Copies are the slash paths of ignored files and links. One that could not be
// read is listed, though it was not copied.
type Copies struct{ Files, Links []string }

// SyncIgnored makes what r leaves out of dst, which is created if absent, equal
// to what r leaves out of src: dependencies, local settings, generated code. It
// keeps modes, mtimes, links and empty folders, shares no inode with src but under a [Loan], and
// restores a file even if it was altered with its size and mtime kept.
//
// It copies no .git, pure cache, linked worktree, socket, FIFO or unreadable
// file, and nothing excluded. In dst it leaves alone the files that count, .git
// and pure caches, and it removes what is excluded. Where a file that counts
// and one that is ignored need the same name, the one that counts stays.
// Nothing else may write to dst meanwhile.
func (s *Store) SyncIgnored(ctx context.Context, src, dst string, r *Rules) (Copies, error) {
	return s.SyncWithout(ctx, src, dst, r, nil)
}

// SyncWithout is SyncIgnored, but dst is to lack the files and folders whose slash
// paths without picks, even if they count or are caches. That may be nil. It is
// called concurrently, and not about what lies among installed dependencies.
func (s *Store) SyncWithout(ctx context.Context, src, dst string, r *Rules, without func(path string) bool) (Copies, error) {
	return s.sync(ctx, src, dst, &syncer{rules: r, without: without})
}

// SyncFolder is SyncIgnored for one folder that lies directly in src and dst. It touches nothing beside it.
func (s *Store) SyncFolder(ctx context.Context, src, dst, name string, r *Rules) (Copies, error) {
	return s.sync(ctx, src, dst, &syncer{rules: r, only: name})
}

func (s *Store) sync(ctx context.Context, src, dst string, y *syncer) (copies Copies, err error) {
	if src, err = disk.RealDir(src); err != nil {
		return copies, err
	}
	if dst, err = makeRoot(dst); err != nil {
		return copies, err
	}
	if disk.Holds(dst, src) {
		return copies, fmt.Errorf("cannot copy the ignored files of %s into %s, which holds them", src, dst)
	}
	y.src, y.dst, y.store, y.started, y.known = src, dst, s.Dir(), time.Now(), map[string]string{}
	for d := (codec.Decoder{Rest: s.readCache(syncCache, dst, src)}); d.More(); {
		path := d.Text()
		y.known[path] = d.Take(2 * stampSize)
	}
	if err := s.runWithLoan(ctx, y); err != nil {
		return copies, fmt.Errorf("cannot copy the ignored files of %s into %s: %w", src, dst, err)
	}
	if record, changed := y.record(); changed {
		time.Sleep(clockTick) // so that any later write gives dst's file a new stamp
		s.writeCache(syncCache, dst, src, record)
	}
	for _, p := range y.pairs {
		for _, file := range p.files {
			if file.link {
				copies.Links = append(copies.Links, file.path)
			} else {
				copies.Files = append(copies.Files, file.path)
			}
		}
	}
	return copies, nil
}

type syncer struct {
	without         func(path string) bool
	only            string // if set, the one name at the top that is synced
	rules           *Rules
	src, dst, store string
	started         time.Time
	known           map[string]string // for each file, its stamps in src and dst when they were last equal
	pairs           []*folderPair
	copies          []*ignoredFile
	copier          copier
	loan            *loan // set if dst may borrow
}

// folderPair is a folder of src, of dst, or of both.
type folderPair struct {
	folderState
	from, to []child
	srcMode  fs.FileMode // zero when src has no such folder
	dstMode  fs.FileMode // zero until dst has it
	unlocked bool
	// holdsCounted is set if dst's folder has a file that counts, and so stays.
	holdsCounted bool
	above        *folderPair
	subs         []*folderPair
	files        []ignoredFile
}

// ignoredFile is an ignored file of src.
type ignoredFile struct {
	path   string
	stamps string // set once dst's is known to equal it
	fresh  bool
	link   bool
	// installed is set among installed dependencies.
	installed bool
}

func (y *syncer) run(ctx context.Context) error {
	y.pairs = []*folderPair{{}}
	for done := 0; done < len(y.pairs); {
		level := y.pairs[done:]
		if err := parallel(ctx, len(level), func(i int) error { return y.visit(level[i]) }); err != nil {
			return err
		}
		done = len(y.pairs)
		for _, p := range level {
			if err := y.prepare(p); err != nil {
				return err
			}
		}
	}
	if err := parallel(ctx, len(y.copies), func(i int) error { return y.copy(ctx, y.copies[i]) }); err != nil {
		return err
	}
	for _, p := range slices.Backward(y.pairs) {
		if err := y.finish(p); err != nil {
			return err
		}
	}
	return nil
}

// listBoth lists the folder in src and in dst. One in src that cannot be read is
// treated as absent.
func (y *syncer) listBoth(p *folderPair) (err error) {
	src, dst := disk.Under(y.src, p.path), disk.Under(y.dst, p.path)
	if st, err := lstat(src); err == nil && st.kind() == kindFolder && (p.above == nil || p.above.srcMode != 0) && src != y.store && src != y.dst {
		if p.from, err = readFolder(src); err == nil {
			p.srcMode = st.mode
		} else if !disk.Gone(err) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	if st, err := lstat(dst); err == nil && st.kind() == kindFolder && (p.above == nil || p.above.dstMode != 0) {
		if p.dstMode = st.mode; st.mode&0o500 != 0o500 {
			if err := y.unlock(p); err != nil {
				return err
			}
		}
		p.to, err = readFolder(dst)
		return err
	}
	return nil
}

// visit removes dst's extras in one folder, and finds what to copy and where to go next.
func (y *syncer) visit(p *folderPair) error {
	if err := y.listBoth(p); err != nil {
		return err
	}
	inDst := p.folderState
	y.rules.recognise(y.dst, &inDst, p.to)
	y.rules.recognise(y.src, &p.folderState, p.from)
	if p.srcMode == 0 {
		p.folderState = inDst
	}
	p.environment = p.environment || inDst.environment
	y.rules.arrive(&p.folderState)
	switch p.class {
	case cache:
		return nil
	case excluded:
		p.from, p.srcMode = nil, 0
	}
	if beside := func(c child) bool { return c.name != y.only }; y.only != "" && p.above == nil {
		p.from, p.to = slices.DeleteFunc(p.from, beside), slices.DeleteFunc(p.to, beside)
	}
	wanted := map[string]bool{}
	for _, c := range p.from {
		wanted[c.name] = y.want(p, c)
	}
	y.findEqual(p)
	for _, c := range p.to {
		if _, same := slices.BinarySearchFunc(p.from, c, comparePaths); same && wanted[c.name] {
			continue
		}
		if err := y.clear(p, c); err != nil {
			return err
		}
	}
	p.holdsCounted = slices.ContainsFunc(p.to, func(c child) bool {
		return c.kind != kindFolder && y.rules.fileClass(&p.folderState, p.path+c.name) == counted
	})
	p.to = nil
	return nil
}

// want queues a child of src for copying if it is an ignored file, or a folder that
// may hold one. It reports whether it did.
func (y *syncer) want(p *folderPair, c child) bool {
	path := p.path + c.name
	if y.drops(p, path) {
		return false
	}
	if c.kind == kindFolder {
		sub := y.rules.enter(&p.folderState, c.name)
		if sub.class > ignored {
			return false
		}
		p.subs = append(p.subs, &folderPair{folderState: sub, above: p})
		return true
	}
	if c.kind == kindOther || y.rules.fileClass(&p.folderState, path) != ignored {
		return false
	}
	p.files = append(p.files, ignoredFile{path: path, link: c.kind == kindLink, installed: p.dependency})
	return true
}

// findEqual marks the files that have changed on neither side since they were last equal.
// What it cannot examine is copied again.
func (y *syncer) findEqual(p *folderPair) {
	if len(p.files) == 0 || p.dstMode == 0 {
		return
	}
	src, _, err := openFolder(disk.Under(y.src, p.path))
	if err != nil {
		return
	}
	defer src.Close()
	dst, _, err := openFolder(disk.Under(y.dst, p.path))
	if err != nil {
		return
	}
	defer dst.Close()
	for i, file := range p.files {
		if stamps := y.known[file.path]; stamps != "" {
			from, errFrom := src.lstat(file.path[len(p.path):])
			to, errTo := dst.lstat(file.path[len(p.path):])
			if errFrom == nil && errTo == nil && from.is(stamps[:stampSize]) && to.is(stamps[stampSize:]) {
				p.files[i].stamps = stamps
			}
		}
	}
}

// clear removes a child that only dst has, as far as it is ignored or excluded.
func (y *syncer) clear(p *folderPair, c child) error {
	path := p.path + c.name
	if isGit(c.name) && p.class == counted {
		return nil
	}
	if y.drops(p, path) {
		return y.remove(p, path)
	}
	if c.kind != kindFolder {
		if class := y.rules.fileClass(&p.folderState, path); class == counted || class == cache {
			return nil
		}
	} else if sub := y.rules.enter(&p.folderState, c.name); sub.class == cache {
		return nil
	} else if sub.class != excluded && !slices.ContainsFunc(p.from, func(other child) bool {
		return other.name == c.name && other.kind != kindFolder && !y.rules.reaches(&sub)
	}) {
		p.subs = append(p.subs, &folderPair{folderState: sub, above: p})
		return nil
	}
	return y.remove(p, path)
}

func (y *syncer) drops(p *folderPair, path string) bool {
	return y.without != nil && !p.dependency && y.without(path)
}

func (y *syncer) remove(p *folderPair, path string) error {
	if err := y.unlock(p); err != nil {
		return err
	}
	return disk.RemoveAll(disk.Under(y.dst, path))
}

// prepare queues a visited folder's work, and creates the folder if it is
// needed. One that holds only files that count is the tree's to create.
func (y *syncer) prepare(p *folderPair) error {
	y.pairs = append(y.pairs, p.subs...)
	needed := p.srcMode != 0 && (len(p.from) == 0 || len(p.files) > 0 || p.class == ignored)
	if p.from = nil; !needed || p.class > ignored {
		return nil
	}
	if ok, err := y.create(p); !ok {
		p.files = nil
		return err
	}
	for i := range p.files {
		if p.files[i].stamps == "" {
			y.copies = append(y.copies, &p.files[i])
			if err := y.unlock(p); err != nil {
				return err
			}
		}
	}
	return nil
}

// create reports false when a file that counts has the folder's name.
func (y *syncer) create(p *folderPair) (bool, error) {
	if p.dstMode != 0 {
		return true, nil
	}
	if ok, err := y.create(p.above); !ok {
		return false, err
	}
	if err := y.unlock(p.above); err != nil {
		return false, err
	}
	path := disk.Under(y.dst, p.path)
	if err := os.Mkdir(path, p.srcMode.Perm()|0o700); errors.Is(err, fs.ErrExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	st, err := lstat(path)
	p.dstMode = st.mode
	return err == nil, err
}

func (y *syncer) unlock(p *folderPair) error {
	if p.unlocked || p.dstMode&0o700 == 0o700 {
		return nil
	}
	p.unlocked = true
	return os.Chmod(disk.Under(y.dst, p.path), p.dstMode|0o700)
}

// finish removes an emptied folder that src lacks, and gives the others their modes.
func (y *syncer) finish(p *folderPair) error {
	if p.dstMode == 0 {
		return nil
	}
	path, mode := disk.Under(y.dst, p.path), p.dstMode
	if p.srcMode == 0 && p.above != nil && p.class != cache && !p.holdsCounted && isEmpty(path) {
		if err := y.unlock(p.above); err != nil {
			return err
		}
		return os.Remove(path)
	}
	if p.srcMode != 0 && p.class == ignored {
		mode = p.srcMode
	}
	if mode != p.dstMode || p.unlocked {
		return os.Chmod(path, mode)
	}
	return nil
}

func (y *syncer) copy(ctx context.Context, file *ignoredFile) error {
	src, dst := disk.Under(y.src, file.path), disk.Under(y.dst, file.path)
	if st, err := lstat(dst); err == nil && st.kind() == kindFolder {
		return nil // it may hold files that count
	}
	from, err := lstat(src)
	if err == nil && y.loan != nil && file.installed && from.kind() == kindFile && !from.coarse() {
		if linked, err := y.loan.link(ctx, file.path, dst, from); linked || err != nil {
			return err
		}
	}
	if err == nil {
		err = replace(dst, func(temp string) error { return y.copier.copy(src, temp, from) })
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == src && (disk.Gone(err) || errors.Is(err, fs.ErrPermission)) {
		return disk.Remove(dst)
	} else if err != nil {
		return err
	}
	to, err := lstat(dst)
	if err == nil && from.settled(y.started) && !to.coarse() {
		file.stamps, file.fresh = string(to.append(from.append(nil))), true
	}
	return err
}

// record returns the next cache, if it knows anything that the last did not.
func (y *syncer) record() (record []byte, changed bool) {
	if !slices.ContainsFunc(y.copies, func(file *ignoredFile) bool { return file.fresh }) {
		return nil, false
	}
	for _, p := range y.pairs {
		for _, file := range p.files {
			if file.stamps != "" {
				record = append(codec.AppendString(record, file.path), file.stamps...)
			}
		}
	}
	return record, true
}
