// Package jsonout prints replies for programs. The fields of a report are those
// of view.Data.
package jsonout

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// Marshal differs from encoding/json in that a list or a map is never null, and
// every time is in UTC.
func Marshal(reply any) ([]byte, error) {
	inUTC := json.MarshalFunc(func(t time.Time) ([]byte, error) { return t.UTC().MarshalJSON() })
	return json.Marshal(reply, jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false),
		json.FormatNilSliceAsNull(false), json.FormatNilMapAsNull(false), json.WithMarshalers(inUTC))
}
