package phase

import (
	"encoding/json"
	"testing"
)

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{`{"a": 1}`, `{"a": 1, "a": 2}`, `{"a": "x"}`, `null`, `[]`, `{} {}`, `{"a": 1`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var reply struct{ A int }
		var object map[string]json.RawMessage
		if Decode(data, &reply) == nil && (json.Unmarshal(data, &object) != nil || object == nil) {
			t.Errorf("%q was taken for one object", data)
		}
	})
}
