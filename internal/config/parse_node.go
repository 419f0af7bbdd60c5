package config

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

// A position is a place in the file.
type position struct {
	file   []byte
	offset int
}

func (p position) line() int { return 1 + bytes.Count(p.file[:p.offset], []byte("\n")) }

func (p position) errorAt(cause, fix string) error {
	return &Error{Line: p.line(), Cause: cause, Fix: fix}
}

// A node is a JSON value that knows its name and place, for errors.
type node struct {
	position
	// path is as in "proof.test.kind" or "protect[2]", and empty at the root.
	path string
	json hujson.ValueTrimmed
}

// A member is a key of an object. Its position is the key's.
type member struct {
	position
	name  string
	value node
}

// fault returns an error whose cause reads on from the node's name.
func (n node) fault(cause, fix string) error {
	return n.errorAt(cmp.Or(n.path, "the file")+" "+cause, fix)
}

// kind is the value's first character, or '0' for any number.
func (n node) kind() hujson.Kind { return n.json.Kind() }

func (n node) text() (string, bool) {
	if n.kind() != '"' {
		return "", false
	}
	return n.json.(hujson.Literal).String(), true
}

func (n node) number() (float64, bool) {
	literal, _ := n.json.(hujson.Literal)
	number, err := strconv.ParseFloat(string(literal), 64)
	return number, err == nil
}

// String names the value for a message.
func (n node) String() string {
	switch value := n.json.(type) {
	case hujson.Literal:
		return excerpt(string(value))
	case *hujson.Array:
		return "a list"
	}
	return "an object"
}

func excerpt(text string) string {
	if short := fmt.Sprintf("%.60s", text); short != text {
		return short + "..."
	}
	return text
}

func (n node) child(path string, v hujson.Value) node {
	return node{position: position{n.file, v.StartOffset}, path: path, json: v.Value}
}

// members returns an object's keys in order. The example is for the error if
// the node is no object.
func (n node) members(example string) ([]member, error) {
	object, ok := n.json.(*hujson.Object)
	if !ok {
		return nil, n.wrongType("an object", "write it in braces, as in "+example)
	}
	var members []member
	seen := map[string]position{}
	for _, pair := range object.Members {
		key := n.child("", pair.Name)
		name, _ := key.text()
		m := member{key.position, name, n.child(strings.TrimPrefix(n.path+"."+name, "."), pair.Value)}
		if first, ok := seen[name]; ok {
			return nil, m.errorAt(fmt.Sprintf("the key %q is repeated from line %d", name, first.line()), "keep one of the two")
		}
		seen[name] = m.position
		members = append(members, m)
	}
	return members, nil
}

func (n node) wrongType(want, fix string) error {
	if n.kind() == 'n' {
		fix = "remove it to get the default"
	}
	return n.fault(fmt.Sprintf("must be %s, not %s", want, n), fix)
}
