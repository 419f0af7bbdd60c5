package tree

import (
	"bytes"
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

func decodePage(entries []Entry, page []byte) ([]Entry, bool) {
	d := decoder{rest: string(page)}
	for d.more() {
		e := Entry{Path: d.string(), Mode: Mode(d.byte()), Size: int64(d.uvarint()), Sum: d.sum()}
		if e.Mode > Link || e.Size < 0 || checkPath(e.Path) != nil || len(entries) > 0 && entries[len(entries)-1].Path >= e.Path {
			return nil, false
		}
		entries = append(entries, e)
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
	t := &Tree{}
	for _, sum := range pages {
		page, err := s.Get(sum)
		if err != nil {
			return nil, fmt.Errorf("tree %.12s: %w", id, err)
		}
		var ok bool
		if t.entries, ok = decodePage(slices.Grow(t.entries, pageEntries), page); !ok {
			return nil, fmt.Errorf("tree %.12s: %w: its list of files is not valid", id, ErrCorrupt)
		}
	}
	t.once.Do(func() { t.id = id })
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

func appendString(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// decoder reads the fields of a binary record. Past the end it yields zeros and
// sets bad. It reads from a string so that names need no copying.
type decoder struct {
	rest string
	bad  bool
}

func (d *decoder) more() bool { return d.rest != "" }

func (d *decoder) take(n uint64) string {
	if n > uint64(len(d.rest)) {
		d.rest, d.bad = "", true
		return ""
	}
	field := d.rest[:n]
	d.rest = d.rest[n:]
	return field
}

func (d *decoder) byte() byte {
	if field := d.take(1); field != "" {
		return field[0]
	}
	return 0
}

func (d *decoder) uvarint() (n uint64) {
	for shift := 0; shift < 64; shift += 7 {
		b := d.byte()
		n |= uint64(b&0x7f) << shift
		if b < 0x80 {
			return n
		}
	}
	d.rest, d.bad = "", true
	return 0
}

func (d *decoder) uint32() uint32 {
	if f := d.take(4); f != "" {
		return uint32(f[0])<<24 | uint32(f[1])<<16 | uint32(f[2])<<8 | uint32(f[3])
	}
	return 0
}

func (d *decoder) uint64() uint64 { return uint64(d.uint32())<<32 | uint64(d.uint32()) }

func (d *decoder) string() string { return d.take(d.uvarint()) }

// cstring reads up to and past a NUL.
func (d *decoder) cstring() string {
	field, rest, ok := strings.Cut(d.rest, "\x00")
	d.rest, d.bad = rest, d.bad || !ok
	return field
}

func (d *decoder) sum() (s Sum) {
	copy(s[:], d.take(uint64(len(s))))
	return s
}
