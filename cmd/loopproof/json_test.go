package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// json PATH REGEXP wants stdout to be one JSON object, in which a value at the
// dotted path matches in full. A * stands for any element, and # for a length.
// ! json wants values at the path, and none of them to match.
func jsonMatches(ts *testscript.TestScript, neg bool, args []string) {
	if len(args) != 2 {
		ts.Fatalf("usage: [!] json PATH REGEXP")
	}
	ts.Check(checkMatch(stdoutJSON(ts), args[0], args[1], neg))
}

func checkMatch(object any, path, pattern string, neg bool) error {
	values := valuesAt(object, strings.Split(path, "."))
	if len(values) == 0 {
		return fmt.Errorf("nothing is at %s; to assert that, write: nojson %[1]s", path)
	}
	if slices.ContainsFunc(values, regexp.MustCompile(`(?s)^(?:`+pattern+`)$`).MatchString) == neg {
		return fmt.Errorf("%s is %q", path, values)
	}
	return nil
}

// nojson PATH wants nothing at the path in stdout. All of the path but its last
// step must exist, so that a mistake earlier in it cannot pass.
func jsonAbsent(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 1 {
		ts.Fatalf("usage: nojson PATH")
	}
	ts.Check(checkAbsent(stdoutJSON(ts), args[0]))
}

func checkAbsent(object any, path string) error {
	steps := strings.Split(path, ".")
	if parent := steps[:len(steps)-1]; len(valuesAt(object, parent)) == 0 {
		return fmt.Errorf("nothing is at %s, which %s must lie in", strings.Join(parent, "."), path)
	}
	if values := valuesAt(object, steps); len(values) > 0 {
		return fmt.Errorf("%s is %q", path, values)
	}
	return nil
}

// jsonenv NAME PATH sets a variable to the value at a path in stdout.
func jsonEnv(ts *testscript.TestScript, _ bool, args []string) {
	values := jsonValues(ts, args[1])
	if len(values) == 0 {
		ts.Fatalf("nothing at %s", args[1])
	}
	ts.Setenv(args[0], values[0])
}

func stdoutJSON(ts *testscript.TestScript) (object map[string]any) {
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &object))
	return object
}

func jsonValues(ts *testscript.TestScript, path string) []string {
	return valuesAt(stdoutJSON(ts), strings.Split(path, "."))
}

func valuesAt(value any, path []string) []string {
	if len(path) == 0 {
		if text, ok := value.(string); ok {
			return []string{text}
		}
		data, _ := json.Marshal(value)
		return []string{string(data)}
	}
	var found []string
	switch value := value.(type) {
	case map[string]any:
		if child, ok := value[path[0]]; ok {
			found = valuesAt(child, path[1:])
		}
	case []any:
		if path[0] == "#" {
			return []string{strconv.Itoa(len(value))}
		}
		for i, child := range value {
			if path[0] == "*" || path[0] == strconv.Itoa(i) {
				found = append(found, valuesAt(child, path[1:])...)
			}
		}
	}
	return found
}

func TestAWrongJSONPathPassesNoAssertion(t *testing.T) {
	t.Parallel()
	var object any
	if err := json.Unmarshal([]byte(`{"gaps": [{"code": "a"}, {"code": "b"}], "notes": [], "score": null}`), &object); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]struct{ match, negated, absent bool }{
		"gaps.*.code":  {match: true},
		"gaps.1.code":  {negated: true},
		"score":        {negated: true},
		"gaps.*.files": {absent: true},
		"notes.*":      {absent: true},
		"terms":        {absent: true},
		"gap.*.code":   {},
		"notes.*.text": {},
	} {
		got := want
		got.match, got.negated = checkMatch(object, path, "a", false) == nil, checkMatch(object, path, "a", true) == nil
		if got.absent = checkAbsent(object, path) == nil; got != want {
			t.Errorf("%s passes %+v, want %+v", path, got, want)
		}
	}
}
