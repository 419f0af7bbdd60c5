package config

import "testing"

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		glob, name string
		want       bool
	}{
		{"*.snap", "a/b.snap", true},
		{"/*.snap", "a/b.snap", false},
		{"docs/", "web/docs/a.md", true},
		{"web/docs", "old/web/docs/a.md", false},
		{"cafe\u0301/*", "caf\u00e9/menu", true},
		{"caf\u00e9/*", "cafe\u0301/menu", true},
	} {
		if got := Match([]string{c.glob}, c.name); got != c.want {
			t.Errorf("%q on %q: got %t", c.glob, c.name, got)
		}
	}
}
