package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"reflect"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/proof"
	"loopproof/internal/sys/jsonc"
)

var update = flag.Bool("update", false, "rewrite the files that the tests compare against")

func TestThePublishedSchemaIsCurrent(t *testing.T) {
	const path = "../../docs/loopproof.schema.json"
	want, err := settingsSchema()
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
	text, err := settingsSchema()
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
	_, keys := jsonc.Fields(reflect.TypeFor[Settings]())
	_, checkKeys := jsonc.Fields(reflect.TypeFor[checkObject]())
	_, sandboxKeys := jsonc.Fields(reflect.TypeFor[sandboxObject]())
	for _, value := range values {
		files = append(files, `{"proof": {"test": `+value+`}}`)
		for _, key := range append(keys, "unknown") {
			files = append(files, `{"`+key+`": `+value+`}`)
		}
		for _, key := range append(sandboxKeys, "unknown") {
			files = append(files, `{"sandbox": {"`+key+`": `+value+`}}`)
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

// settingsSchema returns the JSON Schema of the settings file, for editors. Parse is
// stricter: a schema cannot tell a bad glob or a repeated key.
func settingsSchema() ([]byte, error) {
	checks, err := proofSchema()
	if err != nil {
		return nil, err
	}
	reference, errReference := schemaOf(reflect.TypeFor[referenceObject](), nil)
	sandbox, errSandbox := schemaOf(reflect.TypeFor[sandboxObject](), nil)
	if err := errors.Join(errReference, errSandbox); err != nil {
		return nil, err
	}
	s, err := schemaOf(reflect.TypeFor[Settings](), map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[Proof]():           checks,
		reflect.TypeFor[Duration]():        durationSchema(),
		reflect.TypeFor[Dollars]():         dollarsSchema(),
		reflect.TypeFor[Reference]():       {AnyOf: []*jsonschema.Schema{{Type: "string", Pattern: notBlank}, reference}},
		reflect.TypeFor[SandboxSettings](): {AnyOf: []*jsonschema.Schema{{Type: "boolean"}, sandbox}},
	})
	if err != nil {
		return nil, err
	}
	s.Schema = "http://json-schema.org/draft-07/schema#"
	for section, other := range map[string]string{"captures": "browser", "critic": "agent"} {
		s.Properties[section].OneOf = []*jsonschema.Schema{{Required: []string{"command"}}, {Required: []string{other}}}
	}
	s.Properties["scope"].Pattern = budget.ScopePattern
	s.Title = proof.PolicyFile
	s.Description = "A project's settings for loopproof. Every key is optional."
	s.Extra = map[string]any{"allowComments": true, "allowTrailingCommas": true}
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return nil, err
	}
	return append(text, '\n'), nil
}

// schemaOf takes the schemas of the jsonc.Decoder types from custom.
func schemaOf(t reflect.Type, custom map[reflect.Type]*jsonschema.Schema) (*jsonschema.Schema, error) {
	s, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: custom})
	if err != nil {
		return nil, err
	}
	tighten(s, t, jsonc.Rule{})
	return s, nil
}

// tighten adds what Parse demands beyond the types: the rules, and that
// nothing is null.
func tighten(s *jsonschema.Schema, t reflect.Type, rule jsonc.Rule) {
	if len(s.Types) > 0 && s.Types[0] == "null" {
		if s.Types = s.Types[1:]; len(s.Types) == 1 {
			s.Type, s.Types = s.Types[0], nil
		}
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[jsonc.Decoder]()) {
		return
	}
	switch t.Kind() {
	case reflect.Pointer:
		tighten(s, t.Elem(), rule)
	case reflect.Slice:
		tighten(s.Items, t.Elem(), rule)
	case reflect.Map:
		tighten(s.AdditionalProperties, t.Elem(), rule)
	case reflect.Struct:
		fields, _ := jsonc.Fields(t)
		for _, f := range fields {
			tighten(s.Properties[f.Key], f.Type, valueRules().Named(f.Rule))
		}
	default:
		describe(s, rule)
	}
}

const notBlank = `\S`

// describe tells editors as much of the rule as a schema can.
func describe(s *jsonschema.Schema, r jsonc.Rule) {
	for _, value := range r.OneOf {
		s.Enum = append(s.Enum, value)
	}
	if r.Clean != nil {
		s.Pattern = cmp.Or(r.Pattern, notBlank)
	}
	if r.Minimum != nil {
		s.Minimum = r.Minimum
	}
}

func durationSchema() *jsonschema.Schema {
	return &jsonschema.Schema{
		Types:   []string{"string", "integer"},
		Pattern: `^(0|(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|ms|s|m|h))+)$`,
		Minimum: new(0.0), Maximum: new(0.0),
	}
}

func dollarsSchema() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "number", ExclusiveMinimum: new(0.0)}
}

func proofSchema() (*jsonschema.Schema, error) {
	plain, err := checkSchema(reflect.TypeFor[checkObject]())
	if err != nil {
		return nil, err
	}
	browser, err := checkSchema(reflect.TypeFor[browserObject]())
	return &jsonschema.Schema{Type: "object", PatternProperties: map[string]*jsonschema.Schema{"^" + browserName + "(@|$)": browser}, AdditionalProperties: plain}, err
}

func checkSchema(long reflect.Type) (*jsonschema.Schema, error) {
	object, err := schemaOf(long, map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[Duration](): durationSchema()})
	if err != nil {
		return nil, err
	}
	command := &jsonschema.Schema{Type: "string", Description: "The shell command, in place of a detected one."}
	describe(command, valueRules().Named("command"))
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{
		command,
		{Type: "boolean", Description: "true requires the check; false turns it off."},
		object,
	}}, nil
}
