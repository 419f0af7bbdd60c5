// Package jsonout prints replies for programs. The fields of a report are those
// of view.Data.
package jsonout

import (
	stdjson "encoding/json"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"loopproof/internal/report/view"
)

// Exact is text that Marshal does not redact, such as a patch that is safe already.
type Exact string

// Marshal differs from encoding/json in that a list or a map is never null, every
// time is in UTC, and no text holds a secret.
func Marshal(reply any) ([]byte, error) {
	special := json.JoinMarshalers(
		json.MarshalFunc(func(t time.Time) ([]byte, error) { return t.UTC().MarshalJSON() }),
		json.MarshalToFunc(func(out *jsontext.Encoder, text string) error {
			return out.WriteToken(jsontext.String(view.Redact(text)))
		}),
		json.MarshalFunc(func(raw stdjson.RawMessage) ([]byte, error) {
			data, err := raw.MarshalJSON()
			return view.RedactJSON(data), err
		}),
	)
	return json.Marshal(reply, jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false),
		json.FormatNilSliceAsNull(false), json.FormatNilMapAsNull(false), json.WithMarshalers(special))
}
