package ecosystem

import (
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

// A Suppression tells a linter, type checker or coverage tool to look away.
type Suppression struct {
	Path string
	Line int
	Text string
}

var (
	suppressingComment = match.Regexp(`(?m)(?:^|//|/\*|#)[\s*/!]*(` +
		`nolint\b|lint:(?:file-)?ignore\b|nosec\b|revive:disable|NOLINT|NOSONAR|` +
		`(?i:(?:ruff: *|flake8: *)?noqa\b)|(?:type|pyright|ty|pyrefly): *ignore\b|mypy: *(?:ignore-errors|disable-error-code|allow-)|` +
		`pyright: *(?:basic|report\w+ *= *(?:false|none))|pylint: *(?:disable|skip-file)|(?i:pragma:? *no *(?:cover|branch))|` +
		`(?:es|ox|style|ts)lint[-:]disable|eslint +[\w@/-]+ *: *["']?(?:off|0)|(?:biome|prettier|deno-lint)-ignore|` +
		`@ts-(?:ignore|expect-error|nocheck)|(?:istanbul|c8|v8|node:coverage) +(?:ignore|disable)|` +
		`shellcheck +disable|rubocop:disable|swiftlint:disable|@phpstan-ignore)[^\r\n]*`)
	suppressingCode = match.Regexp(`#!?\[\s*(?:cfg_attr\([^\]]*?,\s*)?(?:allow|expect|coverage)\s*\([^\]]*\]|@Suppress(?:Warnings)?\([^)]*\)|#pragma warning disable.*`)
)

// Suppressions lists those that the change adds. One that only moved, within a
// file or between files, is not new.
func Suppressions(base, candidate Files, changed []string) []Suppression {
	before, now := newTree(base), newTree(candidate)
	var old, added []suppression
	for _, p := range changed {
		if IsCode(p) && !vendored(p) {
			old = append(old, suppressionsIn(p, before.text(p))...)
			added = append(added, suppressionsIn(p, now.text(p))...)
		}
	}
	for _, key := range []func(suppression) string{
		func(s suppression) string { return s.Path + apart + s.Text + apart + s.code },
		func(s suppression) string { return s.Text + apart + s.code },
		func(s suppression) string { return s.Path + apart + s.Text },
	} {
		old, added = without(old, added, key), without(added, old, key)
	}
	var out []Suppression
	for _, s := range added {
		out = append(out, s.Suppression)
	}
	return out
}

// without drops one item of list for each item of other that has the same key.
func without(list, other []suppression, key func(suppression) string) []suppression {
	count := map[string]int{}
	for _, s := range other {
		count[key(s)]++
	}
	return filter(list, func(s suppression) bool {
		count[key(s)]--
		return count[key(s)] < 0
	})
}

type suppression struct {
	Suppression
	// code is the line that it applies to.
	code string
}

func suppressionsIn(p, text string) []suppression {
	var found []suppression
	add := func(start, end int) {
		code := strings.Trim(text[lineStart(text, start):start], " \t/*#{")
		if next := lineEnd(text, end); code == "" && next < len(text) {
			code = text[next+1 : lineEnd(text, next+1)]
		}
		what := strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(text[start:end]), "*/"))
		found = append(found, suppression{Suppression{p, lineAt(text, start), what}, strings.Join(strings.Fields(code), "")})
	}
	spans := scanText(p, text)
	for _, s := range filter(spans, func(s span) bool { return s.comment }) {
		for _, m := range suppressingComment.Compiled().FindAllStringSubmatchIndex(text[s.start:s.end], -1) {
			add(s.start+m[2], s.start+m[1])
		}
	}
	if lang := languageOf(p); lang == langRust || lang == langOther {
		for _, m := range suppressingCode.Compiled().FindAllStringIndex(text, -1) {
			if !slices.ContainsFunc(spans, func(s span) bool { return s.start <= m[0] && m[0] < s.end }) {
				add(m[0], m[1])
			}
		}
	}
	slices.SortStableFunc(found, func(a, b suppression) int { return a.Line - b.Line })
	return found
}
