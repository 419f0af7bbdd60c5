package config

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/jsonc"
)

const everySetting = `{
  "$schema": "./schema.json",
  "proof": {
    "test": "go test ./... // not a comment",
    "lint": false,
    "browser": true,
    "tests": {"command": "make é😀", "kind": "lint", "dir": "./web/", "junit": "out/*.xml"},
    "typecheck": {}
  },
  "agent": "codex", "model": "m-1", "scope": "site_v1.2",
  "protect": ["./migrations/", "app/\\[id\\]/*.ts"],
  "allow_test_changes": ["**/*.snap"],
  "tolerate": ["TestSlow/a b"],
  "include_ignored": [" /dist"],
  "inputs": [".env", "$DATABASE_URL"],
  "holdout": "../held",
  "worker": {"setup": "npm ci"},
  "sandbox": {"network": true, "write": ["~/out"]},
  "budget_usd": 2.01E+00, "max_iterations": 5.0, "no_progress_k": 0,
  "timeout": "1h30m", "command_timeout": 0, "terminate_grace": "0"
}
`

func utf16Of(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

// asSaved returns a file as different editors would save it, line for line.
func asSaved(text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	return map[string]string{
		"clean":            text,
		"BOM":              "\uFEFF" + text,
		"CRLF":             crlf,
		"CR":               strings.ReplaceAll(text, "\n", "\r"),
		"Ctrl-Z":           crlf + "\x1a",
		"no final newline": strings.TrimSuffix(text, "\n"),
		"UTF-16LE":         utf16Of(crlf, binary.LittleEndian),
		"UTF-16BE":         utf16Of(text, binary.BigEndian),
		"UTF-16LE BOM":     utf16Of("\uFEFF"+crlf, binary.LittleEndian),
		"UTF-16BE BOM":     utf16Of("\uFEFF"+text, binary.BigEndian),
	}
}

func TestParseReadsEverySettingHoweverSaved(t *testing.T) {
	want := Settings{
		Schema: "./schema.json",
		Proof: Proof{
			{Name: "test", Command: "go test ./... // not a comment", Line: 4},
			{Name: "lint", Off: true, Line: 5},
			{Name: "browser", Line: 6},
			{Name: "tests", Command: "make é😀", Kind: proof.KindLint, Dir: "web", JUnit: "out/*.xml", Line: 7},
			{Name: "typecheck", Line: 8},
		},
		Agent: "codex", Model: "m-1", Scope: "site_v1.2",
		Protect: []string{"./migrations/", `app/\[id\]/*.ts`}, AllowTestChanges: []string{"**/*.snap"},
		Tolerate: []string{"TestSlow/a b"}, Include: []string{"/dist"}, Inputs: []string{".env", "$DATABASE_URL"},
		Worker: WorkerSettings{Setup: "npm ci"}, Sandbox: SandboxSettings{Enabled: true, Network: true, Write: []string{"~/out"}},
		Money: new(Dollars(2_010_000)), Holdout: "../held", MaxIterations: new(5), NoProgressK: new(0),
		Timeout: new(Duration(90 * time.Minute)), CommandTimeout: new(Duration(0)), TerminateGrace: new(Duration(0)),
	}
	relaxed := strings.NewReplacer(",\n", ", // it's “fine”\n", "{}\n", "{/**/},\n", `"],`, `",],`, "\n}\n", ",\n} // end").Replace(everySetting)
	for _, text := range []string{everySetting, relaxed} {
		for name, file := range asSaved(text) {
			if got, err := Parse([]byte(file)); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s: %v\ngot  %+v\nwant %+v", name, err, got, want)
			}
		}
	}
}

func TestTheSandboxIsOnByItsSettingOrItsFlag(t *testing.T) {
	for setting, on := range map[string]bool{`true`: true, `false`: false, `{}`: true, `{"enabled": false, "network": true}`: false} {
		s, err := Parse([]byte(`{"sandbox": ` + setting + `}`))
		if got := Confinement(s, Flags{}); err != nil || (got != nil) != on {
			t.Errorf("%s: got %+v, %v", setting, got, err)
		}
		if got := Confinement(s, Flags{Sandbox: new(true)}); got == nil || got.Network != strings.Contains(setting, "network") {
			t.Errorf("%s, with the flag: got %+v", setting, got)
		}
	}
}

