package jsonc_test

import (
	"reflect"
	"strings"
	"testing"

	"loopproof/internal/sys/jsonc"
)

var rules = jsonc.Rules{"command": {OneOf: []string{"x", "y"}}}

type section struct {
	Command string         `json:"command" rule:"command"`
	Limits  map[string]int `json:"limits,omitempty" rule:"positive"`
	Target  float64        `json:"target,omitempty"`
	Strict  bool           `json:"strict,omitempty"`
}

func (s *section) Validate(n jsonc.Node) error {
	if s.Strict && s.Target == 0 {
		return n.Invalid("is strict but has no target", "add one")
	}
	return nil
}

type file struct {
	Score *section `json:"score,omitempty"`
}

func TestASectionNeedsOnlyItsFields(t *testing.T) {
	var got file
	err := jsonc.Parse("f.json", []byte(`{"score": {"command": "x", "limits": {"a": 2}, "target": 8.5, "strict": true}}`), &got, rules)
	if want := (&section{"x", map[string]int{"a": 2}, 8.5, true}); err != nil || !reflect.DeepEqual(got.Score, want) {
		t.Errorf("got %+v, %v", got.Score, err)
	}
	for body, says := range map[string]string{
		`{}`:                               `score has no "command"`,
		`{"limits": {"a": 0}}`:             `score.limits.a cannot be 0`,
		`{"command": "z"}`:                 `score.command cannot be "z"; use one of x, y`,
		`{"comand": "x"}`:                  `unknown key "comand" in score; did you mean "command"?`,
		`{"strict": "yes"}`:                `score.strict must be true or false`,
		`{"command": "x", "strict": true}`: `score is strict but has no target`,
	} {
		if err := jsonc.Parse("f.json", []byte(`{"score": `+body+`}`), new(file), rules); err == nil || !strings.HasPrefix(err.Error(), "f.json:1: "+says) {
			t.Errorf("%s: got %v, want %s", body, err, says)
		}
	}
}
