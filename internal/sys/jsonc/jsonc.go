// Package jsonc reads the JSON files that people type into structs. A file may
// have comments and trailing commas, be UTF-8 or UTF-16, and have any line
// endings. Every error gives the line, the cause and the fix.
//
// A struct's tags say what is allowed. json names a field, and requires it unless
// it is omitempty; default:"zero" lets it be null or left out; rule names a Rule.
// An unknown or repeated key is an error.
package jsonc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
)

// MaxSize is the largest file, in bytes. It also bounds how deep the parser can recurse.
const MaxSize = 256 << 10

// An Error is a mistake in a file.
type Error struct {
	File string
	// Line counts from 1.
	Line       int
	Cause, Fix string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s; %s", e.File, e.Line, e.Cause, e.Fix) }

func errorAt(line int, cause, fix string) error { return &Error{Line: line, Cause: cause, Fix: fix} }

// ReadFile is Parse for a file on disk.
func ReadFile(file string, target any, rules Rules) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return Parse(file, data, target, rules)
}

// Parse fills the struct that target points to. An empty file is read as {}.
// Every error is an *Error that names file.
func Parse(file string, data []byte, target any, rules Rules) error {
	err := parse(data, target, rules)
	if e, ok := errors.AsType[*Error](err); ok {
		e.File = file
	}
	return err
}

func parse(data []byte, target any, rules Rules) error {
	if len(data) > MaxSize {
		return errorAt(1, fmt.Sprintf("the file is over %d KiB", MaxSize>>10), "keep only settings in it")
	}
	text, err := PlainText(data)
	if err != nil {
		return err
	}
	if hujson.Extra(text).IsValid() {
		text = []byte("{}")
	}
	root, err := hujson.Parse(text)
	if err != nil {
		return explainSyntax(string(text), err)
	}
	n := Node{position: position{file: text, offset: root.StartOffset}, json: root.Value, rules: rules}
	return decodeValue(n, reflect.ValueOf(target).Elem(), Rule{})
}

// PlainText returns UTF-8 in which every line ends in a line feed.
func PlainText(data []byte) ([]byte, error) {
	if order, ok := utf16Order(data); ok {
		var err error
		if data, err = unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().Bytes(data); err != nil {
			return nil, errorAt(1, "the file is not valid UTF-16", "save it as UTF-8")
		}
	}
	// Some Windows tools end a file with Ctrl-Z.
	trimmed := strings.TrimSuffix(strings.TrimLeft(string(data), "\uFEFF"), "\x1a")
	text := []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(trimmed) + "\n")
	for i, line := range bytes.Split(text, []byte("\n")) {
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, errorAt(i+1, "this line is not UTF-8 or UTF-16 text", "save the file as UTF-8")
		}
	}
	return text, nil
}

// utf16Order needs no byte-order mark, since JSON starts with an ASCII character.
func utf16Order(data []byte) (unicode.Endianness, bool) {
	switch {
	case len(data) < 2:
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return unicode.LittleEndian, true
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return unicode.BigEndian, true
	}
	return unicode.BigEndian, false
}
