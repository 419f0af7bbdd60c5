package tree

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"loopproof/internal/storage/blob"
)

// A child is a name in a folder.
type child struct {
	name   string
	kind   kind
	cached string // from the stat cache: the file's stamp and its sum, or ""
}

const cachedSize = uint64(stampSize + len(blob.Sum{}))

func (c *child) stamp() stamp { return decodeStamp(c.cached) }

func (c *child) sum() (s blob.Sum) {
	copy(s[:], c.cached[stampSize:])
	return s
}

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
