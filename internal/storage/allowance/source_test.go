package allowance

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"loopproof/internal/core/budget"
	"loopproof/internal/sys/jsonc"
)

const cleanSource = "call_id,phase\nr/1,builder\n002,critic\n"

func savedSources() map[string]string {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("call_id\tphase\r\nr/1\tbuilder\r\n002\tcritic\r\n")
	return map[string]string{
		"clean":           cleanSource,
		"from Excel":      "\uFEFFsep=;\r\nCall ID;PHASE;Cost\r\nr/1;Builder;0,12\r\n;;\r\n002;critic;\r\n",
		"UTF-16":          utf16,
		"old Mac":         strings.ReplaceAll(cleanSource, "\n", "\r"),
		"title":           "[Lighthouse] \"calls, by call_id\n\n" + cleanSource + "\n\n# checked\n",
		"other order":     "note,phase,callId\n\"failed,\ntwice\",builder,r/1\ncaf\xe9, critic , 002",
		"a comma in note": "call_id,phase,note\nr/1,builder,timed out, no reply\n002,critic\n",
		"joined":          "call_id,phase\nr/1,builder\n\uFEFFcall_id,phase\n002,critic\n",
		"Markdown":        "| call_id | phase |\n|---|---|\n| r/1 | builder |\n| 002 | critic |\n",
		"JSON":            `[{"call_id": "r/1", "phase": "builder", "status": "failed"}, {"phase": "critic", "call_id": "002"}]`,
		"JSON, wrapped":   "// ours\n{\"tags\": [], \"launches\": [\n{\"callId\": \"r/1\", \"Phase\": \"builder\"},\n{\"callId\": \"002\", \"Phase\": \"critic\"},\n]}",
		"JSON Lines":      "\uFEFF{\"call_id\": \"r/1\", \"phase\": \"builder\"}\r\n\r\n{\"call_id\": \"002\", \"phase\": \"critic\"}",
	}
}

func TestALedgerReadsTheSameHoweverItWasSaved(t *testing.T) {
	want := []budget.Call{{ID: "r/1", Phase: "builder"}, {ID: "002", Phase: "critic"}}
	for name, text := range savedSources() {
		entries, err := parseSource("l", []byte(text))
		if err != nil || !slices.EqualFunc(entries, want, func(e SourceCall, c budget.Call) bool { return e.Call == c }) {
			t.Errorf("%s: got %v, %v", name, entries, err)
		}
	}
}

func TestABadLedgerNamesTheLineAndTheCause(t *testing.T) {
	const line = `{"call_id": "a", "phase": "builder"}` + "\n"
	for text, want := range map[string]string{
		"\n":                                      "l is empty",
		"PK\x03\x04\x00":                          "l is not text",
		"id,step\na,builder\n":                    "l has no header line",
		"call_id,phase,Phase\n":                   "l:1: column 2's name is used twice",
		"Title\n\ncall_id,phase\n\n,builder\n":    "l:5: there is no call_id",
		cleanSource + "Total 2\n":                 `l:4: "Total 2" has no phase`,
		cleanSource + "Total,2 calls\n":           `l:4: a phase cannot be called "2 calls"`,
		cleanSource + "a,\"builder\nb,critic\n":   "l:4: extraneous or missing \"",
		cleanSource + "a,b,builder\n":             "l:4: this row has 3 cells",
		cleanSource + "caf\xe9,builder\n":         "l:4: the call_id",
		line + `{"call_id": "b", "ph`:             "l:2: this is not JSON",
		line + `{"call_id": "b",` + "\n" + line:   "l:2: this is not JSON",
		line + "\n" + `{"phase": "critic"}`:       "l:3: there is no call_id",
		"[\n" + line + line + "]":                 "l:3: this is not JSON",
		"[\n" + line + ",\nnull]":                 "l:4: there is no call_id",
		`{"call_id": "a", "call_id": "b"}`:        "l:1: this call gives its call_id or its phase twice",
		`{"used": 3}`:                             "l:1: there is no call_id",
		`{"a":[` + line + `],"b":[` + line + `]}`: "l:1: this object has several lists",
		strings.Repeat("[", 20_000):               "l:1: this is not JSON",
	} {
		if _, err := parseSource("l", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzSource(f *testing.F) {
	for _, text := range savedSources() {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, err := parseSource("l", data)
		if err != nil && (entries != nil || !strings.HasPrefix(err.Error(), "l")) {
			t.Errorf("got %v with the error %v", entries, err)
		}
		for _, e := range entries {
			if e.ID == "" || !budget.ValidPhase(e.Phase) || !strings.HasPrefix(e.Where, "l:") {
				t.Errorf("got the entry %+v", e)
			}
		}
	})
}

func FuzzPolicy(f *testing.F) {
	f.Add([]byte(`{"schema_version": 1, "scope": "s", "max_calls": 2, "phase_limits": {"builder": 2}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		err := jsonc.Parse("policy.json", data, new(policyFile), policyRules())
		if e, ok := errors.AsType[*jsonc.Error](err); err != nil && (!ok || e.Line < 1 || e.Cause == "" || e.Fix == "") {
			t.Fatalf("a poor error: %#v", err)
		}
	})
}
