package tree

import (
	"errors"
	"testing"
)

// The scan starts as if it had found nearly MaxFiles elsewhere.
func TestTooManyFilesAreRefused(t *testing.T) {
	t.Parallel()
	root := files{".gitignore": "*.log\nbuilt/\n", "a": "", "src/b": "", "x.log": "", "built/c": ""}.write(t, t.TempDir())
	const counted = 4 // .gitignore, a, src and src/b
	for room, want := range map[int64]error{counted: nil, counted - 1: ErrTooBig} {
		sc := &scanner{lister: must(uncachedLister(root)), rules: must(Freeze(root, Options{}))}
		sc.found.Store(MaxFiles - room)
		if _, _, err := sc.find(t.Context()); !errors.Is(err, want) {
			t.Errorf("with room for %d: got %v, want %v", room, err, want)
		}
	}
}
