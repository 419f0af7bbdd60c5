package jsonc

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"loopproof/internal/sys/match"

	"github.com/tailscale/hujson"
)

// A Decoder is a type with a syntax of its own.
type Decoder interface{ DecodeNode(Node) error }

// A Validator is a struct with a rule across its fields, called once they are
// decoded. It reports with Node.Invalid.
type Validator interface{ Validate(Node) error }

// A KeyHinter is a struct that knows where some keys that it lacks belong.
type KeyHinter interface {
	// HintFor returns the fix for an unknown key, or "" to suggest the nearest key.
	HintFor(key string) string
}

// Decode stores the value in what target points to, under the named rule, if any.
func (n Node) Decode(target any, rule string) error {
	return decodeValue(n, reflect.ValueOf(target).Elem(), n.rules.Named(rule))
}

// decodeValue stores n in v. The rule passes down to elements.
func decodeValue(n Node, v reflect.Value, rule Rule) error {
	if custom, ok := v.Addr().Interface().(Decoder); ok {
		return custom.DecodeNode(n)
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return decodeValue(n, v.Elem(), rule)
	case reflect.Struct:
		return decodeStruct(n, v)
	case reflect.Map:
		return decodeMap(n, v, rule)
	case reflect.Slice:
		return decodeSlice(n, v, rule)
	case reflect.String:
		return decodeString(n, v, rule)
	case reflect.Int, reflect.Int64, reflect.Float64:
		return decodeNumber(n, v, rule)
	case reflect.Bool:
		if n.Kind() != 't' && n.Kind() != 'f' {
			return n.WrongType("true or false", "write one of them, without quotes")
		}
		v.SetBool(n.Kind() == 't')
		return nil
	}
	panic("jsonc: no field can have the type " + v.Type().String())
}

// A Field is a struct field that the file can set.
type Field struct {
	reflect.StructField
	// Key is its name in the file, and Rule its rule tag.
	Key, Rule string
	required  bool
	// nullable marks a field, tagged default:"zero", that may be null or left out.
	nullable bool
}

// Fields lists those fields of a struct type, and their keys.
func Fields(t reflect.Type) (fields []Field, keys []string) {
	for _, f := range reflect.VisibleFields(t) {
		key, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if key == "" || key == "-" {
			continue
		}
		nullable := f.Tag.Get("default") == "zero"
		fields = append(fields, Field{f, key, f.Tag.Get("rule"), !nullable && !strings.Contains(options, "omit"), nullable})
		keys = append(keys, key)
	}
	return fields, keys
}

func decodeStruct(n Node, v reflect.Value) error {
	fields, keys := Fields(v.Type())
	members, err := n.Members(`{"key": value}`)
	if err != nil {
		return err
	}
	for _, m := range members {
		i := slices.Index(keys, m.Name)
		if i < 0 {
			return unknownKey(n, v, m, keys)
		}
		if fields[i].nullable && m.Value.Kind() == 'n' {
			continue
		}
		if err := decodeValue(m.Value, v.FieldByIndex(fields[i].Index), n.rules.Named(fields[i].Rule)); err != nil {
			return err
		}
		fields[i].required = false
	}
	for _, f := range fields {
		if f.required {
			return n.Invalid(fmt.Sprintf("has no %q", f.Key), "add it")
		}
	}
	if section, ok := v.Addr().Interface().(Validator); ok {
		return section.Validate(n)
	}
	return nil
}

func unknownKey(parent Node, v reflect.Value, m Member, keys []string) error {
	cause := fmt.Sprintf("unknown key %q", Excerpt(m.Name))
	if parent.path != "" {
		cause += " in " + parent.path
	}
	if h, ok := v.Addr().Interface().(KeyHinter); ok && h.HintFor(m.Name) != "" {
		return m.ErrorAt(cause, h.HintFor(m.Name))
	}
	nearest, distance := match.Nearest(Excerpt(m.Name), keys)
	if distance <= max(len(nearest)/3, 1) {
		return m.ErrorAt(cause, fmt.Sprintf("did you mean %q?", nearest))
	}
	return m.ErrorAt(cause, fmt.Sprintf("the nearest is %q, and the keys are %s", nearest, strings.Join(keys, ", ")))
}

func decodeMap(n Node, v reflect.Value, rule Rule) error {
	members, err := n.Members(`{"name": value}`)
	if err != nil {
		return err
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, m := range members {
		value := reflect.New(v.Type().Elem()).Elem()
		if err := decodeValue(m.Value, value, rule); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(m.Name).Convert(v.Type().Key()), value)
	}
	return nil
}

func decodeSlice(n Node, v reflect.Value, rule Rule) error {
	array, ok := n.json.(*hujson.Array)
	if !ok {
		example := `["a", "b"]`
		if n.Kind() == '"' {
			example = "[" + n.String() + "]"
		}
		return n.WrongType("a list", "write it in brackets, as in "+example)
	}
	v.Set(reflect.MakeSlice(v.Type(), len(array.Elements), len(array.Elements)))
	for i, element := range array.Elements {
		if err := decodeValue(n.child(fmt.Sprintf("%s[%d]", n.path, i), element), v.Index(i), rule); err != nil {
			return err
		}
	}
	return nil
}

func decodeString(n Node, v reflect.Value, rule Rule) error {
	text, ok := n.Text()
	if !ok {
		return n.WrongType("a string", "write one value in double quotes")
	}
	text, err := rule.apply(text)
	if err != nil {
		// The cause may quote the user's text, so the fix starts at the last break.
		parts := strings.Split(err.Error(), "; ")
		return n.Invalid(strings.Join(parts[:len(parts)-1], "; "), parts[len(parts)-1])
	}
	v.SetString(text)
	return nil
}

func decodeNumber(n Node, v reflect.Value, rule Rule) error {
	// Beyond this, a float64 no longer holds every whole number.
	const exact = 1 << 53
	number, ok := n.Number()
	switch {
	case n.Kind() != '0':
		return n.WrongType("a number", "write it in digits, without quotes")
	case rule.Minimum != nil && number < *rule.Minimum:
		return n.Invalid("cannot be "+n.String(), "use "+strconv.FormatFloat(*rule.Minimum, 'f', -1, 64)+" or more")
	case !ok, v.CanInt() && (math.Abs(number) >= exact || v.OverflowInt(int64(number))):
		return n.Invalid("is too large", "use a smaller number")
	case v.CanFloat():
		v.SetFloat(number)
	case number != math.Trunc(number):
		return n.WrongType("a whole number", "round it")
	default:
		v.SetInt(int64(number))
	}
	return nil
}
