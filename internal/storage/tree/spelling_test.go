package tree

import (
	"testing"

	"loopproof/internal/storage/git"
)

func TestACommitIsRespelledOnlyWhereTheDiskConfusesNames(t *testing.T) {
	t.Parallel()
	s, mac := newStore(t), git.Settings{"core.ignorecase": "true", "core.precomposeunicode": "true"}
	// Each file is made alone, so that the test means the same on any disk.
	treeOf := func(all files) *Tree {
		whole := &Tree{}
		for name, text := range all {
			e := files{"f": text}.stored(t, s).entries[0]
			e.Path = name
			whole = whole.With([]Entry{e}, nil)
		}
		return whole
	}
	for name, c := range map[string]struct {
		config          git.Settings
		commit, present files
		changed         []string
	}{
		"accents":          {mac, files{"\u00e9/a": "1"}, files{"e\u0301/a": "1"}, nil},
		"accents, edited":  {mac, files{"\u00e9": "1"}, files{"e\u0301": "2"}, []string{"e\u0301"}},
		"accents on Linux": {nil, files{"\u00e9": "1"}, files{"e\u0301": "1"}, []string{"e\u0301", "\u00e9"}},
		"twins":            {mac, files{"A": "1", "a": "2"}, files{"A": "2"}, nil},
		"twins, edited":    {mac, files{"A": "1", "a": "2"}, files{"A": "3"}, []string{"A"}},
		"a renamed test":   {mac, files{"test_a": "1"}, files{"TEST_a": "1"}, []string{"TEST_a", "test_a"}},
	} {
		t.Run(name, func(t *testing.T) {
			present := treeOf(c.present)
			wantPaths(t, changedPaths(respelled(treeOf(c.commit), present, c.config), present), c.changed...)
		})
	}
}
