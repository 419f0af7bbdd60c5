package agent

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"

	"github.com/tailscale/hujson"
)

// An Object is a JSON object.
type Object = map[string]any

// Decode fills what it can of v. The CLIs give one field different types in
// different events, so a mismatch leaves that field empty and spares the rest.
func Decode(data []byte, v any) {
	_ = json.Unmarshal(data, v)
}

// ReadSettings decodes a JSON file of the user's, which may have comments. A
// missing or broken file leaves v as it is: the CLI explains those itself.
func ReadSettings(file string, v any) {
	data, _ := os.ReadFile(file)
	standard, _ := hujson.Standardize(bytes.TrimPrefix(data, []byte("\ufeff")))
	Decode(standard, v)
}

// JSONLine encodes strings, numbers and containers of them as one line, with its newline.
func JSONLine(value any) string {
	var line strings.Builder
	out := json.NewEncoder(&line)
	out.SetEscapeHTML(false)
	_ = out.Encode(value) // Such values always encode.
	return line.String()
}
