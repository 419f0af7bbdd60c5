package proof

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

// A Criterion restates part of the request as something that can be checked.
type Criterion struct {
	Text string `json:"text"`
	// Cites holds references: "ev_3", "check:test" or "test:NAME".
	Cites []string `json:"cites"`
	// Unverifiable is the reason why it cannot be checked here.
	Unverifiable string `json:"unverifiable,omitempty"`
	// Visit is played in the browser, and must go through. It needs no citation.
	Visit *Visit `json:"visit,omitempty"`
	// Refactor claims that behaviour has not changed. It needs no citation.
	Refactor bool `json:"refactor,omitempty"`
	// Withdrawn takes back an earlier claim of the same text.
	Withdrawn bool `json:"withdrawn,omitempty"`
}

// A Waiver is an agent's statement that a check cannot be run here.
type Waiver struct {
	Check  string `json:"check"`
	Reason string `json:"reason"`
}

// A Statement is one thing that an agent says. Exactly one field is set.
type Statement struct {
	Criterion *Criterion `json:"criterion,omitempty"`
	Waiver    *Waiver    `json:"waiver,omitempty"`
	// ChangesTests is why the request itself changes what tests expect.
	ChangesTests string `json:"changes_tests,omitempty"`
	// Blocked is why it cannot go on.
	Blocked string `json:"blocked,omitempty"`
}

// Claims are an agent's statements so far. None of them is taken on trust.
type Claims struct {
	Criteria     []Criterion
	Waivers      []Waiver
	Blocked      string
	ChangesTests string
}

// With adds a statement. Claiming the same text again replaces its citations.
func (c Claims) With(s Statement) Claims {
	switch {
	case s.Criterion != nil:
		said := *s.Criterion
		same := func(old Criterion) bool { return sameText(old.Text, said.Text) }
		if i := slices.IndexFunc(c.Criteria, same); i >= 0 && said.Withdrawn {
			said.Cites, said.Visit = c.Criteria[i].Cites, c.Criteria[i].Visit // The judge asks whether it held.
		}
		c.Criteria = upsert(c.Criteria, said, same)
	case s.Waiver != nil:
		c.Waivers = upsert(c.Waivers, *s.Waiver, func(old Waiver) bool { return old.Check == s.Waiver.Check })
	case s.ChangesTests != "":
		c.ChangesTests = s.ChangesTests
	default:
		c.Blocked = s.Blocked
	}
	return c
}

// Refactor reports whether the agent claims that behaviour has not changed.
func (c Claims) Refactor() bool {
	return slices.ContainsFunc(c.Criteria, func(said Criterion) bool { return said.Refactor && !said.Withdrawn })
}

// SameBehaviour is the text of a refactor's criterion, where the agent gives none.
const SameBehaviour = "behaviour is unchanged"

func upsert[T any](list []T, item T, same func(T) bool) []T {
	list = slices.Clone(list)
	if i := slices.IndexFunc(list, same); i >= 0 {
		list[i] = item
		return list
	}
	return append(list, item)
}

func sameText(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }

// MaxStatement bounds the text of a statement, in bytes.
const MaxStatement = 16 << 10

// isEvidenceID reports whether ref has the form ev_3.
func isEvidenceID(ref string) bool {
	digits, ok := strings.CutPrefix(ref, "ev_")
	return ok && digits != "" && digits[0] != '0' && strings.Trim(digits, "0123456789") == ""
}

// Validate refuses a statement that is malformed, whatever the evidence.
func (s Statement) Validate() error {
	switch {
	case s.ChangesTests != "" && s == Statement{ChangesTests: s.ChangesTests}:
		return sentence("the reason for changing tests", s.ChangesTests)
	case s.ChangesTests != "":
	case s.Criterion != nil && s.Waiver == nil && s.Blocked == "":
		return s.Criterion.validate()
	case s.Waiver != nil && s.Criterion == nil && s.Blocked == "":
		return sentence("a waiver's reason", s.Waiver.Reason)
	case s.Criterion == nil && s.Waiver == nil:
		return sentence("the reason for being blocked", s.Blocked)
	}
	return errors.New("say one thing at a time: a criterion, a waiver or blocked")
}

func (c Criterion) validate() error {
	if err := sentence("the criterion", c.Text); err != nil {
		return err
	}
	if c.Visit != nil {
		if err := c.Visit.Validate(); err != nil {
			return err
		}
	}
	switch {
	case c.Withdrawn:
		return nil
	case c.Unverifiable != "" && c.Visit != nil:
		return errors.New("a criterion either has a visit or is unverifiable, not both")
	case c.Unverifiable != "" && len(c.Cites) > 0:
		return errors.New("a criterion either cites evidence or is unverifiable, not both")
	case c.Unverifiable != "":
		return sentence("the reason why it is unverifiable", c.Unverifiable)
	case len(c.Cites) == 0 && (c.Refactor || c.Visit != nil):
		return nil
	case len(c.Cites) == 0:
		return errors.New("a criterion needs --cite (ev_3, check:test or test:NAME), --visit PATH or --unverifiable REASON")
	}
	for _, ref := range c.Cites {
		kind, name, _ := strings.Cut(ref, ":")
		named := (kind == "check" || kind == "test") && strings.TrimSpace(name) != ""
		if !named && !isEvidenceID(ref) {
			return fmt.Errorf("%q is not a reference: cite ev_3, check:NAME or test:NAME", clip(ref, 80))
		}
	}
	return sentence("the list of citations", strings.Join(c.Cites, " "))
}

