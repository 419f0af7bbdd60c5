// Package jsonedit adds to and removes from a JSON file that a person keeps.
package jsonedit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const (
	byteOrderMark = "\ufeff"
	blanks        = " \t\r\n"
)

// A Document is a JSON file of the user's. Adding to it and removing from it
// keep their comments, indentation and line ends, byte for byte.
type Document struct {
	Root hujson.Value
	bom  string
	// newline and indent are the file's own. With no indent it is all one line.
	newline, indent string
}

// Parse reads an object, which may have comments. No text at all is an empty object.
func Parse(data []byte) (*Document, error) {
	d := &Document{newline: "\n", indent: "  "}
	if rest, marked := bytes.CutPrefix(data, []byte(byteOrderMark)); marked {
		d.bom, data = byteOrderMark, rest
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("it is not UTF-8 text")
	}
	if bytes.Contains(data, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{}" + d.newline)
	}
	var err error
	if d.Root, err = hujson.Parse(data); err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	top, ok := d.Root.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("it is not a JSON object")
	}
	if len(top.Members) > 0 {
		before := string(top.Members[0].Name.BeforeExtra)
		if d.indent = ""; strings.Contains(before, "\n") {
			line := before[strings.LastIndexByte(before, '\n')+1:]
			d.indent = cmp.Or(line[:len(line)-len(strings.TrimLeft(line, blanks))], "  ")
		}
	}
	return d, nil
}

// Bytes is the file as it now stands.
func (d *Document) Bytes() []byte { return append([]byte(d.bom), d.Root.Pack()...) }

// Member finds the last member with a name, which is the one that counts.
func Member(v *hujson.Value, name string) (*hujson.Value, int) {
	if v == nil {
		return nil, -1
	}
	if o, ok := v.Value.(*hujson.Object); ok {
		for i, m := range slices.Backward(o.Members) {
			if m.Name.Value.(hujson.Literal).String() == name {
				return &o.Members[i].Value, i
			}
		}
	}
	return nil, -1
}

// An Item is an object's member or an array's element. For a member, First is
// its name and Last its value; for an element, both are the element. The comments
// and space around the item are First.BeforeExtra and Last.AfterExtra.
type Item struct{ First, Last *hujson.Value }

// Items lists what an object or array holds, and gives the text before its
// closing bracket.
func Items(v *hujson.Value) (all []Item, closing *hujson.Extra) {
	if v == nil {
		return nil, nil
	}
	switch c := v.Value.(type) {
	case *hujson.Object:
		for i := range c.Members {
			all = append(all, Item{&c.Members[i].Name, &c.Members[i].Value})
		}
		closing = &c.AfterExtra
	case *hujson.Array:
		for i := range c.Elements {
			all = append(all, Item{&c.Elements[i], &c.Elements[i]})
		}
		closing = &c.AfterExtra
	}
	return all, closing
}

// Add appends to an object, under a name, or to an array. depth counts the
// brackets around the new value.
func (d *Document) Add(to *hujson.Value, depth int, name string, content any) (*hujson.Value, error) {
	text := bytes.NewBufferString(encode(content))
	if compact := text.Bytes(); d.indent != "" {
		text = new(bytes.Buffer)
		if err := json.Indent(text, compact, strings.Repeat(d.indent, depth), d.indent); err != nil {
			return nil, err
		}
	}
	value, err := hujson.Parse(bytes.ReplaceAll(text.Bytes(), []byte("\n"), []byte(d.newline)))
	if err != nil {
		return nil, err
	}
	switch c := to.Value.(type) {
	case *hujson.Object:
		if d.indent != "" {
			value.BeforeExtra = hujson.Extra(" ")
		}
		c.Members = append(c.Members, hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(name)}, Value: value})
	case *hujson.Array:
		c.Elements = append(c.Elements, value)
	}
	all, closing := Items(to)
	added := all[len(all)-1]
	// A comment before the bracket belongs to the item that used to be last.
	comment := strings.TrimRight(string(*closing), blanks)
	added.First.BeforeExtra, *closing = hujson.Extra(comment+d.lineBreak(depth, comment)), (*closing)[len(comment):]
	if len(all) == 1 && comment == "" {
		*closing = hujson.Extra(d.lineBreak(depth-1, ""))
	} else if len(all) > 1 && all[len(all)-2].Last.AfterExtra != nil {
		added.Last.AfterExtra = hujson.Extra{} // Keeps the trailing comma.
	}
	return added.Last, nil
}

func (d *Document) lineBreak(depth int, comment string) string {
	if d.indent == "" && comment == "" {
		return ""
	}
	return d.newline + strings.Repeat(d.indent, depth)
}

// Drop is the reverse of Add. It keeps the comments before the item.
func (d *Document) Drop(from *hujson.Value, i int) {
	all, closing := Items(from)
	next := closing
	if i < len(all)-1 {
		next = &all[i+1].First.BeforeExtra
	} else if i > 0 && all[i].Last.AfterExtra == nil {
		all[i-1].Last.AfterExtra, *closing = nil, slices.Concat(all[i-1].Last.AfterExtra, *closing)
	} else if i > 0 {
		all[i-1].Last.AfterExtra = append(hujson.Extra{}, all[i-1].Last.AfterExtra...)
	}
	comment := strings.TrimRight(string(all[i].First.BeforeExtra), blanks)
	if strings.Contains(comment, "//") && !bytes.Contains(*next, []byte("\n")) {
		comment += d.newline
	}
	*next = hujson.Extra(comment + string(*next))
	if len(all) == 1 && len(bytes.TrimSpace(*closing)) == 0 {
		*closing = nil
	}
	switch c := from.Value.(type) {
	case *hujson.Object:
		c.Members = slices.Delete(c.Members, i, i+1)
	case *hujson.Array:
		c.Elements = slices.Delete(c.Elements, i, i+1)
	}
}

// IsEmpty reports whether an object or array holds nothing, not even a comment.
func IsEmpty(v *hujson.Value) bool {
	all, closing := Items(v)
	return closing != nil && len(all) == 0 && len(bytes.TrimSpace(*closing)) == 0
}

// LiteralAt is the value of a member that is a string or a number, or else null.
func LiteralAt(v *hujson.Value, name string) hujson.Literal {
	if value, _ := Member(v, name); value != nil {
		if literal, ok := value.Value.(hujson.Literal); ok {
			return literal
		}
	}
	return hujson.Literal("null")
}

// Container finds a member, or adds it with the value empty, which is {} or [].
// A member of another kind is an error.
func (d *Document) Container(in *hujson.Value, depth int, name string, empty any) (*hujson.Value, error) {
	value, _ := Member(in, name)
	if value == nil {
		return d.Add(in, depth, name, empty)
	}
	if brackets := encode(empty); byte(value.Value.Kind()) != brackets[0] {
		return nil, fmt.Errorf("the value of %q should be in %s", name, brackets)
	}
	return value, nil
}

// encode leaves & and < as a person would type them.
func encode(value any) string {
	var text strings.Builder
	out := json.NewEncoder(&text)
	out.SetEscapeHTML(false)
	_ = out.Encode(value) // Strings, numbers and containers of them always encode.
	return strings.TrimSpace(text.String())
}
