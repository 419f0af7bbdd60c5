package eventlog

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"loopproof/internal/sys/redact"
)

// An Event is one entry of a stream.
type Event struct {
	Stream string `json:"stream"`
	// Seq counts from 1.
	Seq  int64  `json:"seq"`
	Type string `json:"type"`
	// Version is that of the body's format.
	Version int `json:"version"`
	// Key is optional, and need not be unique. Find looks it up.
	Key string `json:"key,omitempty"`
	// Time comes back in UTC.
	Time time.Time `json:"time"`
	// Body is stored and hashed byte for byte. Beware that encoding/json may
	// respell it, unless it also wrote it and does not indent.
	Body json.RawMessage `json:"body,omitempty"`
	// Prev is the Hash of the event before, or "" in the first.
	Prev string `json:"prev"`
	// Hash covers every field above.
	Hash string `json:"hash"`
	// Tick is its place in this store. A copy in another store gets a new one.
	Tick Tick `json:"-"`

	// vault is that of the store which gave the event.
	vault *redact.Vault
}

// A Tick numbers all of a store's events from 1, across streams. It tells which
// of two came first, which their times cannot: a clock may be set back.
type Tick int64

func (e Event) checkFollows(prev Event) error {
	switch seq := prev.Seq + 1; {
	case e.Seq != seq:
		return damaged(prev.Stream, seq, fmt.Sprintf("event %d stands in its place", e.Seq))
	case e.Prev != prev.Hash:
		return damaged(prev.Stream, seq, "it does not follow from the event before")
	}
	return e.checkHash()
}

func (e Event) checkHash() error {
	if e.Hash != e.sum() {
		return damaged(e.Stream, e.Seq, "it does not match its hash")
	}
	return nil
}

func (e Event) sum() string {
	return digest("loopproof event 1", e.Stream, decimal(e.Seq), e.Type, strconv.Itoa(e.Version), e.Key,
		e.Time.UTC().Format(time.RFC3339Nano), string(e.Body), e.Prev)
}

// digest is the SHA-256 of the fields as netstrings ("3:abc,"), so that no two
// lists of fields read alike.
func digest(fields ...string) string {
	var text []byte
	for _, field := range fields {
		text = strconv.AppendInt(text, int64(len(field)), 10)
		text = append(append(append(text, ':'), field...), ',')
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }
