package gate

import (
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/verify/check"
)

// Whatever a request says, it can be refused or shown, and cites nothing that does not exist.
func FuzzInboxRequests(f *testing.F) {
	f.Add(`{"session": "s", "say": {"criterion": {"text": "it adds", "cites": ["ev_1"]}}}`)
	f.Add(`{"say": {"waiver": {"check": "test", "reason": "no database"}, "blocked": "stuck"}}`)
	f.Add(`{"status": true, "ran": {"line": "true"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		request := parseRequest(strings.NewReader(text))
		if request.Say == nil {
			return
		}
		s := check.RedactStatement(*request.Say)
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
