package tree

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"loopproof/internal/sys/slash"
)

const (
	// maxLinks bounds the links followed for one path, as the kernel does.
	maxLinks = 40
	// maxRead keeps an asset from being taken into memory as if it were source.
	maxRead = 64 << 20
)

// Files reads the files of a stored tree.
type Files struct {
	store *Store
	tree  *Tree
}

// Files returns a reader of t's files, whose contents must be in the store.
func (s *Store) Files(t *Tree) Files { return Files{s, t} }

// Paths returns the tree's sorted paths, which the caller must not change.
func (f Files) Paths() []string { return f.tree.sharedPaths() }

// ReadFile returns the content at a slash path, following links. A folder, or a
// link that dangles, loops or leaves the tree, gives fs.ErrNotExist. A file
// past maxRead is an error too.
func (f Files) ReadFile(name string) ([]byte, error) {
	at, rest := "", name
	for links := 0; rest != "" && links <= maxLinks && !path.IsAbs(rest); {
		var step string
		step, rest, _ = strings.Cut(rest, "/")
		rest = strings.TrimLeft(rest, "/")
		if at = path.Join(at, step); at == ".." {
			break
		}
		e, ok := f.tree.Lookup(at)
		if !ok {
			continue
		}
		if e.Mode != Link && rest != "" {
			break
		}
		if e.Size > maxRead {
			return nil, &fs.PathError{Op: "read", Path: name, Err: fmt.Errorf("it is over %d MiB, too large to read as text", maxRead>>20)}
		}
		data, err := f.store.Get(e.Sum)
		if err != nil {
			return nil, &fs.PathError{Op: "read", Path: name, Err: err}
		}
		if e.Mode != Link {
			return data, nil
		}
		at, rest = slash.Dir(at), string(data)+"/"+rest
		links++
	}
	return nil, &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist}
}
