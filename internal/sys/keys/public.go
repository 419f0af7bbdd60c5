package keys

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"
	"strings"
)

const publicName = "signing.pub"

// Public returns the public half of the signing key as PEM, and the file that
// holds it. It is written again if it is not that key's.
func (r Ring) Public() (text []byte, path string, err error) {
	key, err := r.Signing()
	if err != nil {
		return nil, "", err
	}
	der, err := x509.MarshalPKIXPublicKey(key.Public())
	if err != nil {
		return nil, "", err
	}
	text, path = pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}), r.path(publicName)
	if stored, _ := os.ReadFile(path); !bytes.Equal(stored, text) {
		err = os.WriteFile(path, text, 0o644)
	}
	return text, path, err
}

// ParsePublic reads what Public wrote, even after an editor, a shell or a YAML file
// has re-encoded or indented it. Put the file's name before the error, as in
// "key.pub is not a PEM file".
func ParsePublic(text []byte) (ed25519.PublicKey, error) {
	// PEM is ASCII, so this is all that a byte-order mark or UTF-16 adds.
	ascii := strings.Map(func(r rune) rune {
		if r == 0 || r > '~' {
			return -1
		}
		return r
	}, string(text))
	var lines []string
	for line := range strings.Lines(ascii) {
		lines = append(lines, strings.TrimSpace(line))
	}
	block, _ := pem.Decode([]byte(strings.Join(lines, "\n")))
	if block == nil {
		return nil, errors.New("is not a PEM file")
	} else if strings.Contains(block.Type, "PRIVATE") {
		return nil, errors.New("is a private key, which should stay on its own machine")
	}
	parsed, _ := x509.ParsePKIXPublicKey(block.Bytes)
	if key, ok := parsed.(ed25519.PublicKey); ok {
		return key, nil
	}
	return nil, errors.New("is not an Ed25519 public key")
}
