package config

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

// A nodeDecoder is a type with a syntax of its own. It also needs an entry in
// the schema's generator, in schema_test.go.
type nodeDecoder interface{ decode(node) error }

// A validator is a struct with a rule across its fields, called once they are
// decoded. It reports with the node's fault method.
type validator interface{ validate(node) error }

// decodeValue stores n in v. The rule passes down to elements.
func decodeValue(n node, v reflect.Value, rule valueRule) error {
	if custom, ok := v.Addr().Interface().(nodeDecoder); ok {
		return custom.decode(n)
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
		if n.kind() != 't' && n.kind() != 'f' {
			return n.wrongType("true or false", "write one of them, without quotes")
		}
		v.SetBool(n.kind() == 't')
		return nil
	}
	panic("config: no setting can have the type " + v.Type().String())
}

// A settingField is a struct field that the file can set.
type settingField struct {
	reflect.StructField
	key      string
	required bool
	// nullable marks a field, tagged default:"zero", that may be null or left out.
	nullable bool
	rule     valueRule
}

func settingFields(t reflect.Type) (fields []settingField, keys []string) {
	for _, f := range reflect.VisibleFields(t) {
		key, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if key == "" || key == "-" {
			continue
		}
		nullable := f.Tag.Get("default") == "zero"
		fields = append(fields, settingField{f, key, !nullable && !strings.Contains(options, "omit"), nullable, ruleNamed(f.Tag.Get("rule"))})
		keys = append(keys, key)
	}
	return fields, keys
}

func decodeStruct(n node, v reflect.Value) error {
	fields, keys := settingFields(v.Type())
	members, err := n.members(`{"key": value}`)
	if err != nil {
		return err
	}
	for _, m := range members {
		i := slices.Index(keys, m.name)
		if i < 0 {
			return unknownKey(n, m, keys)
		}
		if fields[i].nullable && m.value.kind() == 'n' {
			continue
		}
		if err := decodeValue(m.value, v.FieldByIndex(fields[i].Index), fields[i].rule); err != nil {
			return err
		}
		fields[i].required = false
	}
	for _, f := range fields {
		if f.required {
			return n.fault(fmt.Sprintf("has no %q", f.key), "add it")
		}
	}
	if section, ok := v.Addr().Interface().(validator); ok {
		return section.validate(n)
	}
	return nil
}

func unknownKey(parent node, m member, keys []string) error {
	cause := fmt.Sprintf("unknown key %q", excerpt(m.name))
	if parent.path != "" {
		cause += " in " + parent.path
	}
	nearest, distance := nearestWord(m.name, keys)
	switch {
	case parent.path == "" && slices.Contains(builtInChecks, m.name):
		return m.errorAt(cause, fmt.Sprintf(`a check belongs under "proof", as in {"proof": {%q: ...}}`, m.name))
	case distance <= max(len(nearest)/3, 1):
		return m.errorAt(cause, fmt.Sprintf("did you mean %q?", nearest))
	}
	return m.errorAt(cause, fmt.Sprintf("the nearest is %q, and the keys are %s", nearest, strings.Join(keys, ", ")))
}

func decodeMap(n node, v reflect.Value, rule valueRule) error {
	members, err := n.members(`{"name": value}`)
	if err != nil {
		return err
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, m := range members {
		value := reflect.New(v.Type().Elem()).Elem()
		if err := decodeValue(m.value, value, rule); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(m.name).Convert(v.Type().Key()), value)
	}
	return nil
}

func decodeSlice(n node, v reflect.Value, rule valueRule) error {
	array, ok := n.json.(*hujson.Array)
	if !ok {
		example := `["a", "b"]`
		if n.kind() == '"' {
			example = "[" + n.String() + "]"
		}
		return n.wrongType("a list", "write it in brackets, as in "+example)
	}
	v.Set(reflect.MakeSlice(v.Type(), len(array.Elements), len(array.Elements)))
	for i, element := range array.Elements {
		if err := decodeValue(n.child(fmt.Sprintf("%s[%d]", n.path, i), element), v.Index(i), rule); err != nil {
			return err
		}
	}
	return nil
}

func decodeString(n node, v reflect.Value, rule valueRule) error {
	text, ok := n.text()
	if !ok {
		return n.wrongType("a string", "write one value in double quotes")
	}
	text, err := rule.apply(text)
	if err != nil {
		// The cause may quote the user's text, so the fix starts at the last break.
		parts := strings.Split(err.Error(), "; ")
		return n.fault(strings.Join(parts[:len(parts)-1], "; "), parts[len(parts)-1])
	}
	v.SetString(text)
	return nil
}

func decodeNumber(n node, v reflect.Value, rule valueRule) error {
	// Beyond this, a float64 no longer holds every whole number.
	const exact = 1 << 53
	number, ok := n.number()
	switch {
	case n.kind() != '0':
		return n.wrongType("a number", "write it in digits, without quotes")
	case rule.minimum != nil && number < *rule.minimum:
		return n.fault("cannot be "+n.String(), "use "+strconv.FormatFloat(*rule.minimum, 'f', -1, 64)+" or more")
	case !ok, v.CanInt() && (math.Abs(number) >= exact || v.OverflowInt(int64(number))):
		return n.fault("is too large", "use a smaller number")
	case v.CanFloat():
		v.SetFloat(number)
	case number != math.Trunc(number):
		return n.wrongType("a whole number", "round it")
	default:
		v.SetInt(int64(number))
	}
	return nil
}

// nearestWord returns the known word with the fewest typos from word. Case is
// free, and the first of equals wins.
func nearestWord(word string, known []string) (nearest string, distance int) {
	distance = math.MaxInt
	for _, candidate := range known {
		if d := typos([]rune(strings.ToLower(excerpt(word))), []rune(candidate)); d < distance {
			nearest, distance = candidate, d
		}
	}
	return nearest, distance
}

// typos counts the insertions, deletions, changes and swaps between a and b.
func typos(a, b []rune) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-2][j-2])
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}
