package tree

import (
	"path/filepath"
	"testing"
)

func TestAVersionThatWasSetAsideIsNeverOverwritten(t *testing.T) {
	t.Parallel()
	root, start := files{".gitignore": ".env\n", ".env": "mine"}.write(t, t.TempDir()), t.TempDir()
	later, aside, rules := filepath.Join(t.TempDir(), "later"), t.TempDir(), must(Freeze(root, Options{}))
	// Each launch has a guard of its own, as after a restart.
	for _, written := range []string{"the builder's", "mine", "other"} {
		g := IgnoredGuard{Root: root, Rules: rules, Start: start, Later: later, Remade: func(string) bool { return false }}
		check(t, g.Before(t.Context()))
		files{".env": written}.write(t, root)
		_, replaced, err := g.After(t.Context(), aside)
		check(t, err)
		wantPaths(t, replaced, ".env")
	}
	wantFiles(t, aside, files{".env": "mine", ".env.2": "the builder's"})
}
