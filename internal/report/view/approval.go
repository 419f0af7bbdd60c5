package view

import (
	"encoding/json"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
)

// ApproveCommand approves what a verdict asks for. code is its question's, and
// base the --base that was given. Either may be empty.
func ApproveCommand(base, code string) string {
	switch {
	case code != "":
		return "loopproof accept " + code
	case base != "":
		return "loopproof accept --base " + base + " --reason TEXT"
	}
	return "loopproof accept --reason TEXT"
}

// ApprovalOffer offers a person the command that approves.
func ApprovalOffer(command string) Message {
	return Offer("If that is meant, you can approve it", command)
}

func (r Reader) offer() Message {
	switch command := ApproveCommand(r.Base, r.ApprovalCode); {
	case r.Builder:
		return Message{}
	case r.Agent:
		return Offer("If that is meant, the owner can approve it", command)
	default:
		return ApprovalOffer(command)
	}
}

// approvalReason says why a verdict that needs approval does, to follow "It".
func approvalReason(v proof.Verdict) string {
	switch {
	case slices.ContainsFunc(v.Gaps, func(g proof.Gap) bool { return g.Code.ChangesChecks() }):
		return "changes the checks themselves"
	case v.Gaps[0].Code == proof.OldFailureWaits:
		return "leaves an old failure red"
	case v.Gaps[0].Code == proof.NotImplemented:
		return "has code that is not implemented"
	case v.Gaps[0].Code == proof.FittedToTests:
		return "has code that looks fitted to the tests"
	}
	return "has work that the checks cannot vouch for"
}

// OldFailures names the failures that old-failure gaps ask about, in a sentence.
func OldFailures(gaps []proof.Gap) string {
	var names []string
	for _, c := range (proof.Verdict{Gaps: gaps}).Consents() {
		names = append(names, c.Subject)
	}
	return "Already red before the task: " + Few(names) + "."
}

// Approved says what the owner has just agreed to, a sentence to a line.
func Approved(files []string, consents []proof.Consent) (lines []string) {
	if len(files) > 0 {
		lines = append(lines, "Approved, as they are now: "+strings.Join(files, ", "))
	}
	var red, source, others []string
	for _, c := range consents {
		if c.Code == proof.OldFailureWaits {
			red = append(red, c.Subject)
		} else if c.Code == proof.TestChange {
			source = append(source, c.Subject)
		} else if !slices.Contains(files, c.Subject) {
			others = append(others, c.Subject+" ("+string(c.Code)+")")
		}
	}
	if len(source) > 0 {
		lines = append(lines, "Recorded as source on this machine: "+Few(slices.Compact(source))+". For CI, list that under source_files in "+proof.PolicyFile+"; check_files overrules it.")
	}
	if len(others) > 0 {
		lines = append(lines, "Approved: "+strings.Join(others, ", "))
	}
	if len(red) == 0 {
		return lines
	}
	var entry strings.Builder
	encoder := json.NewEncoder(&entry)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(slices.Compact(red)) // Strings always encode.
	return append(lines, "Tolerated on this machine, until it passes or fails for another cause: "+Few(red),
		"CI keeps no state. To tolerate it there too, commit this in "+proof.PolicyFile+":", `  "tolerate": `+strings.TrimSpace(entry.String()))
}
