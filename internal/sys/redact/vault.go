package redact

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

// A Vault takes the secrets out of a record that is about to be stored, and puts back
// those without which the record would not work, such as one in a frozen command.
//
// Those are kept in one more member of the record, each encrypted under a key that
// stays on this machine. Another machine can put back only what it has itself, in a
// variable of the same name or in the same settings. The zero Vault has no key.
type Vault struct {
	// Key returns this machine's key. It makes one only if create is set.
	Key func(create bool) ([]byte, error)
}

// prose names the members that are only ever read by people and agents. Their
// secrets are dropped for good.
const prose match.Words = "tail output summary request task instructions text reason message detail notes fault blocked unverifiable changes_tests asked"

// keptMember is the last member of a record from which secrets were taken and kept.
const keptMember = `,"$redacted":`

// A keptSecret belongs where Length bytes of the record, from At, now mark its place.
type keptSecret struct {
	At        int      `json:"at"`
	Length    int      `json:"length"`
	Sources   []string `json:"sources,omitempty"`
	Encrypted []byte   `json:"encrypted,omitempty"`
}

// Conceal returns a JSON object as it may be stored.
func (v Vault) Conceal(record []byte) ([]byte, error) {
	var removals []removal
	record = rewrite(record, func(r removal) {
		if !prose.Has(r.member) {
			removals = append(removals, r)
		}
	})
	if len(removals) == 0 || !bytes.HasSuffix(record, []byte("}")) {
		return record, nil
	}
	box, err := v.cipher(true)
	if err != nil {
		return nil, fmt.Errorf("cannot keep a secret out of the record: %w", err)
	}
	kept := make([]keptSecret, len(removals))
	for i, r := range removals {
		if kept[i] = (keptSecret{At: r.at, Length: r.length, Sources: r.sources}); box != nil {
			kept[i].Encrypted = box.Seal(nil, nil, []byte(r.value), nil)
		}
	}
	list, err := json.Marshal(kept)
	return slices.Concat(record[:len(record)-1], []byte(keptMember), list, []byte("}")), err
}

// Reveal undoes Conceal, as far as this machine can. Missing lists the marks that had
// to stay. Whatever is put back is learnt, so that it is still never shown.
func (v Vault) Reveal(stored []byte) (record []byte, missing []string) {
	record, kept := split(stored)
	if kept == nil {
		return stored, nil
	}
	box, _ := v.cipher(false) // With no key, only the sources can help.
	var out []byte
	copied := 0
	for _, k := range kept {
		if k.At < copied || k.Length < 0 || k.Length > len(record)-k.At {
			continue
		}
		value := k.recover(box)
		if value == "" {
			missing = append(missing, string(record[k.At:k.At+k.Length]))
			continue
		}
		out, copied = append(append(out, record[copied:k.At]...), escape(value)...), k.At+k.Length
	}
	return append(out, record[copied:]...), slices.Compact(slices.Sorted(slices.Values(missing)))
}

func (k keptSecret) recover(box cipher.AEAD) string {
	if box != nil {
		if value, err := box.Open(nil, nil, k.Encrypted, nil); err == nil {
			k.learn(string(value))
			return string(value)
		}
	}
	// The settings come last, and hold the very value.
	for _, source := range slices.Backward(k.Sources) {
		if value := known.index().bySource[source]; value != "" {
			return value
		}
	}
	return ""
}

// learn keeps a variable's name for its value, though that may have left the environment since.
func (k keptSecret) learn(value string) {
	for _, source := range k.Sources {
		if name, isVariable := strings.CutPrefix(source, "$"); isVariable && !strings.Contains(name, " ") {
			add(&known, &known.revealed, value, name)
			return
		}
	}
	add(&known, &known.loose, secret{value: value}, true)
}

// Public returns a stored record without what Conceal kept, and without any secret
// that an older version left in it.
func Public(stored []byte) []byte {
	record, _ := split(stored)
	return JSON(record)
}

// split takes the kept secrets off the end of a stored record.
func split(stored []byte) (record []byte, kept []keptSecret) {
	if !bytes.HasSuffix(stored, []byte("}]}")) {
		return stored, nil
	}
	at := bytes.LastIndex(stored, []byte(keptMember))
	if at < 0 || json.Unmarshal(stored[at+len(keptMember):len(stored)-1], &kept) != nil {
		return stored, nil
	}
	return append(stored[:at:at], '}'), kept
}

func (v Vault) cipher(create bool) (cipher.AEAD, error) {
	if v.Key == nil {
		return nil, nil
	}
	key, err := v.Key(create)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(key)
	block, err := aes.NewCipher(sum[:])
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
