package ecosystem

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A table is a decoded TOML, JSON or YAML object. Keys are dotted paths.
type table map[string]any

func (t table) get(key string) any { return t.at(strings.Split(key, ".")...) }

// at is like get, for names that may hold a dot.
func (t table) at(names ...string) any {
	var v any = map[string]any(t)
	for _, name := range names {
		v = asTable(v)[name]
	}
	return v
}

// only keeps the values at the keys.
func (t table) only(keys ...string) table {
	kept := table{}
	for _, key := range keys {
		if v := t.get(key); v != nil {
			kept[key] = v
		}
	}
	return kept
}

// String is the same for tables with the same content.
func (t table) String() string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(map[string]any(t)) != nil {
		return fmt.Sprint(map[string]any(t))
	}
	return out.String()
}

func asTable(v any) table {
	m, _ := v.(map[string]any)
	return m
}

func (t table) table(key string) table { return asTable(t.get(key)) }

func (t table) text(key string) string {
	s, _ := t.get(key).(string)
	return s
}

// list reads an array of strings, or one string of words.
func (t table) list(key string) []string {
	if s, ok := t.get(key).(string); ok {
		return strings.Fields(s)
	}
	items, _ := t.get(key).([]any)
	var out []string
	for _, item := range items {
		if s, ok := item.(string); ok {
			out = append(out, s)
		}
	}
	return out
}

func (t table) keys() []string { return slices.Sorted(maps.Keys(t)) }

// put sets a key, or removes it and the tables that this leaves empty.
func (t table) put(key string, value any) {
	name, rest, nested := strings.Cut(key, ".")
	if nested {
		inner := asTable(t[name])
		if inner == nil && value == nil {
			return
		}
		if inner == nil {
			inner = table{}
		}
		if inner.put(rest, value); len(inner) > 0 {
			value = map[string]any(inner)
		}
	}
	if t[name] = value; value == nil {
		delete(t, name)
	}
}

// walk visits every value below v, with the key that holds it.
func walk(key string, v any, visit func(key string, v any)) {
	visit(key, v)
	for _, name := range asTable(v).keys() {
		walk(name, asTable(v)[name], visit)
	}
	items, _ := v.([]any)
	for _, item := range items {
		walk(key, item, visit)
	}
}

// stringsIn lists the strings at any depth of v.
func stringsIn(v any) []string {
	var found []string
	walk("", v, func(_ string, v any) {
		if s, ok := v.(string); ok {
			found = append(found, s)
		}
	})
	return found
}
