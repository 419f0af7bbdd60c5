package tree

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
)

// A manifest is a header and the sums of its pages; its own sum is the tree's
// ID. A page lists entries, and ends after a path whose CRC is a multiple of
// pageEntries, so that trees which differ little share most of their pages.
const (
	// ManifestHeader is how every manifest begins.
	ManifestHeader = "loopproof tree 1\n"
	pageEntries    = 1024
)

// encodeManifest hands each blob of the manifest to emit, which must not keep it.
func encodeManifest(entries []Entry, emit func(Sum, []byte) error) (ID, error) {
	top := []byte(ManifestHeader)
	var page []byte
	for i := range entries {
		e := &entries[i]
		page = appendString(page, e.Path)
		last := crc32.ChecksumIEEE(page[len(page)-len(e.Path):])%pageEntries == 0 || i == len(entries)-1
		page = binary.AppendUvarint(append(page, byte(e.Mode)), uint64(e.Size))
		page = append(page, e.Sum[:]...)
		if last {
			sum := SumOf(page)
			if err := emit(sum, page); err != nil {
				return ID{}, err
			}
			top, page = append(top, sum[:]...), page[:0]
		}
	}
	sum := SumOf(top)
	return ID(sum), emit(sum, top)
}

// decodePage appends the entries of a page, whose text their paths share.
func decodePage(entries []Entry, page string) ([]Entry, bool) {
	d, previous, folder := decoder{rest: page}, "", ""
	if len(entries) > 0 {
		previous = entries[len(entries)-1].Path
	}
	for d.more() {
		e := Entry{Path: d.string(), Mode: Mode(d.byte()), Size: int64(d.uvarint()), Sum: d.sum()}
		// The folder of the entry before has been checked.
		if e.Mode > Link || e.Size < 0 || e.Path <= previous || checkPath(strings.TrimPrefix(e.Path, folder)) != nil {
			return nil, false
		}
		entries, previous, folder = append(entries, e), e.Path, e.Path[:strings.LastIndexByte(e.Path, '/')+1]
	}
	return entries, !d.bad
}

// Save stores t's manifest durably. Its contents must be in the store already;
// if they are not, the error is ErrMissing.
func (s *Store) Save(t *Tree) error {
	if s.source != nil {
		if err := s.Fetch(t.Sums()...); err != nil {
			return err
		}
	}
	return s.write(context.Background(), func(b *batch) error {
		for _, e := range t.entries {
			if err := checkPath(e.Path); err != nil {
				return err
			}
			if !b.holds(e.Sum, e.Size) {
				return fmt.Errorf("cannot save the tree: %q: %w", e.Path, s.missing(e.Sum))
			}
		}
		return b.putTree(t)
	})
}

// Load returns a stored tree, having verified its manifest. It fails with
// ErrMissing or ErrCorrupt.
func (s *Store) Load(id ID) (*Tree, error) {
	pages, err := s.pages(id)
	if err != nil {
		return nil, err
	}
	t, err := s.readPages(id, pages)
	if err == nil {
		t.once.Do(func() { t.id = id })
	}
	return t, err
}

// Changes is Diff for stored trees. It reads only the pages that they do not share.
func (s *Store) Changes(from, to ID) ([]Change, error) {
	pagesFrom, errFrom := s.pages(from)
	pagesTo, errTo := s.pages(to)
	if err := cmp.Or(errFrom, errTo); err != nil {
		return nil, err
	}
	inFrom, inTo := setOf(pagesFrom...), setOf(pagesTo...)
	a, errFrom := s.readPages(from, slices.DeleteFunc(pagesFrom, func(page Sum) bool { return inTo[page] }))
	b, errTo := s.readPages(to, slices.DeleteFunc(pagesTo, func(page Sum) bool { return inFrom[page] }))
	if err := cmp.Or(errFrom, errTo); err != nil {
		return nil, err
	}
	return Diff(a, b), nil
}

// readPages returns the entries on some pages of a tree.
func (s *Store) readPages(id ID, sums []Sum) (*Tree, error) {
	const leastEntry = 4 + len(Sum{})
	pages, size := make([]string, len(sums)), 0
	for i, sum := range sums {
		page, err := s.Get(sum)
		if err != nil {
			return nil, fmt.Errorf("tree %.12s: %w", id, err)
		}
		pages[i], size = ownString(page), size+len(page)
	}
	t := &Tree{entries: make([]Entry, 0, size/leastEntry)}
	for _, page := range pages {
		var ok bool
		if t.entries, ok = decodePage(t.entries, page); !ok {
			return nil, fmt.Errorf("tree %.12s: %w: its list of files is not valid", id, ErrCorrupt)
		}
	}
	return t, nil
}

// IsManifest reports whether a blob is a tree's manifest, so that its sum is an ID.
func IsManifest(blob []byte) bool {
	rest, ok := bytes.CutPrefix(blob, []byte(ManifestHeader))
	return ok && len(rest)%len(Sum{}) == 0
}

func (s *Store) pages(id ID) ([]Sum, error) {
	top, err := s.Get(Sum(id))
	if err != nil {
		return nil, fmt.Errorf("tree %.12s: %w", id, err)
	}
	if !IsManifest(top) {
		return nil, fmt.Errorf("tree %.12s: %w: it is not a tree that this version can read", id, ErrCorrupt)
	}
	var pages []Sum
	for sum := range slices.Chunk(top[len(ManifestHeader):], len(Sum{})) {
		pages = append(pages, Sum(sum))
	}
	return pages, nil
}
