package tree

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Sum is the SHA-256 of a blob.
type Sum [sha256.Size]byte

// SumOf returns the sum that data has, or would have, in a store.
func SumOf(data []byte) Sum { return sha256.Sum256(data) }

// ParseSum reads what String wrote.
func ParseSum(text string) (Sum, error) {
	raw, err := hex.DecodeString(text)
	if err != nil || len(raw) != sha256.Size {
		return Sum{}, fmt.Errorf("%q is not a digest of 64 hexadecimal digits", text)
	}
	return Sum(raw), nil
}

func (s Sum) String() string { return hex.EncodeToString(s[:]) }

// IsZero reports whether s names nothing.
func (s Sum) IsZero() bool { return s == Sum{} }

// MarshalText writes s in hexadecimal.
func (s Sum) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (s *Sum) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSum(string(text))
	return err
}

// ID is the digest of a tree.
type ID [sha256.Size]byte

// ParseID reads what String wrote.
func ParseID(text string) (ID, error) {
	sum, err := ParseSum(text)
	return ID(sum), err
}

func (id ID) String() string { return Sum(id).String() }

// IsZero reports whether id names no tree. The empty tree's ID is not zero.
func (id ID) IsZero() bool { return id == ID{} }

// MarshalText writes id in hexadecimal.
func (id ID) MarshalText() ([]byte, error) { return Sum(id).MarshalText() }

// UnmarshalText reads what MarshalText wrote.
func (id *ID) UnmarshalText(text []byte) error { return (*Sum)(id).UnmarshalText(text) }
