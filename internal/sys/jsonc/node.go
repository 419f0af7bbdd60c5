package jsonc

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"loopproof/internal/sys/redact"
)

// A position is a place in the file.
type position struct {
	file   []byte
	offset int
}

// Line counts from 1.
func (p position) Line() int { return 1 + bytes.Count(p.file[:p.offset], []byte("\n")) }

// ErrorAt returns an error on this line.
func (p position) ErrorAt(cause, fix string) error { return errorAt(p.Line(), cause, fix) }

// A Node is a JSON value that knows its name and place, for errors.
type Node struct {
	position
	// path is as in "proof.test.kind" or "protect[2]", and empty at the root.
	path  string
	json  hujson.ValueTrimmed
	rules Rules
}

// A Member is a key of an object. Its position is the key's.
type Member struct {
	position
	Name  string
	Value Node
}

// Invalid returns an error that starts with the node's name, and goes on with cause.
func (n Node) Invalid(cause, fix string) error {
	return n.ErrorAt(cmp.Or(n.path, "the file")+" "+cause, fix)
}

// Kind is the value's first character, or '0' for any number.
func (n Node) Kind() hujson.Kind { return n.json.Kind() }

// Text returns the value, if it is a string.
func (n Node) Text() (string, bool) {
	if n.Kind() != '"' {
		return "", false
	}
	return n.json.(hujson.Literal).String(), true
}

// Number returns the value, if it is a number that a float64 can hold.
func (n Node) Number() (float64, bool) {
	literal, _ := n.json.(hujson.Literal)
	number, err := strconv.ParseFloat(string(literal), 64)
	return number, err == nil
}

// String names the value for a message.
func (n Node) String() string {
	switch value := n.json.(type) {
	case hujson.Literal:
		return Excerpt(string(value))
	case *hujson.Array:
		return "a list"
	}
	return "an object"
}

// Excerpt shortens a user's text for a message, once its secrets are out.
func Excerpt(text string) string {
	text = redact.Text(text)
	if short := fmt.Sprintf("%.60s", text); short != text {
		return short + "..."
	}
	return text
}

func (n Node) child(path string, v hujson.Value) Node {
	return Node{position: position{n.file, v.StartOffset}, path: path, json: v.Value, rules: n.rules}
}

// Members returns an object's keys in order. The example is for the error if
// the node is no object.
func (n Node) Members(example string) ([]Member, error) {
	object, ok := n.json.(*hujson.Object)
	if !ok {
		return nil, n.WrongType("an object", "write it in braces, as in "+example)
	}
	var members []Member
	seen := map[string]position{}
	for _, pair := range object.Members {
		key := n.child("", pair.Name)
		name, _ := key.Text()
		m := Member{key.position, name, n.child(strings.TrimPrefix(n.path+"."+name, "."), pair.Value)}
		if first, ok := seen[name]; ok {
			return nil, m.ErrorAt(fmt.Sprintf("the key %q is repeated from line %d", name, first.Line()), "keep one of the two")
		}
		seen[name] = m.position
		members = append(members, m)
	}
	return members, nil
}

// WrongType returns the error for a value that is not what want describes.
func (n Node) WrongType(want, fix string) error {
	if n.Kind() == 'n' {
		fix = "remove it to get the default"
	}
	return n.Invalid(fmt.Sprintf("must be %s, not %s", want, n), fix)
}
