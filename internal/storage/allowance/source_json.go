package allowance

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// lenientSize is the size up to which a file may have comments and trailing
// commas. Their parser recurses without a limit of its own.
const lenientSize = 256 << 10

func looksLikeJSON(text string) bool {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "{") || strings.HasPrefix(line, "[") {
			return true
		}
	}
	return false
}

// A document is JSON that can name the line of each of its values.
type document struct {
	name string
	// newlines are the offsets at which lines end.
	newlines []int
}

func (d document) where(offset int) string {
	above, _ := slices.BinarySearch(d.newlines, offset)
	return fmt.Sprintf("%s:%d", d.name, above+1)
}

// parseJSON reads a list of calls, an object that holds such a list, or one
// call after another.
func parseJSON(name, text string) ([]SourceCall, error) {
	d := document{name: name}
	for i := range len(text) {
		if text[i] == '\n' {
			d.newlines = append(d.newlines, i)
		}
	}
	if len(text) <= lenientSize {
		if root, err := hujson.Parse([]byte(text + "\n")); err == nil {
			return d.entries(root, 0)
		}
	}
	var entries []SourceCall
	for values := json.NewDecoder(strings.NewReader(text)); ; {
		var raw json.RawMessage
		if err := values.Decode(&raw); errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil {
			return nil, d.malformed(text, int(values.InputOffset()), err)
		}
		value, err := hujson.Parse(raw)
		if err != nil {
			return nil, err
		}
		more, err := d.entries(value, int(values.InputOffset())-len(raw))
		if err != nil {
			return nil, err
		}
		entries = append(entries, more...)
	}
}

// malformed explains the value that starts after offset.
func (d document) malformed(text string, offset int, cause error) error {
	rest := strings.TrimLeft(text[offset:], " \t\n")
	offset = len(text) - len(rest)
	first, _, _ := strings.Cut(rest, "\n")
	// A call that was cut short is at fault on its own line, not on the next.
	oneLine := strings.HasPrefix(first, `{"`) && !strings.HasSuffix(strings.TrimSpace(first), "[")
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(rest), new(json.RawMessage))); ok && !oneLine {
		offset += int(syntax.Offset) - 1
	}
	return fmt.Errorf("%s: this is not JSON (%w); correct it, since a call that was cut short still counts", d.where(offset), cause)
}

// entries reads a value at the top, whose offsets count from base.
func (d document) entries(v hujson.Value, base int) ([]SourceCall, error) {
	calls := []hujson.Value{v}
	if list, ok := v.Value.(*hujson.Array); ok {
		calls = list.Elements
	} else if len(members(v, idField)) == 0 {
		switch lists := listsOfCalls(v); {
		case len(lists) > 1:
			return nil, fmt.Errorf("%s: this object has several lists of calls; join them into one", d.where(base+v.StartOffset))
		case len(lists) == 1:
			calls = lists[0].Elements
		}
	}
	entries := make([]SourceCall, len(calls))
	for i, call := range calls {
		where := d.where(base + call.StartOffset)
		id, err := field(call, where, idField)
		if err != nil {
			return nil, err
		}
		phase, err := field(call, where, phaseField)
		if err != nil {
			return nil, err
		}
		if entries[i], err = newSourceCall(where, id, phase); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// listsOfCalls finds them by what they hold, under whatever key. An empty one
// counts only as "calls", and only if there is no other.
func listsOfCalls(v hujson.Value) []*hujson.Array {
	object, ok := v.Value.(*hujson.Object)
	if !ok {
		return nil
	}
	var lists, named []*hujson.Array
	for _, m := range object.Members {
		list, ok := m.Value.Value.(*hujson.Array)
		switch {
		case !ok:
		case slices.ContainsFunc(list.Elements, func(e hujson.Value) bool { return len(members(e, idField)) > 0 }):
			lists = append(lists, list)
		case keyOf(m) == "calls":
			named = append(named, list)
		}
	}
	if len(lists) == 0 {
		return named
	}
	return lists
}

func keyOf(m hujson.ObjectMember) string { return fieldName(m.Name.Value.(hujson.Literal).String()) }

// members returns an object's values for a field, however its key is spelled.
func members(v hujson.Value, name string) (found []hujson.ValueTrimmed) {
	if object, ok := v.Value.(*hujson.Object); ok {
		for _, m := range object.Members {
			if keyOf(m) == name {
				found = append(found, m.Value.Value)
			}
		}
	}
	return found
}

// field is "" unless the value is a string or a number.
func field(call hujson.Value, where, name string) (string, error) {
	found := members(call, name)
	if len(found) > 1 {
		return "", fmt.Errorf("%s: this call gives its call_id or its phase twice; keep one", where)
	}
	if len(found) == 0 || found[0].Kind() != '"' && found[0].Kind() != '0' {
		return "", nil
	}
	return found[0].(hujson.Literal).String(), nil
}