func TestParseOfAnEmptyFileSetsNothing(t *testing.T) {
	for _, text := range []string{"", " \n\t\n", "// later", "/* later */\n", "{}"} {
		for name, file := range asSaved(text) {
			if got, err := Parse([]byte(file)); err != nil || !reflect.DeepEqual(got, Settings{}) {
				t.Errorf("%q as %s: %+v, %v", text, name, got, err)
			}
		}
	}
}

// badLines each go on line 3 of a sound file.
var badLines = map[string]string{
	`"sandbox": "yes"`:                      `sandbox must be true, false or an object`,
	`"sandbox": {"networks": true}`:         `did you mean "network"?`,
	`"protcet": []`:                         `unknown key "protcet"; did you mean "protect"?`,
	`"Agent": "claude"`:                     `did you mean "agent"?`,
	`"maxIterations": 3`:                    `did you mean "max_iterations"?`,
	`"zzz": 1`:                              `the keys are $schema, proof, agent`,
	`"test": "make"`:                        `belongs under "proof"`,
	`"proof": {"a": {"comand": "x"}}`:       `unknown key "comand" in proof.a; did you mean "command"?`,
	`"\u0024schema": "x"`:                   `"$schema" is repeated from line 2`,
	`"proof": {"a": "x", "a": "y"}`:         `"a" is repeated from line 3`,
	`"proof": {"tset": true}`:               `did you mean "test"?`,
	`"proof": {"Lint": false}`:              `did you mean "lint"?`,
	`"proof": {"type-check@web": false}`:    `did you mean "typecheck@web"?`,
	`"proof": {"": "x"}`:                    `cannot name a check`,
	`"proof": {"test": " "}`:                `proof.test is an empty command`,
	`"proof": {"test": {"command": ""}}`:    `proof.test.command is an empty command`,
	`"proof": {"test": ["go", "test"]}`:     `proof.test cannot be a list; write one command`,
	`"proof": {"test": null}`:               `false to turn it off`,
	`"proof": {"a": {"kind": "unit"}}`:      `use one of test, typecheck, lint`,
	`"proof": {"a": {"dir": "a/../../b"}}`:  `out of the project`,
	`"proof": {"a": {"junit": "[a"}}`:       `not a valid glob`,
	`"proof": "make"`:                       `proof must be an object, not "make"`,
	`"agent": "gpt"`:                        `use one of claude, codex, gemini`,
	`"model": 5`:                            `model must be a string, not 5`,
	`"model": ""`:                           `model is empty`,
	`"scope": "a; b"`:                       `scope cannot be "a; b"; use only letters`,
	`"scope": ".."`:                         `use only letters`,
	`"protect": "a/**"`:                     `as in ["a/**"]`,
	`"protect": ["a", "{b"]`:                `protect[1] is "{b", which is not a valid glob`,
	`"proof": {"a": {"junit": "/out.xml"}}`: `relative path`,
	`"protect": ["C:/src"]`:                 `relative path`,
	`"protect": ["!a"]`:                     `cannot be negated`,
	`"include_ignored": ["dist\\**"]`:       `separate folders with /`,
	`"include_ignored": ["tests\fixtures"]`: `control character '\f'`,
	`"include_ignored": ["src\main"]`:       `\m is not a JSON escape`,
	`"inputs": ["${HOME}"]`:                 `names no variable`,
	`"tolerate": [null]`:                    `tolerate[0] must be a string, not null; remove it`,
	`"max_iterations": 0`:                   `use 1 or more`,
	`"max_iterations": "3"`:                 `without quotes`,
	`"max_iterations": 2.5`:                 `whole number`,
	`"max_iterations": 1e30`:                `too large`,
	`"no_progress_k": -1`:                   `use 0 or more`,
	`"timeout": 30`:                         `timeout must be a duration, not 30; write it with its unit`,
	`"timeout": "2 days"`:                   `as in "90s"`,
	`"timeout": "-1s"`:                      `must be a duration`,
	`"timeout": 30m`:                        `30m has no quotes`,
	`“agent”: "claude"`:                     `curly quote`,
	`"agent": "claude”`:                     `curly quote`,
	`"agent”: "claude"`:                     `curly quote`,
	`'agent': 'claude'`:                     `single quotes`,
	`agent: "claude"`:                       `the key agent has no quotes; write "agent":`,
	`max_iterations: 3`:                     `the key max_iterations has no quotes`,
	`"agent": claude`:                       `claude has no quotes`,
	`"agent" = "claude"`:                    `a colon is missing`,
	`"agent": "claude`:                      `not closed`,
	`"agent": ,`:                            `a value is missing`,
	`"agent": "claude" "model": "m"`:        `a comma is missing before "model"`,
	`"agent": "claude",,`:                   `a comma too many`,
	`"proof": {"lint": False}`:              `write false`,
	`"proof": {"test": "go test -run "X""}`: `write \" for a quote`,
	`"protect": ["a"}`:                      `this } is out of place`,
	`}, "agent": "claude"`:                  `more after the settings end`,
	"```json":                               `Markdown fence`,
	`# note`:                                `use //`,
	`/* note`:                               `never closed`,
	`<<<<<<< HEAD`:                          `merge conflict`,
	"\u00a0\"agent\": \"claude\"":           `U+00A0`,
	"\"model\": \"a\tb\"":                   `holds a tab`,
}

