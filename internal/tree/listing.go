package tree

import (
	"cmp"
	"os"
	"slices"
	"strings"
)

// child is a name in a folder.
type child struct {
	name string
	kind kind
	memo string // a settled stamp and the sum that went with it, or ""
}

const memoSize = uint64(stampSize + len(Sum{}))

// readFolder lists a folder in the order that its files' paths sort in.
func readFolder(path string) ([]child, error) {
	h, err := os.OpenFile(path, folderFlags, 0)
	if err != nil {
		return nil, err
	}
	defer h.Close()
	entries, err := h.ReadDir(-1)
	if err != nil {
		return nil, err
	}
	children := make([]child, len(entries))
	for i, e := range entries {
		children[i] = child{name: e.Name(), kind: kindOf(e.Type())}
	}
	slices.SortFunc(children, comparePaths)
	return children, nil
}

// comparePaths orders folders as if their names ended in a slash.
func comparePaths(a, b child) int {
	n := min(len(a.name), len(b.name))
	if c := strings.Compare(a.name[:n], b.name[:n]); c != 0 {
		return c
	}
	return cmp.Compare(a.byteAt(n), b.byteAt(n))
}

func (c *child) byteAt(i int) byte {
	switch {
	case i < len(c.name):
		return c.name[i]
	case c.kind == kindFolder:
		return '/'
	}
	return 0
}

// lister lists the folders of one root, from its stat cache where a folder's
// stamp shows that no name in it has changed.
//
// The cache has a record for each folder: its stamp, zero unless settled, and
// its children. It says nothing of rules, so all rules share it.
type lister struct {
	root    string
	records map[string]string
}

const statCache = "stat"

func forgetfulLister(root string) (*lister, error) {
	root, err := realRoot(root)
	return &lister{root: root, records: map[string]string{}}, err
}

func (s *Store) lister(root string) (*lister, error) {
	l, err := forgetfulLister(root)
	if err != nil {
		return nil, err
	}
	for d := (decoder{rest: s.readCache(statCache, l.root, "")}); d.more(); {
		dir := d.string()
		l.records[dir] = d.string()
	}
	return l, nil
}

func encodeRecord(st stamp, children []child) string {
	b := st.append(make([]byte, 0, stampSize+len(children)*96))
	for _, c := range children {
		b = appendString(append(appendString(b, c.name), byte(c.kind)), c.memo)
	}
	return string(b)
}

// decodeRecord appends a record's children, or none if the record is malformed.
func decodeRecord(children []child, record string) ([]child, bool) {
	d := decoder{rest: record}
	d.take(stampSize)
	for d.more() {
		c := child{name: d.string(), kind: kind(d.byte()), memo: d.string()}
		if c.name == "" || c.memo != "" && uint64(len(c.memo)) != memoSize {
			return nil, false
		}
		children = append(children, c)
	}
	return children, !d.bad
}

// list returns the children of the folder dir, whose stamp is st, with what is
// remembered of each. It reuses the memory of scratch.
func (l *lister) list(dir string, st stamp, scratch []child) (children []child, cached bool, err error) {
	record := l.records[dir]
	old, ok := decodeRecord(scratch[:0], record)
	if ok && st.is(record[:stampSize]) {
		return old, true, nil
	}
	if children, err = readFolder(onDisk(l.root, dir)); err != nil {
		return nil, false, err
	}
	for i := range children {
		if at, ok := slices.BinarySearchFunc(old, children[i], comparePaths); ok {
			children[i].memo = old[at].memo
		}
	}
	return children, false, nil
}

// landmarks returns what freezing needs of a listing: the first child, which
// shows that there is one, the subfolders, and the names that mark a folder.
func (l *lister) landmarks(dir string) ([]child, error) {
	var st stamp
	if l.records[dir] != "" {
		var err error
		if st, err = lstat(onDisk(l.root, dir)); err != nil {
			return nil, err
		}
	}
	var scratch [64]child
	children, _, err := l.list(dir, st, scratch[:])
	var kept []child
	for i, c := range children {
		if i == 0 || c.kind != kindFile || isMarker(c.name) {
			kept = append(kept, c)
		}
	}
	return kept, err
}
