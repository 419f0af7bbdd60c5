package checklist

import (
	"slices"
	"strings"
	"testing"
)

var plans = map[string][]string{
	"Just do it.\n- a list [ ] of words":                                       nil,
	"# Plan\n- [ ] a\n- [x] b\n\nA note.\n* [ ] c":                             {"a", "b (ticked)", "c"},
	"1. [ ] a\n   - [ ] part\n\n   why\n2) [X] b\n\t- [ ] part":                {"a\n   - [ ] part\n\n   why", "b\n\t- [ ] part (ticked)"},
	"- Stage one\n  - [ ] a\n  - [ ] b":                                        {"a", "b"},
	"# P\n## Context\nSo.\n### T1\n- [ ] a\n#### Why\nSo.\n### T2 ##\n- [x] b": {"T1\n- [ ] a\n#### Why\nSo.", "T2\n- [x] b (ticked)"},
	"- [ ] first\n# A\n- [ ] a\n# B\n- [ ] b\n# Notes\nSo.":                    {"first", "A\n- [ ] a", "B\n- [ ] b"},
	"A\n---\n- [ ] a\n\nB\n---\n- [ ] b":                                       {"A\n---\n- [ ] a", "B\n---\n- [ ] b"},
	"```md\n- [ ] no\n```\n<!--\n- [ ] no\n-->\n- [ ] a\n  ~~~\n  # no\n  ~~~": {"a\n  ~~~\n  # no\n  ~~~"},
}

func TestParse(t *testing.T) {
	for text, want := range plans {
		for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") + "\r\n"} {
			var got []string
			for _, item := range Parse(saved) {
				got = append(got, item.Task+map[bool]string{true: " (ticked)"}[item.Ticked])
			}
			if !slices.Equal(got, want) {
				t.Errorf("%q: got %q, want %q", saved, got, want)
			}
		}
	}
}

func TestPassedOver(t *testing.T) {
	const plan = "- [x] a\n  - [ ] under\n- [~] begun\n- [] slip\n> - [ ] quoted\n- [ ] b\n  - [~] part\n- [1] a source\n```\n- [ ] code\n```"
	if got, want := PassedOver(plan), []string{"- [ ] under", "- [~] begun", "- [] slip", "> - [ ] quoted"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzTick(f *testing.F) {
	for text := range plans {
		f.Add("\ufeff" + text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		items := Parse(text)
		for i, item := range items {
			ticked := item.Tick(text)
			after := Parse(ticked)
			if len(after) != len(items) || len(ticked) != len(text) {
				t.Fatalf("ticking item %d gave %q", i, ticked)
			}
			for j := range items {
				if after[j].Ticked != (j == i || items[j].Ticked) {
					t.Fatalf("ticking item %d left item %d wrong in %q", i, j, ticked)
				}
			}
		}
	})
}

func TestMergeTicks(t *testing.T) {
	const base, ticked = "- [ ] a\n- [ ] b\n", "- [ ] a\n- [x] b\n"
	for _, c := range []struct{ ours, base, theirs, want string }{
		{base + "- [ ] c\n", base, ticked, ticked + "- [ ] c\n"},
		{"- [x] a, reworded\n- [ ] b\n", base, ticked, "- [x] a, reworded\n- [x] b\n"},
		{ticked + "- [ ] c\n", ticked, base, base + "- [ ] c\n"},
		{"- [ ] a\n- [ ] a\n- [ ] c\n", "- [ ] a\n- [ ] a\n", "- [ ] a\n- [x] a\n", "- [ ] a\n- [x] a\n- [ ] c\n"},
		{"- [ ] a\n- [ ] b, and more\n", base, ticked, ""},
		{base + "- [ ] c\n", base, "- [ ] z\n- [x] b\n", ""},
	} {
		if got, ok := MergeTicks(c.ours, c.base, c.theirs); ok != (c.want != "") || ok && got != c.want {
			t.Errorf("%q with %q to %q: got %q, %t, want %q", c.ours, c.base, c.theirs, got, ok, c.want)
		}
	}
}