func withLine(line string) string { return "{\n  \"$schema\": \"\",\n  " + line + "\n}\n" }

func wantParseError(t *testing.T, file string, line int, says string) {
	t.Helper()
	_, err := Parse([]byte(file))
	if err == nil || !strings.HasPrefix(err.Error(), fmt.Sprintf("loopproof.json:%d: ", line)) || !strings.Contains(err.Error(), says) {
		t.Errorf("%.200q:\ngot  %v\nwant line %d and %s", file, err, line, says)
	}
}

func TestParseErrorsGiveTheLineCauseAndFix(t *testing.T) {
	for line, says := range badLines {
		saved := asSaved(withLine(line))
		wantParseError(t, saved["clean"], 3, says)
		if !t.Failed() {
			wantParseError(t, saved["CR"], 3, says)
			wantParseError(t, saved["UTF-16LE BOM"], 3, says)
		}
	}
	wantParseError(t, "{\n\"agent\": \"claude\"\n\n", 2, "ends too early")
	wantParseError(t, "\n[]", 2, "the file must be an object, not a list")
	wantParseError(t, `"agent": "claude"`, 1, "not in braces")
	wantParseError(t, withLine("\"model\": \"caf\xe9\""), 3, "save the file as UTF-8")
	wantParseError(t, strings.Repeat("[", jsonc.MaxSize+1), 1, "over 256 KiB")
}

func FuzzParse(f *testing.F) {
	for _, file := range asSaved(everySetting) {
		f.Add([]byte(file))
	}
	for line := range badLines {
		f.Add([]byte(withLine(line)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := Parse(data)
		if err != nil {
			e, ok := errors.AsType[*jsonc.Error](err)
			if !ok || e.Line < 1 || e.Line > len(data)+1 || e.Cause == "" || e.Fix == "" || strings.HasPrefix(e.Cause, "hujson") {
				t.Fatalf("a poor error: %#v", err)
			}
			return
		}
		text, _ := jsonc.PlainText(data)
		again, err := Parse([]byte(asSaved(string(text))["UTF-16LE BOM"]))
		if len(data) < jsonc.MaxSize/4 && (err != nil || !reflect.DeepEqual(again, got)) {
			t.Fatalf("saved again, it reads as %+v, %v", again, err)
		}
	})
}

func FuzzRubric(f *testing.F) {
	f.Add([]byte(`{"categories": [{"id": "form", "weight": 2, "floor": 4}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		err := jsonc.Parse("rubric.json", data, new(Rubric), valueRules())
		if e, ok := errors.AsType[*jsonc.Error](err); err != nil && (!ok || e.Line < 1 || e.Cause == "" || e.Fix == "") {
			t.Fatalf("a poor error: %#v", err)
		}
	})
}
