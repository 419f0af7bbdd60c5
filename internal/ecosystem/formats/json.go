package formats

import (
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"

	"github.com/tailscale/hujson"

	"loopproof/internal/sys/match"
)

// DecodeJSON accepts comments and trailing commas, as several tools do.
func DecodeJSON(text string) (Table, error) {
	data, err := hujson.Standardize([]byte(text + "\n"))
	if err != nil {
		return nil, err
	}
	var doc map[string]any
	if json.Unmarshal(data, &doc) != nil || doc == nil {
		return nil, errors.New("it is not a JSON object")
	}
	return doc, nil
}

var jsonPosition = match.Regexp(`^hujson: line (\d+), column \d+: `)

// ParseJSON is DecodeJSON with an error that names the file and the line.
func ParseJSON(file, text string) (Table, error) {
	doc, err := DecodeJSON(text)
	if err == nil {
		return doc, nil
	}
	line, cause := 1, err.Error()
	if m := jsonPosition.Groups(cause); m != nil {
		line, _ = strconv.Atoi(m[1])
		cause = cause[len(m[0]):]
	}
	return nil, Malformed(file, line, cause)
}

// GraftJSON gives source the values that checks has at the keys, each a list of
// names. It keeps the source's layout, since the result may go back to the user.
func GraftJSON(source, checks string, keys [][]string) (string, bool) {
	checks = cmp.Or(checks, "{}")
	have, err := DecodeJSON(source)
	want, wantErr := DecodeJSON(checks)
	to, toErr := hujson.Parse([]byte(source))
	from, fromErr := hujson.Parse([]byte(checks))
	if errors.Join(err, wantErr, toErr, fromErr) != nil {
		return "", false
	}
	for _, key := range keys {
		if !reflect.DeepEqual(have.At(key...), want.At(key...)) {
			graftMember(asObject(to), asObject(from), key)
		}
	}
	return to.String(), true
}

func asObject(v hujson.Value) *hujson.Object {
	if o, ok := v.Value.(*hujson.Object); ok {
		return o
	}
	return &hujson.Object{}
}

func graftMember(to, from *hujson.Object, key []string) {
	named := func(m hujson.ObjectMember) bool {
		name, _ := m.Name.Value.(hujson.Literal)
		return name.String() == key[0]
	}
	// Of several members with one name, the last is the one that counts.
	have, want := match.Filter(to.Members, named), match.Filter(from.Members, named)
	have, want = have[max(len(have)-1, 0):], want[max(len(want)-1, 0):]
	if len(key) > 1 && len(have) > 0 && have[0].Value.Value.Kind() == '{' {
		inner := &hujson.Object{}
		if len(want) > 0 {
			inner = asObject(want[0].Value)
		}
		graftMember(asObject(have[0].Value), inner, key[1:])
		return
	}
	at := slices.IndexFunc(to.Members, named)
	if at < 0 {
		at = len(to.Members)
	}
	to.Members = slices.Insert(slices.DeleteFunc(to.Members, named), at, want...)
	if n := len(to.Members); n > 0 {
		to.Members[n-1].Value.AfterExtra = nil // or it would be written with a trailing comma
	}
}
