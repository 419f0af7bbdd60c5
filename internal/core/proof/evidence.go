package proof

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// TreeID is the digest of a tree, in hexadecimal.
type TreeID string

// Short is enough of the digest to name a candidate to a person.
func (id TreeID) Short() string { return string(id[:min(len(id), 12)]) }

// Key is what a check's result is bound to: the tree, the check's definition
// and the declared inputs. Evidence is fresh while its key matches the present.
type Key string

// Key binds the check to a tree and to the digest of the declared inputs.
func (c Check) Key(tree TreeID, inputs string) Key {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%s", []string{string(tree), c.Command, c.Dir, c.JUnit, inputs}, c.Tour))
	return Key(hex.EncodeToString(sum[:]))
}

// Source says how we learnt of a result.
type Source string

// The sources of evidence. Only Ran satisfies a project check.
const (
	Ran      Source = "ran"
	Observed Source = "observed"
)

// Purpose says which tree a check ran on, and why.
type Purpose string

// The trees that a verdict may rest on.
const (
	OnCandidate Purpose = "candidate"
	OnBase      Purpose = "base"
	// OnOriginal is the candidate's source under the base's check files.
	OnOriginal Purpose = "original"
	// OnUnsuppressed is that tree without the suppressions that the change adds.
	OnUnsuppressed Purpose = "unsuppressed"
	// OnProbe is the base's source under the candidate's check files.
	OnProbe Purpose = "probe"
	// OnHoldout is the original with the held-out tests laid over it.
	OnHoldout Purpose = "holdout"
	// OnSpoiled is the candidate with a test file that cannot load.
	OnSpoiled Purpose = "spoiled"
	// OnFailingExits is the candidate in which each new exit ends the process with a failure.
	OnFailingExits Purpose = "failing_exits"
	// OnBlanked is the candidate with one function doing nothing.
	OnBlanked Purpose = "blanked"
	// OnControl is the candidate, run in the Manner of another tree. It shows that the manner alone fails no test.
	OnControl Purpose = "control"
	// OnChallenge is the candidate with a challenger's tests as it wrote them.
	OnChallenge Purpose = "challenge"
)

// Evidence is one result.
type Evidence struct {
	ID      string  `json:"id"`
	Outcome Outcome `json:"outcome"`
	Source  Source  `json:"source"`
	Command string  `json:"command"`
	Tree    TreeID  `json:"tree"`
	// Check, Key and Purpose are set for a project check, and empty for any
	// other command.
	Check   string  `json:"check,omitempty"`
	Key     Key     `json:"key,omitempty"`
	Purpose Purpose `json:"purpose,omitempty"`
	Manner
	// Reason explains the outcome "unknown".
	Reason string `json:"reason,omitempty"`
	// Unfair says why the base could not be given what it needs, such as its own
	// dependencies. Its failures then excuse nothing, and show nothing.
	Unfair string `json:"unfair,omitempty"`
	Tests  *Count `json:"tests,omitempty"`
	Millis int64  `json:"duration_ms,omitempty"`
	// Sandboxed marks a command that ran in the sandbox.
	Sandboxed bool `json:"sandbox,omitempty"`
	// Files are what the command left in its output folder.
	Files []File `json:"files,omitempty"`
	// Blob is the SHA-256 under which Result is stored. A result can list
	// many thousands of tests, so it is loaded only for judging.
	Blob   string  `json:"blob,omitempty"`
	Result *Result `json:"-"`
}

// A File is kept as evidence, under its SHA-256.
type File struct {
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
}

// EvidenceID names the nth piece of evidence, counting from 1.
func EvidenceID(n int) string { return fmt.Sprintf("ev_%d", n) }

// report is the runner's account, if there is any.
func (e *Evidence) report() *Report {
	if e == nil || e.Result == nil {
		return nil
	}
	return e.Result.Report
}

// conclusive reports whether the check ran to a pass or a failure.
func (e *Evidence) conclusive() bool {
	return e != nil && e.Result != nil && (e.Outcome == Passed || e.Outcome == Failed)
}

// undefined names what the check called in vain, if that is why it gave no result.
func (e *Evidence) undefined() string {
	if e == nil || e.Result == nil || e.Result.Trouble == nil {
		return ""
	}
	return e.Result.Trouble.Undefined
}
