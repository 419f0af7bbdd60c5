package proof

import (
	"cmp"
	"fmt"
	"slices"

	"loopproof/internal/sys/match"
)

// Strength says how much it means that the checks pass.
type Strength struct {
	// Challenged are the challenger's tests that have failed on this work, or on an earlier attempt at it.
	Challenged []ChallengeTest `json:"challenged,omitempty"`
	// Signs are what reading the change showed, the most serious first.
	Signs []Sign `json:"signs,omitempty"`
	// Functions say whether the tests notice each new function, the largest first.
	Functions []Function `json:"functions,omitempty"`
}

// A Sign is one place in the change that a reviewer would want to see.
type Sign struct {
	Kind SignKind `json:"kind"`
	Path string   `json:"path"`
	// Line is 0 for a sign about a whole file. For something removed, it is the base's line.
	Line int `json:"line,omitempty"`
	// Function names the function that it concerns, where that is known.
	Function string `json:"function,omitempty"`
	// Message is a sentence that names the place. It quotes no value from the code.
	Message string `json:"message"`
	// Code is the code in question, wherever it stands. A consent holds while it stays the same.
	Code string `json:"-"`
}

// Place is "path:line", or the path alone.
func (s Sign) Place() string {
	if s.Line == 0 {
		return s.Path
	}
	return fmt.Sprintf("%s:%d", s.Path, s.Line)
}

// SignKind names a kind of sign.
type SignKind string

// The kinds of sign. The first four suggest code that is fitted to its tests.
const (
	HardCoded       SignKind = "hard_coded_answer"
	AlwaysEqual     SignKind = "always_equal"
	DetectsTests    SignKind = "detects_tests"
	ReadsTestFile   SignKind = "reads_test_file"
	Stub            SignKind = "stub"
	RemovedFunction SignKind = "removed_function"
	GeneratedEdited SignKind = "generated_file_edited"
	SwallowedError  SignKind = "swallowed_error"
	OnlyTestsCall   SignKind = "only_tests_call"
	CastToAny       SignKind = "cast_to_any"
	UncheckedFile   SignKind = "unchecked_file"
	NeverLoaded     SignKind = "never_loaded"
	NoBrowserCheck  SignKind = "no_browser_check"
)

// rank is lower for a more serious kind.
func (k SignKind) rank() int {
	return slices.Index([]SignKind{
		HardCoded, AlwaysEqual, DetectsTests, ReadsTestFile, Stub, NeverLoaded, NoBrowserCheck,
		RemovedFunction, GeneratedEdited, SwallowedError, OnlyTestsCall, CastToAny, UncheckedFile,
	}, k)
}

// Fitted reports whether the kind suggests code that is fitted to its tests.
func (k SignKind) Fitted() bool {
	return slices.Contains([]SignKind{HardCoded, AlwaysEqual, DetectsTests, ReadsTestFile}, k)
}

// Of lists the signs of one kind.
func (s Strength) Of(kind SignKind) []Sign {
	return match.Filter(s.Signs, func(sign Sign) bool { return sign.Kind == kind })
}

// judgeSigns raises a gap for each file that looks fitted to the tests. Every other sign is a note.
func (j *judge) judgeSigns() {
	signs := append(j.pageSigns(), match.Filter(j.Signs, func(s Sign) bool {
		// What pageSigns says of such a file is more exact.
		return s.Kind != UncheckedFile || !slices.ContainsFunc(j.UI, func(f UIFile) bool { return f.Path == s.Path })
	})...)
	j.v.Strength.Signs = slices.SortedStableFunc(slices.Values(signs), func(a, b Sign) int {
		return cmp.Or(cmp.Compare(a.Kind.rank(), b.Kind.rank()), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
	var paths []string
	fitted := map[string][]Sign{}
	for _, s := range j.v.Strength.Signs {
		if !s.Kind.Fitted() {
			j.note("%s", s.Message)
			continue
		}
		if fitted[s.Path] == nil {
			paths = append(paths, s.Path)
		}
		fitted[s.Path] = append(fitted[s.Path], s)
	}
	for _, p := range paths {
		j.ask(fittedGap(p, fitted[p]))
	}
}

// fittedGap gives the places and the way out. It keeps back how they were found,
// which would only teach an agent to disguise them.
func fittedGap(path string, signs []Sign) Gap {
	g := Gap{Code: FittedToTests, Subject: path, For: Either}
	var places []string
	for _, s := range signs {
		places, g.Consents = append(places, s.Place()), append(g.Consents, NewConsent(FittedToTests, path, s.Code))
	}
	return g.asking(fmt.Sprintf("the code at %s looks fitted to the tests", list(slices.Compact(places))),
		". Make it work in general, for inputs that no test has and when no test runs it. "+
			"If you cannot, take it out and say why with `loopproof blocked`. If it is right as it is, leave it for the owner to approve")
}
