// Package formats reads and edits the text of a project's files: JSON, TOML and INI
// documents, and keyed blocks. It does no I/O.
package formats

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

// Malformed is the error for a file that does not parse.
func Malformed(p string, line int, cause string) error {
	return fmt.Errorf("%s:%d: %s; correct the file, or name the checks in loopproof.json", p, line, cause)
}

var relativePath = match.Regexp(`\.\./[^\s"'#\[]*`)

// RelativePaths lists the paths in texts that begin with "../".
func RelativePaths(texts []string) []string {
	return relativePath.Compiled().FindAllString(strings.Join(texts, "\n"), -1)
}

// RelativePathsIn is RelativePaths for the strings of a document.
func RelativePathsIn(doc Table) []string { return RelativePaths(StringsIn(map[string]any(doc))) }

// A Table is a decoded TOML, JSON or YAML object. Keys are dotted paths.
type Table map[string]any

// Get is the value at a key, or nil.
func (t Table) Get(key string) any { return t.At(strings.Split(key, ".")...) }

// At is like Get, for names that may hold a dot.
func (t Table) At(names ...string) any {
	var v any = map[string]any(t)
	for _, name := range names {
		v = AsTable(v)[name]
	}
	return v
}

// Only keeps the values at the keys.
func (t Table) Only(keys ...string) Table {
	kept := Table{}
	for _, key := range keys {
		if v := t.Get(key); v != nil {
			kept[key] = v
		}
	}
	return kept
}

// String is the same for tables with the same content.
func (t Table) String() string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(map[string]any(t)) != nil {
		return fmt.Sprint(map[string]any(t))
	}
	return out.String()
}

// AsTable is v if it is an object, and otherwise nil.
func AsTable(v any) Table {
	m, _ := v.(map[string]any)
	return m
}

// Table is the object at a key, or nil.
func (t Table) Table(key string) Table { return AsTable(t.Get(key)) }

// Text is the string at a key, or "".
func (t Table) Text(key string) string {
	s, _ := t.Get(key).(string)
	return s
}

// List reads an array of strings, or one string of words.
func (t Table) List(key string) []string {
	if s, ok := t.Get(key).(string); ok {
		return strings.Fields(s)
	}
	items, _ := t.Get(key).([]any)
	var out []string
	for _, item := range items {
		if s, ok := item.(string); ok {
			out = append(out, s)
		}
	}
	return out
}

// Keys are its own names, sorted.
func (t Table) Keys() []string { return slices.Sorted(maps.Keys(t)) }

// put sets a key, or removes it and the tables that this leaves empty.
func (t Table) put(key string, value any) {
	name, rest, nested := strings.Cut(key, ".")
	if nested {
		inner := AsTable(t[name])
		if inner == nil && value == nil {
			return
		}
		if inner == nil {
			inner = Table{}
		}
		if inner.put(rest, value); len(inner) > 0 {
			value = map[string]any(inner)
		}
	}
	if t[name] = value; value == nil {
		delete(t, name)
	}
}

// Walk visits every value below v, with the key that holds it.
func Walk(key string, v any, visit func(key string, v any)) {
	visit(key, v)
	for _, name := range AsTable(v).Keys() {
		Walk(name, AsTable(v)[name], visit)
	}
	items, _ := v.([]any)
	for _, item := range items {
		Walk(key, item, visit)
	}
}

// StringsIn lists the strings at any depth of v.
func StringsIn(v any) []string {
	var found []string
	Walk("", v, func(_ string, v any) {
		if s, ok := v.(string); ok {
			found = append(found, s)
		}
	})
	return found
}
