package agent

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

// A document is a JSON file of the user's. Adding to it and removing from it
// keep their comments, indentation and line ends, byte for byte.
type document struct {
	root hujson.Value
	bom  string
	// newline and indent are the file's own. With no indent it is all one line.
	newline, indent string
}

func parseDocument(data []byte) (*document, error) {
	d := &document{newline: "\n", indent: "  "}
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
	if d.root, err = hujson.Parse(data); err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	top, ok := d.root.Value.(*hujson.Object)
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

func (d *document) bytes() []byte { return append([]byte(d.bom), d.root.Pack()...) }

// member finds the last member with a name, which is the one that hosts read.
func member(v *hujson.Value, name string) (*hujson.Value, int) {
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

// An item is an object's member or an array's element. For a member, first is
// its name and last its value; for an element, both are the element. The comments
// and space around the item are first.BeforeExtra and last.AfterExtra.
type item struct{ first, last *hujson.Value }

// items lists what an object or array holds, and gives the text before its
// closing bracket.
func items(v *hujson.Value) (all []item, closing *hujson.Extra) {
	if v == nil {
		return nil, nil
	}
	switch c := v.Value.(type) {
	case *hujson.Object:
		for i := range c.Members {
			all = append(all, item{&c.Members[i].Name, &c.Members[i].Value})
		}
		closing = &c.AfterExtra
	case *hujson.Array:
		for i := range c.Elements {
			all = append(all, item{&c.Elements[i], &c.Elements[i]})
		}
		closing = &c.AfterExtra
	}
	return all, closing
}

// add appends to an object, under a name, or to an array. depth counts the
// brackets around the new value.
func (d *document) add(to *hujson.Value, depth int, name string, content any) (*hujson.Value, error) {
	text := bytes.NewBufferString(strings.TrimSpace(JSONLine(content)))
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
	all, closing := items(to)
	added := all[len(all)-1]
	// A comment before the bracket belongs to the item that used to be last.
	comment := strings.TrimRight(string(*closing), blanks)
	added.first.BeforeExtra, *closing = hujson.Extra(comment+d.lineBreak(depth, comment)), (*closing)[len(comment):]
	if len(all) == 1 && comment == "" {
		*closing = hujson.Extra(d.lineBreak(depth-1, ""))
	} else if len(all) > 1 && all[len(all)-2].last.AfterExtra != nil {
		added.last.AfterExtra = hujson.Extra{} // Keeps the trailing comma.
	}
	return added.last, nil
}

func (d *document) lineBreak(depth int, comment string) string {
	if d.indent == "" && comment == "" {
		return ""
	}
	return d.newline + strings.Repeat(d.indent, depth)
}

// drop is the reverse of add. It keeps the comments before the item.
func (d *document) drop(from *hujson.Value, i int) {
	all, closing := items(from)
	next := closing
	if i < len(all)-1 {
		next = &all[i+1].first.BeforeExtra
	} else if i > 0 && all[i].last.AfterExtra == nil {
		all[i-1].last.AfterExtra, *closing = nil, slices.Concat(all[i-1].last.AfterExtra, *closing)
	} else if i > 0 {
		all[i-1].last.AfterExtra = append(hujson.Extra{}, all[i-1].last.AfterExtra...)
	}
	comment := strings.TrimRight(string(all[i].first.BeforeExtra), blanks)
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

// isEmpty reports whether an object or array holds nothing, not even a comment.
func isEmpty(v *hujson.Value) bool {
	all, closing := items(v)
	return closing != nil && len(all) == 0 && len(bytes.TrimSpace(*closing)) == 0
}

// literalAt is the value of a member that is a string or a number, or else null.
func literalAt(v *hujson.Value, name string) hujson.Literal {
	if value, _ := member(v, name); value != nil {
		if literal, ok := value.Value.(hujson.Literal); ok {
			return literal
		}
	}
	return hujson.Literal("null")
}

// container finds a member, or adds it with the value empty, which is {} or [].
// A member of another kind is an error.
func (d *document) container(in *hujson.Value, depth int, name string, empty any) (*hujson.Value, error) {
	value, _ := member(in, name)
	if value == nil {
		return d.add(in, depth, name, empty)
	}
	if brackets := strings.TrimSpace(JSONLine(empty)); byte(value.Value.Kind()) != brackets[0] {
		return nil, fmt.Errorf("the value of %q should be in %s", name, brackets)
	}
	return value, nil
}
