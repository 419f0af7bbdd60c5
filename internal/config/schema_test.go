package config

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

var update = flag.Bool("update", false, "rewrite the files that the tests compare against")

func TestThePublishedSchemaIsCurrent(t *testing.T) {
	const path = "../../docs/loopproof.schema.json"
	want, err := Schema()
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile(path, want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s is stale (%v); run go test ./internal/config -update", path, err)
	}
}

func TestEverySettingIsDescribed(t *testing.T) {
	for _, typ := range []reflect.Type{reflect.TypeFor[Settings](), reflect.TypeFor[checkObject]()} {
		for _, f := range reflect.VisibleFields(typ) {
			if !f.Anonymous && (f.Tag.Get("json") == "" || f.Tag.Get("jsonschema") == "") {
				t.Errorf("%s.%s needs json and jsonschema tags", typ, f.Name)
			}
		}
	}
}

func TestTheSchemaAgreesWithParse(t *testing.T) {
	text, err := Schema()
	if err != nil {
		t.Fatal(err)
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(text, &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	files := []string{everySetting}
	values := []string{`null`, `true`, `-1`, `0`, `1`, `1.5`, `""`, `"x"`, `"claude"`, `"lint"`, `"a b"`, `"1.5h"`, `"-1s"`, `[]`, `[""]`, `["x"]`, `[1]`, `{}`, `{"x": 1}`}
	_, keys := settingFields(reflect.TypeFor[Settings]())
	_, checkKeys := settingFields(reflect.TypeFor[checkObject]())
	for _, value := range values {
		files = append(files, `{"proof": {"test": `+value+`}}`)
		for _, key := range append(keys, "unknown") {
			files = append(files, `{"`+key+`": `+value+`}`)
		}
		for _, key := range append(checkKeys, "unknown") {
			files = append(files, `{"proof": {"test": {"`+key+`": `+value+`}}}`)
		}
	}
	for _, file := range files {
		var value any
		if err := json.Unmarshal([]byte(file), &value); err != nil {
			t.Fatal(err)
		}
		_, parseErr := Parse([]byte(file))
		if schemaErr := resolved.Validate(value); (parseErr == nil) != (schemaErr == nil) {
			t.Errorf("%s:\nParse:  %v\nschema: %v", file, parseErr, schemaErr)
		}
	}
}
