// Package keys holds this user's secrets, in the state folder. Each is made on
// first use: there is no built-in key.
package keys

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"loopproof/internal/sys/disk"
)

// ErrDamaged means that a key's file holds no key.
var ErrDamaged = errors.New("is damaged")

// A Ring is the keys under one state folder.
type Ring struct {
	Home string
	// ReadOnly makes no key: a missing one is fs.ErrNotExist.
	ReadOnly bool
}

func (r Ring) path(name string) string { return filepath.Join(r.Home, "keys", name) }

// Signing returns the key that signs verdicts and bundles.
func (r Ring) Signing() (ed25519.PrivateKey, error) {
	data, err := r.load("signing.pem", func() ([]byte, error) {
		_, key, err := ed25519.GenerateKey(nil)
		if err != nil {
			return nil, err
		}
		der, err := x509.MarshalPKCS8PrivateKey(key)
		return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), err
	})
	if err != nil {
		return nil, err
	}
	if block, _ := pem.Decode(data); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if key, ok := parsed.(ed25519.PrivateKey); ok {
			return key, nil
		}
	}
	return nil, r.damaged("signing.pem")
}

// AttestVar is the variable that may hold the secret for an HMAC.
const AttestVar = "LOOPPROOF_ATTEST_KEY"

// Attesting returns the secret for an HMAC: the one given, else the environment's,
// else this user's. It is nil where a read-only ring has none.
func (r Ring) Attesting(given string) ([]byte, error) {
	if given = cmp.Or(given, os.Getenv(AttestVar)); given != "" {
		return []byte(given), nil
	}
	key, err := r.load("attest.key", func() ([]byte, error) { return []byte(rand.Text() + rand.Text()), nil })
	switch {
	case r.ReadOnly && errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err == nil && len(key) == 0:
		return nil, r.damaged("attest.key")
	}
	return key, err
}

// Sealing returns the key under which a record keeps the secrets that it needs.
func (r Ring) Sealing() ([]byte, error) {
	key, err := r.load("sealing.key", func() ([]byte, error) { return []byte(rand.Text() + rand.Text()), nil })
	if err == nil && len(key) == 0 {
		return nil, r.damaged("sealing.key")
	}
	return key, err
}

func (r Ring) damaged(name string) error {
	return fmt.Errorf("the key %s %w\nPut it back from a backup, or move it away to have a new one made; what it signed will then not verify", r.path(name), ErrDamaged)
}

// load reads a key, or makes it. A key appears whole, and of two processes that
// make one at once, both use the first.
func (r Ring) load(name string, generate func() ([]byte, error)) ([]byte, error) {
	path := r.path(name)
	data, err := os.ReadFile(path)
	if r.ReadOnly || !errors.Is(err, fs.ErrNotExist) {
		return data, err
	}
	if data, err = generate(); err == nil {
		dir := filepath.Dir(path)
		err = cmp.Or(os.MkdirAll(dir, 0o700), disk.Create(path, dir, data, 0o600))
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("cannot make the key %s: %w", path, err)
	}
	return os.ReadFile(path)
}
