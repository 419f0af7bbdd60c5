package tree

import (
	"crypto/sha256"

	"loopproof/internal/storage/blob"
)

// ID is the digest of a tree.
type ID [sha256.Size]byte

// ParseID reads what String wrote.
func ParseID(text string) (ID, error) {
	sum, err := blob.ParseSum(text)
	return ID(sum), err
}

func (id ID) String() string { return blob.Sum(id).String() }

// MarshalText writes id in hexadecimal.
func (id ID) MarshalText() ([]byte, error) { return blob.Sum(id).MarshalText() }

// UnmarshalText reads what MarshalText wrote.
func (id *ID) UnmarshalText(text []byte) error { return (*blob.Sum)(id).UnmarshalText(text) }
