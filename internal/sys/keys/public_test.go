package keys

import (
	"crypto/ed25519"
	"strings"
	"testing"
)

func FuzzParsePublic(f *testing.F) {
	key := "-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEA" + strings.Repeat("A", 43) + "=\n-----END PUBLIC KEY-----\n"
	f.Add(key)
	f.Add("\uFEFF  " + strings.ReplaceAll(key, "\n", "\r\n  "))
	f.Add(strings.Replace(key, "AAAA", "", 1))
	f.Fuzz(func(t *testing.T, text string) {
		// Verifying with a key of any other size panics.
		if got, err := ParsePublic([]byte(text)); err == nil && len(got) != ed25519.PublicKeySize {
			t.Fatalf("accepted a key of %d bytes", len(got))
		}
	})
}
