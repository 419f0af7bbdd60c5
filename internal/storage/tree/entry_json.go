package tree

import (
	"encoding/json"

	"loopproof/internal/storage/blob"
)

// Entries and changes have their own JSON so that any path survives it.

type entryJSON struct {
	Path rawString `json:"path"`
	Mode Mode      `json:"mode"`
	Size int64     `json:"size"`
	Sum  blob.Sum  `json:"sum"`
}

// MarshalJSON percent-encodes "%" in the path, and bytes that are not UTF-8.
func (e Entry) MarshalJSON() ([]byte, error) {
	return json.Marshal(entryJSON{rawString(e.Path), e.Mode, e.Size, e.Sum})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (e *Entry) UnmarshalJSON(data []byte) error {
	var j entryJSON
	err := json.Unmarshal(data, &j)
	*e = Entry{string(j.Path), j.Mode, j.Size, j.Sum}
	return err
}

type changeJSON struct {
	Path rawString `json:"path"`
	Old  *Entry    `json:"old,omitempty"`
	New  *Entry    `json:"new,omitempty"`
}

// MarshalJSON encodes paths as an Entry does.
func (c Change) MarshalJSON() ([]byte, error) {
	return json.Marshal(changeJSON{rawString(c.Path), c.Old, c.New})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (c *Change) UnmarshalJSON(data []byte) error {
	var j changeJSON
	err := json.Unmarshal(data, &j)
	*c = Change{string(j.Path), j.Old, j.New}
	return err
}
