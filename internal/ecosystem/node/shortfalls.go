package node

import (
	"path/filepath"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

const compilers = match.Words("tsc tsgo vue-tsc")

// syntaxCodes are the errors of TypeScript's scanner and parser. With one of them
// in any file, the compiler checks no types at all.
const syntaxCodes = `100[2357]|101[0-2]|1034|106[89]|1084|1109|1110|1121|112[4-9]|113\d|114[0-6]|116[01]|117[7-9]|118[015]|119[89]|1209|1260|` +
	`135[1-379]|138[125-9]|1390|143[3-9]|144[0-3]|1472|147[78]|148[7-9]|1490|2657|2754|2809|2819|618[89]|80(?:0[2-9]|1[0-7])|170(?:0[2678]|1[45]|21)|180(?:09|26|29|30)`

var shortfalls = []ecosystem.Shortfall{
	{Tools: "eslint", Lapse: ecosystem.NoInput, Form: match.Regexp(`^No files matching the pattern |^You are linting .* are ignored`)},
	{Tools: "eslint", Lapse: ecosystem.BadSettings, Form: match.Regexp(`^ESLint couldn't (?:find|determine) |^(?:Config|Type)Error: (?:Config |Key )|^Error \[ERR_MODULE_NOT_FOUND\]`)},
	{Tools: "eslint", Lapse: ecosystem.Crashed, Form: match.Regexp(`^ESLint: \d+\.\d+`)},
	{Tools: compilers, Lapse: ecosystem.NoInput, Form: match.Regexp(`error TS1800[23]: |^tsc: The TypeScript Compiler - Version`)},
	// An error that has no place, or lies in a tsconfig, is about the program as a whole.
	{Tools: compilers, Lapse: ecosystem.BadSettings, Form: match.Regexp(`^(?:\S*[tj]sconfig[^\s/]*\.json(?:\(\d+,\d+\):|:\d+:\d+ -) )?error TS\d+: `)},
	{Tools: compilers, Lapse: ecosystem.Crashed, Form: match.Regexp(`^(?:Error: Debug Failure|RangeError: Maximum call stack)`)},
	{Tools: compilers, Form: match.Regexp(` error TS(?:` + syntaxCodes + `): `)},
}

// unread knows that no rule runs on a file that does not parse.
func unread(f proof.Finding) string {
	if strings.Contains(f.Text, " Parsing error: ") {
		return f.File
	}
	return ""
}

var noEmit = match.Regexp(`"noEmit"\s*:\s*true`)

// emits reports whether the compiler writes JavaScript.
func emits(c shell.Call) bool {
	if !c.Is(compilers) || c.Args.Has("--noEmit", "--noemit") {
		return false
	}
	settings := filepath.FromSlash(c.Dir)
	for _, named := range c.Args.Values("-p", "--project") {
		settings = results.Abs(settings, named)
	}
	return !noEmit.Matches(results.ReadText(settings) + results.ReadText(filepath.Join(settings, "tsconfig.json")))
}
