package gate

import (
	"strings"
	"testing"

	"loopproof/internal/core/proof"
)

// Whatever a letter says, it can be refused or shown, and cites nothing that does not exist.
func FuzzLetters(f *testing.F) {
	f.Add(`{"session": "s", "say": {"criterion": {"text": "it adds", "cites": ["ev_1"]}}}`)
	f.Add(`{"say": {"waiver": {"check": "test", "reason": "no database"}, "blocked": "stuck"}}`)
	f.Add(`{"status": true, "ran": {"line": "true"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		letter := parseLetter(strings.NewReader(text))
		if letter.Say == nil {
			return
		}
		s := redacted(*letter.Say)
		if (proof.Claims{}).Admit(s, proof.Policy{}, nil, nil) != nil {
			return
		}
		claims := proof.Claims{}.With(s)
		if s.String() == "" || len(claims.Waivers) > 0 {
			t.Fatalf("%q was admitted as %+v", text, claims)
		}
		for _, c := range claims.Criteria {
			for _, ref := range c.Cites {
				if !strings.HasPrefix(ref, "test:") {
					t.Fatalf("%q cites %q, which does not exist", text, ref)
				}
			}
		}
	})
}
