package tree

import "testing"

func TestUndone(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	for name, c := range map[string]struct {
		committed, before, after files
		want                     bool
	}{
		"stashed":                   {files{"f": "a\n"}, files{"f": "a\nmine\n"}, files{"f": "a\n"}, true},
		"stashed, then edited":      {files{"f": "a\n}\n"}, files{"f": "a\n}\nmine {\n}\n"}, files{"f": "a\n}\nfix {\n}\n"}, true},
		"a deleted line is back":    {files{"f": "a\nb\n"}, files{"f": "a\n"}, files{"f": "a\nb\nfix\n"}, true},
		"a deleted file is back":    {files{"f": "a\n"}, files{}, files{"f": "a\n"}, true},
		"cleaned":                   {files{}, files{"f": "mine\n"}, files{}, true},
		"an edited file is deleted": {files{"f": "a\n"}, files{"f": "mine\n"}, files{}, true},
		"built on":                  {files{"f": "a\n"}, files{"f": "a\nmine\n"}, files{"f": "fix\nmine\n"}, false},
		"corrected":                 {files{"f": "x=1\n"}, files{"f": "x=2\n"}, files{"f": "x=3\n"}, false},
		"moved":                     {files{}, files{"f": "mine\n"}, files{"g": "mine\n"}, false},
		"untracked, and edited":     {files{}, files{"f": "bad\n"}, files{"f": "ok\n"}, false},
		"nothing was uncommitted":   {files{"f": "a\n", "g": "b\n"}, files{"f": "a\n", "g": "b\n"}, files{"f": "fix\n"}, false},
		"only line ends differed":   {files{"f": "a\n"}, files{"f": "a\r\n"}, files{"f": "a\r\nfix\r\n"}, false},
	} {
		got := must(s.Undone(c.committed.stored(t, s), c.before.stored(t, s), c.after.stored(t, s), nil))
		if len(got) > 0 != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
