package receipt

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/secure-systems-lab/go-securesystemslib/dsse"
)

// A parser reads a bundle one token at a time, each within a limit. It keeps
// its first error, and returns zero values from then on.
type parser struct {
	input   io.LimitedReader
	decoder *jsontext.Decoder
	err     error
}

const (
	// smallToken is room for a name, a piece of a file, or the space around them.
	smallToken = 1 << 20
	// maxSignatures leaves room for others to sign a bundle as well.
	maxSignatures = 16
)

func newParser(r io.Reader) *parser {
	p := &parser{input: io.LimitedReader{R: r}}
	p.decoder = jsontext.NewDecoder(&p.input)
	return p
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
}

func (p *parser) token(kind jsontext.Kind, limit int64) string {
	if p.err != nil {
		return ""
	}
	p.input.N = limit
	token, err := p.decoder.ReadToken()
	switch at := p.decoder.InputOffset(); {
	case err != nil && p.input.N == 0:
		p.fail("it holds more at byte %d than any bundle does", at)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		p.fail("it is cut off after byte %d", at)
	case err != nil || token.Kind() != kind:
		p.fail("it is not in a bundle's form at byte %d", at)
	case kind == '"':
		return token.String()
	}
	return ""
}

func (p *parser) text() string { return p.token('"', smallToken) }

// each calls element until the object or array that opens next has closed.
func (p *parser) each(open, end jsontext.Kind, element func()) {
	p.token(open, smallToken)
	for p.err == nil {
		if p.input.N = smallToken; p.decoder.PeekKind() == end {
			break
		}
		element()
	}
	p.token(end, smallToken)
}

// bytes reads base64, in the one spelling that we write.
func (p *parser) bytes(what string, limit int64) []byte {
	text := p.token('"', limit)
	data, err := base64.StdEncoding.Strict().DecodeString(text)
	if err != nil || len(text) != base64.StdEncoding.EncodedLen(len(data)) {
		p.fail("%s has been changed", what)
	}
	return data
}

func (p *parser) end() {
	if p.err != nil {
		return
	}
	p.input.N = smallToken
	if _, err := p.decoder.ReadToken(); err != io.EOF || p.input.N == 0 { //nolint:errorlint // Only a bare EOF is a clean end.
		p.fail("something follows its end")
	}
}

type signature struct {
	keyID string
	bytes []byte
}

// An envelope is the DSSE part of a bundle.
type envelope struct {
	payloadType string
	payload     []byte
	signatures  []signature
}

// member reads the value of one of the envelope's members.
func (e *envelope) member(p *parser, name string) {
	switch name {
	case "payloadType":
		e.payloadType = p.text()
	case "payload":
		e.payload = p.bytes("its statement", int64(base64.StdEncoding.EncodedLen(maxStatement))+smallToken)
	case "signatures":
		p.each('[', ']', func() {
			if e.signatures = append(e.signatures, readSignature(p)); len(e.signatures) > maxSignatures {
				p.fail("it has more than %d signatures", maxSignatures)
			}
		})
	default:
		p.fail("it has the member %.40q, which no bundle has", name)
	}
}

func readSignature(p *parser) (s signature) {
	p.each('{', '}', func() {
		switch name := p.text(); name {
		case "keyid":
			s.keyID = p.text()
		case "sig":
			s.bytes = p.bytes("its signature", smallToken)
		default:
			p.fail("its signature has the member %.40q", name)
		}
	})
	return s
}

// open returns the statement, if the key signed it.
func (e *envelope) open(key ed25519.PublicKey) (s Statement, err error) {
	if err := e.signedBy(key); err != nil {
		return s, err
	}
	if e.payloadType != payloadType || json.Unmarshal(e.payload, &s) != nil || s.Type != statementType || s.PredicateType != predicateType {
		return s, errors.New("what is signed is not a receipt that this version of loopproof can read")
	}
	if len(s.Subject) != 1 || s.Subject[0].Digest["sha256"] != string(s.Predicate.Candidate) {
		return s, errors.New("its subject is not its candidate")
	}
	return s, nil
}

func (e *envelope) signedBy(key ed25519.PublicKey) error {
	id, err := dsse.SHA256KeyID(key)
	if err != nil {
		return err
	}
	for _, s := range e.signatures {
		if s.keyID != id {
			continue
		}
		if !ed25519.Verify(key, dsse.PAE(e.payloadType, e.payload), s.bytes) {
			return errors.New("its statement, or its signature, has been changed since it was signed")
		}
		return nil
	}
	if len(e.signatures) == 0 {
		return errors.New("it is not signed")
	}
	return fmt.Errorf("it names the key %.60q, and the key that you gave is %q", e.signatures[0].keyID, id)
}