func sentence(what, text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return fmt.Errorf("%s is empty", what)
	case len(text) > MaxStatement:
		return fmt.Errorf("%s is longer than %d bytes; say it in a sentence or two", what, MaxStatement)
	}
	return nil
}

// Admit refuses a statement that could never hold: one that names a check, a
// piece of evidence or an earlier claim that does not exist, or cites evidence
// that did not pass. Telling the agent at once saves it an attempt.
func (c Claims) Admit(s Statement, p Policy, checks []Check, evidence []Evidence) error {
	if err := s.Validate(); err != nil {
		return err
	}
	switch {
	case s.Waiver != nil:
		return knownCheck(s.Waiver.Check, checks)
	case s.Criterion == nil:
		return nil
	case s.Criterion.Withdrawn:
		if !slices.ContainsFunc(c.Criteria, func(old Criterion) bool { return sameText(old.Text, s.Criterion.Text) }) {
			return errors.New("no criterion has that text; `loopproof status` lists them")
		}
		return nil
	}
	for _, ref := range s.Criterion.Cites {
		// The change may bring a check of its own, which no judge has seen yet.
		kind, _, _ := strings.Cut(strings.TrimPrefix(ref, "check:"), "@")
		if slices.Contains(p.Open, Kind(kind)) && (kind == string(KindTest) || strings.Contains(ref, "@")) {
			continue
		}
		if err := citable(ref, checks, evidence); err != nil {
			return err
		}
	}
	return nil
}

func citable(ref string, checks []Check, evidence []Evidence) error {
	if name, ok := strings.CutPrefix(ref, "check:"); ok {
		return knownCheck(name, checks)
	}
	if !isEvidenceID(ref) {
		return nil
	}
	e := findEvidence(evidence, ref)
	switch {
	case e == nil:
		return fmt.Errorf("there is no evidence %s; `loopproof status` lists what there is", ref)
	case e.Outcome != Passed:
		return fmt.Errorf("%s cannot be cited: its outcome is %s, and only a pass backs a criterion", ref, e.Outcome)
	}
	return nil
}

func knownCheck(name string, checks []Check) error {
	if len(checksNamed(checks, name)) > 0 {
		return nil
	}
	return fmt.Errorf("there is no check %q; the checks are %s", clip(name, 80), list(slices.Compact(slices.Sorted(slices.Values(checkNames(checks))))))
}

func findEvidence(evidence []Evidence, id string) *Evidence {
	if i := slices.IndexFunc(evidence, func(e Evidence) bool { return e.ID == id }); i >= 0 {
		return &evidence[i]
	}
	return nil
}

// String says the statement back.
func (s Statement) String() string {
	switch c := s.Criterion; {
	case s.Waiver != nil:
		return fmt.Sprintf("the check %q is waived: %s", s.Waiver.Check, s.Waiver.Reason)
	case s.ChangesTests != "":
		return "the request changes what tests expect: " + s.ChangesTests
	case c == nil:
		return "blocked: " + s.Blocked
	case c.Withdrawn:
		return fmt.Sprintf("the criterion %q is withdrawn", c.Text)
	case c.Unverifiable != "":
		return fmt.Sprintf("the criterion %q is unverifiable: %s", c.Text, c.Unverifiable)
	case c.Refactor:
		return fmt.Sprintf("the criterion %q is claimed as a refactor", c.Text)
	default:
		return fmt.Sprintf("the criterion %q %s", c.Text, c.Grounds())
	}
}

// Grounds says what the criterion rests on, as in "cites test:empty".
func (c Criterion) Grounds() string {
	cites := "cites " + strings.Join(c.Cites, ", ")
	switch {
	case c.Visit == nil:
		return cites
	case len(c.Cites) == 0:
		return "visits " + c.Visit.String()
	}
	return cites + ", and visits " + c.Visit.String()
}

// refs are the criterion's citations, with one for its visit.
func (c Criterion) refs() []string {
	if c.Visit == nil {
		return c.Cites
	}
	return append(slices.Clip(c.Cites), visitRef+c.Visit.ID())
}

var refList = match.Regexp(`, *(ev_[0-9]|check:|test:)`)

// SplitRefs also accepts references joined by commas. A comma inside a test's
// name stays there.
func SplitRefs(typed []string) []string {
	var refs []string
	for _, text := range typed {
		start := 0
		for _, m := range refList.Compiled().FindAllStringSubmatchIndex(text, -1) {
			refs, start = append(refs, text[start:m[0]]), m[2]
		}
		refs = append(refs, text[start:])
	}
	return refs
}
