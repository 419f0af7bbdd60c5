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
	"sync"

	"loopproof/internal/storage/blob"
	"loopproof/internal/sys/codec"
)

// A manifest is a header and the sums of its pages; its own sum is the tree's
// ID. A page lists entries, and ends after a path whose CRC is a multiple of
// pageEntries, so that trees which differ little share most of their pages.
const (
	// ManifestHeader is how every manifest begins.
	ManifestHeader = "loopproof tree 1\n"
	pageEntries    = 1024
)

// A page is a run of a tree's entries, and the blob that lists them.
type page struct {
	sum     blob.Sum
	entries []Entry
}

var pageBuffers = sync.Pool{New: func() any { return new(make([]byte, 0, 512*pageEntries)) }}

// encodeManifest hands each blob of the manifest to emit, from several
// goroutines. emit must not keep the bytes.
func encodeManifest(entries []Entry, emit func(blob.Sum, []byte) error) (ID, []page, error) {
	var pages []page
	var path []byte
	for from, i := 0, 0; i < len(entries); i++ {
		if path = append(path[:0], entries[i].Path...); crc32.ChecksumIEEE(path)%pageEntries == 0 || i == len(entries)-1 {
			pages, from = append(pages, page{entries: entries[from : i+1]}), i+1
		}
	}
	if err := parallel(context.Background(), len(pages), func(i int) error {
		text := pageBuffers.Get().(*[]byte)
		defer pageBuffers.Put(text)
		*text = encodePage((*text)[:0], pages[i].entries)
		pages[i].sum = blob.SumOf(*text)
		return emit(pages[i].sum, *text)
	}); err != nil {
		return ID{}, nil, err
	}
	top := []byte(ManifestHeader)
	for _, p := range pages {
		top = append(top, p.sum[:]...)
	}
	sum := blob.SumOf(top)
	return ID(sum), pages, emit(sum, top)
}

func encodePage(text []byte, entries []Entry) []byte {
	for i := range entries {
		e := &entries[i]
		text = binary.AppendUvarint(append(codec.AppendString(text, e.Path), byte(e.Mode)), uint64(e.Size))
		text = append(text, e.Sum[:]...)
	}
	return text
}

func decodeSum(d *codec.Decoder) (sum blob.Sum) {
	copy(sum[:], d.Take(uint64(len(sum))))
	return sum
}

// decodePage appends the entries of a page, whose text their paths share.
func decodePage(entries []Entry, page string) ([]Entry, bool) {
	d, previous, folder := codec.Decoder{Rest: page}, "", ""
	if len(entries) > 0 {
		previous = entries[len(entries)-1].Path
	}
	for d.More() {
		e := Entry{Path: d.Text(), Mode: Mode(d.Byte()), Size: int64(d.Uvarint()), Sum: decodeSum(&d)}
		// The folder of the entry before has been checked.
		if e.Mode > Link || e.Size < 0 || e.Path <= previous || checkPath(strings.TrimPrefix(e.Path, folder)) != nil {
			return nil, false
		}
		entries, previous, folder = append(entries, e), e.Path, e.Path[:strings.LastIndexByte(e.Path, '/')+1]
	}
	return entries, !d.Bad
}

// Save stores t's manifest durably. Its contents must be in the store already;
// if they are not, the error is ErrMissing.
func (s *Store) Save(t *Tree) error { return s.save(t, t) }

// SaveBeside is Save that does not look for the contents which t shares with a
// tree that has just been stored.
func (s *Store) SaveBeside(t, stored *Tree) error {
	own := &Tree{}
	for _, c := range Diff(stored, t) {
		if c.New != nil {
			own.entries = append(own.entries, *c.New)
		}
	}
	return s.save(t, own)
}

func (s *Store) save(t, unsure *Tree) error {
	if s.hasSource {
		if err := s.Fetch(unsure.Sums()...); err != nil {
			return err
		}
	}
	return s.Write(context.Background(), func(b *blob.Batch) error {
		for _, e := range unsure.entries {
			if err := checkPath(e.Path); err != nil {
				return err
			}
			if err := b.Require(e.Sum, e.Size); err != nil {
				return fmt.Errorf("cannot save the tree: %q: %w", e.Path, err)
			}
		}
		return putTree(b, t)
	})
}

