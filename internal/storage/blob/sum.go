package blob

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"

	"loopproof/internal/sys/disk"
)

// Sum is the SHA-256 of a blob.
type Sum [sha256.Size]byte

// SumOf returns the sum that data has, or would have, in a store.
func SumOf(data []byte) Sum { return sha256.Sum256(data) }

// SumReader returns the sum and size of what r gives, and stores nothing.
func SumReader(ctx context.Context, r io.Reader) (Sum, int64, error) {
	hash := sha256.New()
	size, err := disk.Copy(ctx, hash, r)
	if err != nil {
		return Sum{}, 0, err
	}
	var sum Sum
	hash.Sum(sum[:0])
	return sum, size, nil
}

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
