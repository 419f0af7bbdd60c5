package tree

import (
	"io/fs"
	"path"
	"strings"
)

// maxLinks bounds the links followed for one path, as the kernel does.
const maxLinks = 40

// Files reads the files of a stored tree.
type Files struct {
	store *Store
	tree  *Tree
}

// Files returns a reader of t's files, whose contents must be in the store.
func (s *Store) Files(t *Tree) Files { return Files{s, t} }

// Paths returns the tree's sorted paths.
func (f Files) Paths() []string { return f.tree.Paths() }

// ReadFile returns the content at a slash path, following links. A folder, or a
// link that dangles, loops or leaves the tree, gives fs.ErrNotExist.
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
		data, err := f.store.Get(e.Sum)
		if err != nil {
			return nil, &fs.PathError{Op: "read", Path: name, Err: err}
		}
		if e.Mode != Link {
			return data, nil
		}
		at, rest = parent(at), string(data)+"/"+rest
		links++
	}
	return nil, &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist}
}
