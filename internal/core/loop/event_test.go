package loop

import "testing"

func FuzzDecode(f *testing.F) {
	for name := range eventTypes {
		f.Add(name, EventVersion, []byte(`{"iteration": 1}`))
	}
	f.Add(TypeOf(Started{}), EventVersion+1, []byte(`null`))
	f.Fuzz(func(t *testing.T, name string, version int, body []byte) {
		if e, err := Decode(name, version, body); err == nil && (TypeOf(e) != name || version > EventVersion) {
			t.Fatalf("%q, version %d, was read as %T", name, version, e)
		}
	})
}
