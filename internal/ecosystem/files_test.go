package ecosystem

import (
	"io/fs"
	"maps"
	"slices"
)

// memory is a tree held in a map.
type memory map[string]string

func (m memory) Paths() []string { return slices.Sorted(maps.Keys(m)) }

func (m memory) ReadFile(p string) ([]byte, error) {
	text, ok := m[p]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return []byte(text), nil
}

const removed = "<removed>"

func (m memory) with(changes memory) memory {
	out := memory{}
	maps.Copy(out, m)
	maps.Copy(out, changes)
	maps.DeleteFunc(out, func(_, text string) bool { return text == removed })
	return out
}
