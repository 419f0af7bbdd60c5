package ecosystem

import (
	"go.yaml.in/yaml/v3"

	"loopproof/internal/ecosystem/formats"
)

// YAML reads a file for which an empty answer will do when it is malformed.
func (t *Tree) YAML(p string) formats.Table {
	return Memo(t, "yaml", p, func() formats.Table {
		var doc map[string]any
		if yaml.Unmarshal([]byte(t.Text(p)), &doc) != nil {
			return nil
		}
		return doc
	})
}

// JSON reads a file for which an empty answer will do when it is malformed.
func (t *Tree) JSON(p string) formats.Table {
	return Memo(t, "json", p, func() formats.Table {
		doc, _ := formats.DecodeJSON(t.Text(p))
		return doc
	})
}

// ReadJSON reads a file, or names the line at which it is malformed.
func (t *Tree) ReadJSON(p string) (formats.Table, error) {
	data, err := t.Load(p)
	if err != nil {
		return nil, err
	}
	return formats.ParseJSON(p, string(data))
}

// TOML reads a file for which an empty answer will do when it is malformed.
func (t *Tree) TOML(p string) formats.Table {
	return Memo(t, "toml", p, func() formats.Table {
		doc, _ := formats.DecodeTOML(t.Text(p))
		return doc
	})
}

// ReadTOML reads a file, or names the line at which it is malformed.
func (t *Tree) ReadTOML(p string) (formats.Table, error) {
	data, err := t.Load(p)
	if err != nil {
		return nil, err
	}
	return formats.ParseTOML(p, string(data))
}
