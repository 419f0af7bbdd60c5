package blob

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"hash"
	"io"
	"os"
	"path/filepath"

	"loopproof/internal/sys/disk"
)

func (s *Store) largePath(sum Sum) string { return filepath.Join(s.dir, largeDir, sum.String()) }

// Refresh lists the packs again, so that Holds sees what other processes have stored.
func (s *Store) Refresh() error { return s.packs.refresh() }

// Holds is a quicker Has for a blob of known size. It searches the packs as they
// were last listed, by Refresh or at the start of a Write.
func (s *Store) Holds(sum Sum, size int64) bool {
	if size <= MaxPacked {
		return s.packs.has(sum)
	}
	info, err := os.Lstat(s.largePath(sum))
	return err == nil && info.Size() == size
}

// Has reports whether the blob is stored and not known to be damaged.
func (s *Store) Has(sum Sum) bool {
	if disk.Exists(s.largePath(sum)) {
		return true
	}
	return s.packs.refresh() == nil && s.packs.has(sum)
}

// Locate gives the file that holds each blob, or "" for one that is missing or
// known to be damaged. Small blobs share a file. It reads no content that is here.
func (s *Store) Locate(sums []Sum) ([]string, error) {
	if err := cmp.Or(s.Fetch(sums...), s.packs.refresh()); err != nil {
		return nil, err
	}
	files := make([]string, len(sums))
	for i, sum := range sums {
		if pack := s.packs.holder(sum); pack != "" {
			files[i] = filepath.Join(s.dir, packDir, pack)
		} else if disk.Exists(s.largePath(sum)) {
			files[i] = s.largePath(sum)
		}
	}
	return files, nil
}

// Get returns a blob, verified. It fails with ErrMissing or ErrCorrupt.
func (s *Store) Get(sum Sum) ([]byte, error) {
	data, large, err := s.find(sum)
	if large == nil {
		return data, err
	}
	defer large.Close()
	if data, err = io.ReadAll(large); err != nil {
		return nil, err
	}
	return data, nil
}

// Reader streams a blob. If the blob is damaged, the error is ErrCorrupt, at
// the latest in place of io.EOF.
func (s *Store) Reader(sum Sum) (io.ReadCloser, error) {
	data, large, err := s.find(sum)
	if err != nil || large != nil {
		return large, err
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}

// find returns a packed blob's bytes, or a reader of a large one.
func (s *Store) find(sum Sum) (data []byte, large io.ReadCloser, err error) {
	if data, large, err = s.findHere(sum); s.source == nil || !errors.Is(err, ErrMissing) && !errors.Is(err, ErrCorrupt) {
		return data, large, err
	}
	if err := s.Fetch(sum); err != nil {
		return nil, nil, err
	}
	return s.findHere(sum)
}

func (s *Store) findHere(sum Sum) (data []byte, large io.ReadCloser, err error) {
	if data, ok := s.packs.get(sum); ok {
		return data, nil, nil
	}
	f, err := os.Open(s.largePath(sum))
	if err == nil {
		return nil, &verifier{store: s, file: f, want: sum, hash: sha256.New()}, nil
	} else if !disk.Gone(err) {
		return nil, nil, err
	}
	if err := s.packs.refresh(); err != nil {
		return nil, nil, err
	}
	if data, ok := s.packs.get(sum); ok {
		return data, nil, nil
	}
	return nil, nil, s.missing(sum)
}

// Verify reads a whole blob, and fails as Get does.
func (s *Store) Verify(ctx context.Context, sum Sum) error {
	r, err := s.Reader(sum)
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = disk.Copy(ctx, io.Discard, r)
	return err
}

// verifier reads a large blob, and sets it aside if it turns out damaged.
type verifier struct {
	store *Store
	file  *os.File
	want  Sum
	hash  hash.Hash
}

func (v *verifier) Read(p []byte) (int, error) {
	n, err := v.file.Read(p)
	v.hash.Write(p[:n])
	if err != io.EOF || Sum(v.hash.Sum(nil)) == v.want {
		return n, err
	}
	// Another process may have repaired it meanwhile, and the store may be read-only.
	read, errRead := v.file.Stat()
	named, errNamed := os.Stat(v.file.Name())
	if errRead == nil && errNamed == nil && os.SameFile(read, named) {
		_ = os.Rename(v.file.Name(), filepath.Join(v.store.dir, damagedDir, v.want.String()))
	}
	return n, v.store.corrupt(v.want)
}

func (v *verifier) Close() error { return v.file.Close() }

// PackOf names the pack that holds a small blob, or gives "". Like Holds, it
// searches the packs as last listed. A caller that remembers the name can later
// ask PackIsSound once, in place of Holds for each of the pack's blobs.
func (s *Store) PackOf(sum Sum) string { return s.packs.holder(sum) }

// PackIsSound reports whether a pack was there at the last listing, and no damage
// is known anywhere in the store.
func (s *Store) PackIsSound(name string) bool { return s.packs.sound(name) }