// putTree adds t's manifest to a batch.
func putTree(b *blob.Batch, t *Tree) error {
	id, pages, err := encodeManifest(t.entries, func(sum blob.Sum, data []byte) error { return b.AddHashed(context.Background(), sum, data) })
	if err == nil {
		t.once.Do(func() { t.id, t.pages = id, pages })
		b.KeepRoot(blob.Sum(id))
	}
	return err
}

// Load returns a stored tree, having verified its manifest. It fails with
// ErrMissing or ErrCorrupt.
func (s *Store) Load(id ID) (*Tree, error) { return s.LoadBeside(id, &Tree{}) }

// LoadBeside is Load that takes from a similar tree the pages that they share.
func (s *Store) LoadBeside(id ID, similar *Tree) (*Tree, error) {
	if similar.Len() > 0 && similar.ID() == id {
		return similar, nil
	}
	pages, err := s.pages(id)
	if err != nil {
		return nil, err
	}
	t, err := s.readPages(id, pages, similar.pages)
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
	a, errFrom := s.readPages(from, slices.DeleteFunc(pagesFrom, func(page blob.Sum) bool { return inTo[page] }), nil)
	b, errTo := s.readPages(to, slices.DeleteFunc(pagesTo, func(page blob.Sum) bool { return inFrom[page] }), nil)
	if err := cmp.Or(errFrom, errTo); err != nil {
		return nil, err
	}
	return Diff(a, b), nil
}

// readPages returns the entries on some pages of a tree. It reads only those
// that are not among known.
func (s *Store) readPages(id ID, sums []blob.Sum, known []page) (*Tree, error) {
	const leastEntry = 4 + len(blob.Sum{})
	shared := make(map[blob.Sum][]Entry, len(known))
	for _, p := range known {
		shared[p.sum] = p.entries
	}
	texts, most := make([]string, len(sums)), 0
	for i, sum := range sums {
		if most += len(shared[sum]); shared[sum] != nil {
			continue
		}
		text, err := s.Get(sum)
		if err != nil {
			return nil, fmt.Errorf("tree %.12s: %w", id, err)
		}
		texts[i], most = codec.OwnString(text), most+len(text)/leastEntry
	}
	t := &Tree{entries: makeLarge[Entry](most)[:0]}
	for i, sum := range sums {
		from, ok := len(t.entries), false
		if same := shared[sum]; same != nil {
			t.entries, ok = append(t.entries, same...), from == 0 || t.entries[from-1].Path < same[0].Path
		} else {
			t.entries, ok = decodePage(t.entries, texts[i])
		}
		if !ok {
			return nil, invalidPage(id)
		}
	}
	return t, nil
}

func invalidPage(id ID) error {
	return fmt.Errorf("tree %.12s: %w: its list of files is not valid", id, blob.ErrCorrupt)
}

// IsManifest reports whether a blob is a tree's manifest, so that its sum is an ID.
func IsManifest(data []byte) bool {
	rest, ok := bytes.CutPrefix(data, []byte(ManifestHeader))
	return ok && len(rest)%len(blob.Sum{}) == 0
}

func (s *Store) pages(id ID) ([]blob.Sum, error) {
	top, err := s.Get(blob.Sum(id))
	if err != nil {
		return nil, fmt.Errorf("tree %.12s: %w", id, err)
	}
	if !IsManifest(top) {
		return nil, fmt.Errorf("tree %.12s: %w: it is not a tree that this version can read", id, blob.ErrCorrupt)
	}
	return pagesIn(top), nil
}

func pagesIn(manifest []byte) (pages []blob.Sum) {
	for sum := range slices.Chunk(manifest[len(ManifestHeader):], len(blob.Sum{})) {
		pages = append(pages, blob.Sum(sum))
	}
	return pages
}

// Manifest lists the blobs that describe a stored tree.
func (s *Store) Manifest(id ID) ([]blob.Sum, error) {
	pages, err := s.pages(id)
	return append(pages, blob.Sum(id)), err
}
