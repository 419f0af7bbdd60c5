package tree

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"io"
	"sync"

	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/git"
	"loopproof/internal/sys/codec"
)

// objectCache maps git's ids to sums, for the commit last read in a folder, so
// that reading another imports only what differs.
const objectCache = "objects"

// An objectIndex holds the size and the sum of each blob, by git's id for it.
// A scan can fill it, so that git is not asked for what the working copy has.
type objectIndex struct {
	newHash func(size int64) hash.Hash
	mu      sync.Mutex
	known   map[string]Entry
}

func newObjectIndex(commit string) *objectIndex {
	return &objectIndex{newHash: git.BlobHasher(commit), known: map[string]Entry{}}
}

// digest passes a file of that size through another digest, and learns git's id
// for it on the way. A nil index learns nothing.
func (x *objectIndex) digest(ctx context.Context, digest digestFunc, file io.Reader, size int64) (blob.Sum, int64, error) {
	if x == nil {
		return digest(ctx, file)
	}
	id := x.newHash(size)
	sum, read, err := digest(ctx, io.TeeReader(file, id))
	if key := hex.EncodeToString(id.Sum(nil)); err == nil && read == size {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.known[key] = Entry{Size: size, Sum: sum}
	}
	return sum, read, err
}

// importBlobs adds to b the raw contents of a checkout's files, and returns their entries.
func (s *Store) importBlobs(ctx context.Context, b *blob.Batch, c *repoAtCommit, x *objectIndex) ([]Entry, error) {
	dir, objects := c.folder(), c.blobs
	for d := (codec.Decoder{Rest: s.readCache(objectCache, dir, "")}); d.More(); {
		id := d.Text()
		x.known[id] = Entry{Size: int64(d.Uvarint()), Sum: decodeSum(&d)}
	}
	entries := make([]Entry, len(objects))
	if err := parallel(ctx, len(objects), func(i int) error {
		if e, ok := x.known[objects[i].ID]; ok && s.Holds(e.Sum, e.Size) {
			entries[i] = e
		}
		return nil
	}); err != nil {
		return nil, err
	}
	var wanted []git.Object
	for i, o := range objects {
		if entries[i].Sum.IsZero() {
			wanted = append(wanted, o)
		}
	}
	if err := c.ReadBlobs(ctx, wanted, func(o git.Object, content io.Reader) error {
		sum, size, err := b.Add(ctx, content)
		x.known[o.ID] = Entry{Size: size, Sum: sum}
		return err
	}); err != nil {
		return nil, err
	}
	record := make([]byte, 0, len(objects)*80)
	for i, o := range objects {
		e := &entries[i]
		if e.Sum.IsZero() {
			*e = x.known[o.ID]
		}
		e.Path, e.Mode = o.Path, modeFromGit(o.Mode)
		record = append(binary.AppendUvarint(codec.AppendString(record, o.ID), uint64(e.Size)), e.Sum[:]...)
	}
	s.writeCache(objectCache, dir, "", record)
	return entries, nil
}
