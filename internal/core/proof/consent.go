package proof

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// A Consent is one exact thing that the owner can agree to, such as a test that
// goes on failing for one cause. A gap lists those that would clear it.
type Consent struct {
	Code  Code   `json:"code"`
	Check string `json:"check,omitempty"`
	// Subject is what a person calls it: a test's name, or a path.
	Subject string `json:"subject"`
	// Test is the ID of the test that it is about, or Suite the suite, if any.
	Test  string `json:"test,omitempty"`
	Suite string `json:"suite,omitempty"`
	// Digest stands for the facts that were shown. Other facts need another consent.
	Digest string `json:"digest"`
}

// NewConsent makes a consent that holds for exactly these facts.
func NewConsent(code Code, subject string, facts ...string) Consent {
	return Consent{Code: code, Subject: subject, Digest: digest(append([]string{string(code), subject}, facts...)...)}
}

func digest(facts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", facts))
	return hex.EncodeToString(sum[:16])
}

// consented reports whether the owner has agreed to c.
func (p Policy) consented(c Consent) bool {
	return slices.ContainsFunc(p.Consents, func(given Consent) bool { return given.Digest == c.Digest })
}

// ask adds a gap, unless the owner has given all of its consents. A note then says
// so. The judging goes on as if they had, so that they are asked everything at once.
func (j *judge) ask(g Gap) {
	lacking := func(c Consent) bool { return !j.Policy.consented(c) }
	switch {
	case len(g.Consents) == 0:
		j.gap(g)
	case slices.ContainsFunc(g.Consents, lacking):
		j.questions = append(j.questions, g)
	default:
		j.note("the owner approved %s for %s", g.Code, g.Subject)
	}
}

// Consents lists what the owner could agree to, to clear the verdict's gaps.
func (v Verdict) Consents() (all []Consent) {
	for _, g := range v.Gaps {
		all = append(all, g.Consents...)
	}
	return all
}
