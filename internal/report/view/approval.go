package view

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
)

// approveCommand approves what a verdict asks for. code is its question's, and
// base the --base that was given. Either may be empty.
func approveCommand(base, code string) string {
	switch {
	case code != "":
		return "loopproof accept " + code
	case base != "":
		return "loopproof accept --base " + base + " --reason TEXT"
	}
	return "loopproof accept --reason TEXT"
}

func (r Reader) offer() Message {
	switch command := approveCommand(r.Base, r.ApprovalCode); {
	case r.Builder, r.CI:
		return Message{}
	case r.Agent:
		return Offer("If that is meant, the owner can approve it", command)
	default:
		return Offer("If that is meant, you can approve it", command)
	}
}

// answersInCI says how a reviewer who agrees can answer each of a verdict's questions.
func answersInCI(v proof.Verdict) (answers []string) {
	for _, g := range v.Gaps {
		answer := "no flag allows it, so a reviewer has to merge despite this check"
		switch {
		case g.Code == proof.OldFailureWaits:
			answer = "run the job again with --tolerate-old, or list it under tolerate in the base branch's " + proof.PolicyFile
		case g.Code == proof.TestNotRun, g.Code.ChangesChecks() && g.Code != proof.PolicyChange && len(g.Files) > 0:
			answer = "run the job again with --allow-test-changes=**"
		}
		if answer = "For " + askedAbout(g, v.Changes) + ", " + answer; !slices.Contains(answers, answer) {
			answers = append(answers, answer)
		}
	}
	return answers
}

// approvalReason says why a verdict that needs approval does, to follow "It".
func approvalReason(v proof.Verdict) string {
	switch {
	case v.Gap(proof.FewerTests) != nil && len(v.PutBack()) == 0:
		return "has code that may keep tests from running"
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

// toApprove names what a verdict asks about, to follow "until you approve".
func toApprove(v proof.Verdict) string {
	var things []string
	for _, g := range v.Gaps {
		if thing := askedAbout(g, v.Changes); g.Code.Approvable() && !slices.Contains(things, thing) {
			things = append(things, thing)
		}
	}
	return strings.Join(things, ", and ")
}

func askedAbout(g proof.Gap, changes []proof.ChangedFile) string {
	blames := func(roles ...proof.Role) bool {
		return slices.ContainsFunc(changes, func(f proof.ChangedFile) bool {
			return slices.Contains(g.Files, f.Path) && slices.Contains(roles, f.Role)
		})
	}
	switch {
	case g.Code == proof.TestChange && blames(proof.RoleTest, proof.RoleSupport):
		return "a changed test"
	case g.Code == proof.TestChange && blames(proof.RoleUnknown):
		return "a changed file"
	}
	return cmp.Or(map[proof.Code]string{
		proof.FewerTests: "having fewer tests", proof.NewlySkipped: "a skipped test", proof.CheckRemoved: "a removed check",
		proof.PolicyChange: "changed settings", proof.OldFailureWaits: "an old failure", proof.CriterionDropped: "a dropped criterion",
		proof.TestNotRun: "a test that never runs", proof.FittedToTests: "suspect code", proof.SourceIgnored: "ignored source",
		proof.NotImplemented: "unfinished code",
	}[g.Code], "a change to the checks")
}

// approvalCondition says when the person should approve, or what, if there are other gaps too.
func approvalCondition(v proof.Verdict) string {
	switch {
	case !v.NeedsApproval():
		return "To approve " + toApprove(v)
	case slices.ContainsFunc(v.Gaps, func(g proof.Gap) bool { return g.Code != proof.OldFailureWaits }):
		return "If that is what you asked for"
	}
	return "To leave it red"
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
		lines = append(lines, "Approved, as they were shown: "+strings.Join(files, ", "))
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
