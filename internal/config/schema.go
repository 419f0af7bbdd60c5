package config

import (
	"encoding/json"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema returns the JSON Schema of the settings file, for editors. Parse is
// stricter: a schema cannot tell a bad glob or a repeated key.
func Schema() ([]byte, error) {
	checks, err := proofSchema()
	if err != nil {
		return nil, err
	}
	reference, err := referenceSchema()
	if err != nil {
		return nil, err
	}
	s, err := schemaOf(reflect.TypeFor[Settings](), map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[Proof]():     checks,
		reflect.TypeFor[Duration]():  durationSchema(),
		reflect.TypeFor[Dollars]():   dollarsSchema(),
		reflect.TypeFor[Direction](): directionSchema(),
		reflect.TypeFor[Reference](): reference,
	})
	if err != nil {
		return nil, err
	}
	s.Schema = "http://json-schema.org/draft-07/schema#"
	for section, other := range map[string]string{"captures": "browser", "critic": "agent"} {
		s.Properties[section].OneOf = []*jsonschema.Schema{{Required: []string{"command"}}, {Required: []string{other}}}
	}
	s.Title = FileName
	s.Description = "A project's settings for loopproof. Every key is optional."
	s.Extra = map[string]any{"allowComments": true, "allowTrailingCommas": true}
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return nil, err
	}
	return append(text, '\n'), nil
}

// schemaOf takes the schemas of the nodeDecoder types from custom.
func schemaOf(t reflect.Type, custom map[reflect.Type]*jsonschema.Schema) (*jsonschema.Schema, error) {
	s, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: custom})
	if err != nil {
		return nil, err
	}
	tighten(s, t, valueRule{})
	return s, nil
}

// tighten adds what decodeValue demands beyond the types: the rules, and that
// nothing is null.
func tighten(s *jsonschema.Schema, t reflect.Type, rule valueRule) {
	if len(s.Types) > 0 && s.Types[0] == "null" {
		if s.Types = s.Types[1:]; len(s.Types) == 1 {
			s.Type, s.Types = s.Types[0], nil
		}
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[nodeDecoder]()) {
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
		fields, _ := settingFields(t)
		for _, f := range fields {
			tighten(s.Properties[f.key], f.Type, f.rule)
		}
	default:
		rule.describe(s)
	}
}
