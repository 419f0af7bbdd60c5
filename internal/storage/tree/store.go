package tree

import (
	"bufio"
	"bytes"
	"io"
	"maps"
	"slices"
	"sync"

	"loopproof/internal/storage/blob"
)

// A Store is a blob store that also holds trees, and caches about the folders
// that it has scanned. Any number of goroutines and processes may use it at once.
type Store struct {
	*blob.Store
	hasSource bool
	// loans holds each *loan by its lender.
	loans sync.Map
}

// Open opens the store in dir, creating it if need be. It fails as blob.Open does.
func Open(dir string) (*Store, error) {
	blobs, err := blob.Open(dir)
	if err != nil {
		return nil, err
	}
	return &Store{Store: blobs}, nil
}

// SetSource makes the store fetch what it lacks, when that is first read or saved.
// A manifest comes with its pages, but not with its files. A nil source ends
// that. Call it before the store is used.
func (s *Store) SetSource(source blob.Source) {
	if s.hasSource = source != nil; s.hasSource {
		source = s.withPages(source)
	}
	s.Store.SetSource(source)
}

// withPages makes a source follow the manifests that it gives with their pages,
// all in one request.
func (s *Store) withPages(source blob.Source) blob.Source {
	return func(sums []blob.Sum, keep func(blob.Sum, io.Reader) error) error {
		var pages []blob.Sum
		err := source(sums, func(sum blob.Sum, content io.Reader) error {
			r := bufio.NewReader(content)
			if head, _ := r.Peek(len(ManifestHeader)); string(head) != ManifestHeader {
				return keep(sum, r)
			}
			var manifest bytes.Buffer
			err := keep(sum, io.TeeReader(r, &manifest))
			// A file may begin as a manifest does, and be none.
			if IsManifest(manifest.Bytes()) {
				pages = append(pages, pagesIn(manifest.Bytes())...)
			}
			return err
		})
		if err != nil || len(pages) == 0 {
			return err
		}
		if pages, err = s.Lacking(slices.Collect(maps.Keys(setOf(pages...)))); err != nil || len(pages) == 0 {
			return err
		}
		return source(pages, keep)
	}
}
