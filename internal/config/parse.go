package config

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"

	"loopproof/internal/core/proof"
)

// maxFileSize also bounds how deep the parser can recurse.
const maxFileSize = 256 << 10

// An Error is a fault in the settings file.
type Error struct {
	// Line counts from 1.
	Line       int
	Cause, Fix string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s:%d: %s; %s", proof.PolicyFile, e.Line, e.Cause, e.Fix)
}

// Parse reads the settings file: JSON with comments and trailing commas, in
// UTF-8 or UTF-16, with any line endings. An empty file sets nothing. Every
// error is an *Error, and comes with zero Settings.
func Parse(data []byte) (Settings, error) {
	var s Settings
	if err := parseInto(data, &s); err != nil {
		return Settings{}, err
	}
	return s, nil
}

// parseInto fills the struct that target points to.
func parseInto(data []byte, target any) error {
	if len(data) > maxFileSize {
		return &Error{1, fmt.Sprintf("the file is over %d KiB", maxFileSize>>10), "keep only settings in it"}
	}
	text, err := plainText(data)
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
	return decodeValue(node{position: position{file: text, offset: root.StartOffset}, json: root.Value}, reflect.ValueOf(target).Elem(), valueRule{})
}

// plainText returns UTF-8 in which every line ends in a line feed.
func plainText(data []byte) ([]byte, error) {
	if order, ok := utf16Order(data); ok {
		var err error
		if data, err = unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().Bytes(data); err != nil {
			return nil, &Error{1, "the file is not valid UTF-16", "save it as UTF-8"}
		}
	}
	// Some Windows tools end a file with Ctrl-Z.
	trimmed := strings.TrimSuffix(strings.TrimLeft(string(data), "\uFEFF"), "\x1a")
	text := []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(trimmed) + "\n")
	for i, line := range bytes.Split(text, []byte("\n")) {
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, &Error{i + 1, "this line is not UTF-8 or UTF-16 text", "save the file as UTF-8"}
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
