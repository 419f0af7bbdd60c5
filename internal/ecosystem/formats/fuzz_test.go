package formats

import (
	"reflect"
	"testing"
)

func FuzzGraftJSON(f *testing.F) {
	f.Add(`{"a": {"b": 1, "c": 2}, "d": 3}`, `{"a": {"c": 4, "b": [5]}}`)
	f.Add(`{"a": 1, "a": {"b": 1, "b": 2},}`, `{/* */}`)
	f.Fuzz(func(t *testing.T, source, checks string) {
		text, ok := GraftJSON(source, checks, [][]string{{"a", "b"}})
		if !ok {
			return
		}
		got, err := DecodeJSON(text)
		have, _ := DecodeJSON(source)
		want, _ := DecodeJSON(checks)
		if err != nil || !reflect.DeepEqual(got.Get("a.b"), want.Get("a.b")) || !reflect.DeepEqual(got["d"], have["d"]) {
			t.Errorf("got %s, %v", text, err)
		}
	})
}

func FuzzGraftTOML(f *testing.F) {
	f.Add("d = 3\n[a]\nb = 1\nc = 2\n", "a.b = [5]\n")
	f.Add("a = {b = 1}\n", "[[a.b]]\nc = 1\n")
	f.Fuzz(func(t *testing.T, source, checks string) {
		text, ok := GraftTOML(source, checks, []string{"a.b"})
		if !ok {
			return
		}
		got, err := DecodeTOML(text)
		have, _ := DecodeTOML(source)
		want, _ := DecodeTOML(checks)
		same := func(a, b Table, key string) bool {
			return sameTables(a.Only(key), b.Only(key)) || a.Only(key).String() == b.Only(key).String()
		}
		if err != nil || !same(got, want, "a.b") || !same(got, have, "d") {
			t.Errorf("got %s, %v", text, err)
		}
	})
}
