package formats

import (
	"errors"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"loopproof/internal/sys/match"
)

// DecodeTOML reads a document.
func DecodeTOML(text string) (Table, error) {
	doc := map[string]any{}
	err := toml.Unmarshal([]byte(text), &doc)
	return doc, err
}

// ParseTOML is DecodeTOML with an error that names the file and the line.
func ParseTOML(file, text string) (Table, error) {
	doc, err := DecodeTOML(text)
	if err != nil {
		return nil, Malformed(file, tomlErrorLine(text, err), strings.TrimPrefix(err.Error(), "toml: "))
	}
	return doc, nil
}

func tomlErrorLine(text string, err error) int {
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := at.Position()
		return line
	}
	for _, s := range tomlStatements(text) {
		if _, err := DecodeTOML(text[:s.end]); err != nil {
			return LineAt(text, s.start)
		}
	}
	return 1
}

// A statement is a table's header or a key with its value, and the lines after it.
type statement struct {
	start, end int
	// table is the header above it, and key its whole path.
	table, key string
	header     bool
}

func tomlStatements(text string) []statement {
	var (
		parser unstable.Parser
		out    []statement
		header string
	)
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		node := parser.Expression()
		var names []string
		start := -1
		for key := node.Key(); key.Next(); {
			if names = append(names, string(key.Node().Data)); start < 0 {
				start = LineStart(text, int(key.Node().Raw.Offset))
			}
		}
		s := statement{start: start, end: len(text), key: strings.Join(names, "."), header: node.Kind != unstable.KeyValue}
		if s.header {
			header = s.key
		} else if header != "" {
			s.key = header + "." + s.key
		}
		if s.table = header; len(out) > 0 {
			out[len(out)-1].end = start
		}
		out = append(out, s)
	}
	return out
}

// GraftTOML gives source the values that checks has at the keys. It keeps the
// source's layout where it can, since the result may go back to the user.
func GraftTOML(source, checks string, keys []string) (string, bool) {
	want, err := DecodeTOML(source)
	from, fromErr := DecodeTOML(checks)
	if err != nil || fromErr != nil {
		return "", false
	}
	keys = match.Filter(keys, func(key string) bool { return !reflect.DeepEqual(want.Get(key), from.Get(key)) })
	text := source
	for _, key := range keys {
		want.put(key, from.Get(key))
		text = spliceTOML(text, checks, key)
	}
	if got, err := DecodeTOML(text); len(keys) == 0 || err == nil && sameTables(got, want) {
		return text, true
	}
	data, err := toml.Marshal(map[string]any(want))
	return string(data), err == nil
}

// sameTables compares documents, taking an empty table for an absent one.
func sameTables(a, b Table) bool {
	for _, name := range append(a.Keys(), b.Keys()...) {
		x, y := AsTable(a[name]), AsTable(b[name])
		if (x != nil || a[name] == nil) && (y != nil || b[name] == nil) {
			if !sameTables(x, y) {
				return false
			}
		} else if !reflect.DeepEqual(a[name], b[name]) {
			return false
		}
	}
	return true
}

func spliceTOML(source, checks, key string) string {
	at := func(path string) bool { return path == key || strings.HasPrefix(path, key+".") }
	source, checks = endLine(source), endLine(checks)
	var edits []Edit
	tablesAt, keysAt := -1, map[string]int{"": 0}
	for _, s := range tomlStatements(source) {
		switch {
		case at(s.table):
			tablesAt = s.end
		case at(s.key):
			keysAt[s.table] = s.start
		case s.header:
			keysAt[s.table] = LineEnd(source, s.start) + 1
		}
		if at(s.key) {
			edits = append(edits, Edit{s.start, s.end, ""})
		}
	}
	if tablesAt < 0 {
		tablesAt = len(source)
	}
	var tables, missing strings.Builder
	for _, s := range match.Filter(tomlStatements(checks), func(s statement) bool { return at(s.key) }) {
		offset, found := keysAt[s.table]
		switch text := checks[s.start:s.end]; {
		case at(s.table):
			tables.WriteString(text)
		case found:
			edits = append(edits, Edit{offset, offset, text})
		case missing.Len() == 0:
			missing.WriteString("[" + s.table + "]\n" + text)
		default:
			missing.WriteString(text)
		}
	}
	return Apply(source, append(edits, Edit{tablesAt, tablesAt, missing.String() + tables.String()}))
}
