package view

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/core/turn"
	"loopproof/internal/report/history"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/halt"
	jt "loopproof/internal/testkit/journaltest"
)

var (
	proven    = proof.Verdict{Status: proof.Proven, Tree: "new"}
	qualified = proof.Verdict{Status: proof.Qualified, Tree: "new", Exceptions: []proof.Exception{{Message: "e2e is waived"}}, Notes: []string{"e2e is waived", "a note"}}
	failing   = unproven(proof.TestFailing, proof.CriteriaMissing)
	edited    = unproven(proof.TestChange)
)

func unproven(codes ...proof.Code) proof.Verdict {
	v := proof.Verdict{Status: proof.Unproven, Tree: "new"}
	for _, code := range codes {
		v.Gaps = append(v.Gaps, proof.Gap{Code: code, Message: "about " + string(code) + ". Mend it."})
	}
	return v
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func TestWhoIsOfferedApproval(t *testing.T) {
	for reader, want := range map[Reader][2]string{
		{ApprovalCode: "7f3a"}:       {"unproven, needs your approval", "If that is meant, you can approve it: loopproof accept 7f3a"},
		{Agent: true, Base: "main"}:  {"unproven, needs the owner's approval", "If that is meant, the owner can approve it: loopproof accept --base main --reason TEXT"},
		{Agent: true, Builder: true}: {"unproven, needs the owner's approval", ""},
	} {
		v := VerdictFor(edited, reader)
		equal(t, "status and offer", [2]string{v.Status, v.Approval.String()}, want)
		equal(t, "offer when proven", VerdictFor(proven, reader).Approval.String(), "")
	}
}

func TestCIIsToldWhatWorksThere(t *testing.T) {
	for want, g := range map[string]proof.Gap{
		"--allow-test-changes=**": {Code: proof.TestChange, Files: []string{"a_test.go"}},
		"--tolerate-old":          {Code: proof.OldFailureWaits},
		"settings, no flag":       {Code: proof.PolicyChange, Files: []string{proof.PolicyFile}},
		"fewer tests, no flag":    {Code: proof.FewerTests},
	} {
		v := VerdictFor(proof.Verdict{Status: proof.Unproven, Gaps: []proof.Gap{g, g}}, Reader{CI: true, ApprovalCode: "7f3a"})
		if len(v.InCI) != 1 || !strings.Contains(v.InCI[0], want) || v.Approval.Command != "" {
			t.Errorf("%s: got %q, and the offer %q", g.Code, v.InCI, v.Approval)
		}
	}
}

func TestVerdictHeadline(t *testing.T) {
	for _, c := range []struct {
		verdict  proof.Verdict
		status   string
		headline Phrase
	}{
		{proven, "proven", Phrase{Good, "proven", ": every check holds on new"}},
		{qualified, "qualified", Phrase{Warning, "qualified", ": no gaps on new, but 1 exception"}},
		{edited, "unproven, needs your approval", Phrase{Warning, "unproven", ": new changes the checks themselves, which needs your approval"}},
		{unproven(proof.TestChange, proof.TestFailing), "unproven", Phrase{Bad, "unproven", ": 2 gaps on new"}},
	} {
		v := VerdictOf(c.verdict)
		equal(t, "status", v.Status, c.status)
		equal(t, "headline", v.Headline, c.headline)
	}
}

func TestAnExceptionIsNotRepeatedAsANote(t *testing.T) {
	v := VerdictOf(qualified)
	equal(t, "exceptions", v.Exceptions, []string{"e2e is waived"})
	equal(t, "notes", v.Notes, []string{"a note"})
}

func TestCheckResults(t *testing.T) {
	for _, c := range []struct {
		check  proof.JudgedCheck
		level  Level
		detail string
	}{
		{proof.JudgedCheck{Outcome: proof.Unknown}, Warning, "not run on these files"},
		{proof.JudgedCheck{Outcome: proof.Passed, Evidence: "ev_1"}, Good, "passed (ev_1)"},
		{proof.JudgedCheck{Outcome: proof.Errored, Evidence: "ev_1", Tests: &proof.Count{}}, Bad, "error (ev_1)"},
		{proof.JudgedCheck{Outcome: proof.Failed, Evidence: "ev_1", Tests: &proof.Count{Passed: 2}}, Bad, "failed, although 2 tests passed (ev_1)"},
		{proof.JudgedCheck{Outcome: proof.Failed, Evidence: "ev_1", Tests: &proof.Count{Passed: 2, Failed: 1}}, Bad, "2 of 3 tests passed (ev_1)"},
	} {
		want := Result{Level: c.level, Errored: c.check.Outcome == proof.Errored, Status: string(c.check.Outcome), Detail: c.detail}
		equal(t, c.detail, VerdictOf(proof.Verdict{Checks: []proof.JudgedCheck{c.check}}).Checks, []Result{want})
	}
}

// oneAttempt is a run that changed a file. With no reason, it has not halted.
func oneAttempt(v proof.Verdict, reason halt.Reason, damage error) *record {
	run := &journal.Run{Entries: []journal.Entry{{Event: loop.Started{}}}, Damage: damage}
	run.Plan = loop.Plan{RunID: "r", Project: "/project", Workspace: "/copy", Base: "old", Limits: loop.DefaultLimits()}
	run.Attempts = []loop.Attempt{{N: 1, Tree: v.Tree, Built: &loop.Built{}, Verdict: &v}}
	if reason != "" {
		run.Halt = &loop.Halted{Reason: reason, Message: "the cause\nThe remedy.", Candidate: v.Tree}
	}
	r := newRecord(run)
	r.changes = []tree.Change{{Path: "a.go", New: &tree.Entry{}}}
	return r
}

func TestRunStatusAndNextCommands(t *testing.T) {
	accepted := oneAttempt(failing, halt.MaxIterations, nil)
	accepted.decisions = []journal.Decision{{Candidate: "new"}}
	promoted := oneAttempt(proven, halt.Success, nil)
	promoted.promotions = []journal.Promotion{{Candidate: "new", State: journal.Applied}}
	discarded := oneAttempt(proven, halt.Success, nil)
	discarded.discarded = true
	for name, c := range map[string]struct {
		run         *record
		level       Level
		title, halt string
		next        []string
	}{
		"proven":    {oneAttempt(proven, halt.Success, nil), Good, "Converged, proven", "Converged, proven", []string{"See it", "Apply it"}},
		"qualified": {oneAttempt(qualified, halt.Success, nil), Warning, "Converged, qualified", "Converged, qualified", []string{"See it", "Apply it"}},
		"promoted":  {promoted, Good, "Converged, proven", "Converged, proven", []string{"See it", "Undo it"}},
		"discarded": {discarded, Good, "Converged, proven", "Converged, proven", nil},
		"stopped":   {oneAttempt(failing, halt.MaxIterations, nil), Bad, "Not converged", "Stopped", []string{"See it", "Take it as it is", "Go on from it"}},
		"accepted":  {accepted, Warning, "Not converged, but accepted", "You accepted it as it was", []string{"See it", "Apply it", "Go on from it"}},
		"approval": {
			oneAttempt(edited, halt.HumanRequired, nil), Warning, "Not converged: needs your decision", "Needs your decision",
			[]string{"See it", "Take it as it is", "Go on from it"},
		},
		"live":    {oneAttempt(failing, "", nil), Warning, "Not finished", "The run has not halted", []string{"See it", "Take it as it is", "Resume"}},
		"damaged": {oneAttempt(proven, halt.Success, errors.New("damage")), Bad, "Record damaged", "The record is damaged", nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := c.run.report()
			equal(t, "title", Badge{Level: r.Level, Text: r.Title}, Badge{Level: c.level, Text: c.title})
			equal(t, "halt", r.Ending.Halt.Lead, c.halt)
			var next []string
			if r.Ending.Next != nil {
				for _, command := range r.Ending.Next.Commands {
					next = append(next, command.Label)
				}
			}
			equal(t, "next", next, c.next)
		})
	}
}

func TestADamagedRecordProvesNothing(t *testing.T) {
	r := oneAttempt(proven, halt.Success, errors.New("damage")).report()
	if r.Verdict.Holds || r.Verdict.Proof.Holds() || r.Data.Budget.MonetaryKnown {
		t.Errorf("it holds, or its cost is known: %+v, %+v", r.Verdict, r.Data.Budget)
	}
	equal(t, "state", r.States[1], Badge{Neutral, "Not converged", ""})
	equal(t, "receipt", r.Data.ReceiptStatus, "incomplete")
}

func TestALiveRunShowsWhatItsRecordDoes(t *testing.T) {
	h := jt.Home(t, t.TempDir())
	run := jt.Record(t, h, "r")
	var state loop.State
	var follower Follower
	var live Progress
	for _, entry := range run.Entries {
		jt.Check(t, state.Apply(entry.Event, entry.Time))
		next := follower.Next(&state, entry.Event)
		if live.Attempts = append(live.Attempts, next.Attempts...); next.Baseline != nil {
			live.Baseline = next.Baseline
		}
	}
	recorded := ReadRun(t.Context(), h, run).Progress
	equal(t, "baseline", live.Baseline, recorded.Baseline)
	equal(t, "attempts", live.Attempts, recorded.Attempts)
	equal(t, "outcome", live.Attempts[0].Outcome, Phrase{Good, "proven", ""})
}

func TestAttemptOutcomes(t *testing.T) {
	for _, c := range []struct {
		attempt loop.Attempt
		badge   Badge
		line    Phrase
	}{
		{loop.Attempt{}, Badge{Warning, "Under way, or cut off", ""}, Phrase{Rest: "under way, or cut off"}},
		{loop.Attempt{Built: &loop.Built{Message: "it failed\nLook."}}, Badge{Bad, "Not judged", "it failed\nLook."}, Phrase{Bad, "it failed", ""}},
		{loop.Attempt{Built: &loop.Built{}, Verdict: &qualified}, Badge{Warning, "Qualified", ""}, Phrase{Warning, "qualified", ""}},
		{loop.Attempt{Built: &loop.Built{}, Verdict: &failing}, Badge{Bad, "Unproven", "about test_failed"}, Phrase{Bad, "refused: about test_failed (+1)", ""}},
		{
			loop.Attempt{Built: &loop.Built{}, Verdict: new(unproven(proof.TestFailing, proof.FewerTests))},
			Badge{Bad, "Rejected", "about fewer_tests"}, Phrase{Bad, "rejected:", " about fewer_tests"},
		},
	} {
		equal(t, "badge", attemptBadge(&c.attempt), c.badge)
		equal(t, "line", attemptLine(&loop.State{}, &c.attempt).Outcome, c.line)
	}
}

func TestTurnHeadline(t *testing.T) {
	stop := func(ending turn.Ending, v *proof.Verdict) journal.TurnEntry {
		return journal.TurnEntry{Stop: &turn.Stop{Ending: ending, Verdict: v}}
	}
	type entries = []journal.TurnEntry
	wrote := journal.TurnEntry{Call: &journal.Call{Wrote: []string{"a.go"}}}
	for _, c := range []struct {
		entries  entries
		damaged  bool
		level    Level
		headline string
	}{
		{entries{stop(turn.Held, &proven)}, false, Good, "proven. " + checksLine(proven)},
		{entries{stop(turn.Held, &proven)}, true, Bad, "unproven: the record is damaged."},
		{entries{stop(turn.Held, &proven), wrote}, false, Bad, "unproven: the turn has not been judged as it now stands."},
		{entries{stop(turn.SentBack, &failing)}, false, Bad, "unproven: about test_failed."},
		{entries{stop(turn.SentBack, &failing), stop(turn.OutOfBlocks, &failing)}, false, Bad, "unproven, after the agent was sent back 1 time."},
		{entries{stop(turn.Unchanged, nil)}, false, Bad, "unproven: the turn changed nothing that a check reads, so none was run."},
	} {
		r := (&turnRecord{Turn: &journal.Turn{}, entries: c.entries, damaged: c.damaged}).report(nil)
		equal(t, "headline", r.Headline, c.headline)
		equal(t, c.headline, r.Level, c.level)
	}
}

func TestClosing(t *testing.T) {
	for _, c := range []struct {
		stop              turn.Stop
		headline, approve string
		shown, sentBack   int
	}{
		{turn.Stop{Ending: turn.Unchanged}, "", "", 0, 0},
		{turn.Stop{Ending: turn.NotJudged, Fault: "time ran out"}, "unproven. This turn could not be judged: time ran out", "", 0, 0},
		{turn.Stop{Ending: turn.SentBack, Verdict: &failing}, "unproven so far, and sent back (1 of 3): about test_failed", "", 0, 2},
		{turn.Stop{Ending: turn.RedAsWritten, Verdict: &failing}, "unproven: red, as written. Only tests changed, and they fail until the code follows.", "", 1, 0},
		{turn.Stop{Ending: turn.ForOwner, Verdict: new(unproven(proof.Blocked, proof.CriteriaMissing))}, "unproven. The agent is blocked.", "", 1, 0},
		{turn.Stop{Ending: turn.ForOwner, Verdict: &edited}, "unproven until you approve a change to the checks. about test_change_needs_approval. Mend it.", "loopproof accept 7f3a", 0, 0},
	} {
		got := ClosingOf(Stop{Stop: c.stop, Blocks: 1, MaxBlocks: 3, ApprovalCode: "7f3a"})
		equal(t, string(c.stop.Ending), []any{got.Headline, got.Approve.Command, len(got.Gaps), len(got.SentBackFor)}, []any{c.headline, c.approve, c.shown, c.sentBack})
	}
}

func TestAHistoryListsItsLatestRunsFirstAndCountsTheRest(t *testing.T) {
	h := &history.History{Scopes: []string{"s"}, Earlier: 3}
	for i := range maxRuns + 2 {
		h.Runs = append(h.Runs, history.Run{Scope: "s", RunID: fmt.Sprint("r", i+1), HaltReason: halt.Success})
	}
	s := HistoryOf(h).Scopes[0]
	equal(t, "listed, earlier, first and last", []any{len(s.Runs), s.Earlier, s.Runs[0].ID, s.Runs[maxRuns-1].ID}, []any{maxRuns, 5, "r202", "r3"})
}

func TestTheBestScoreIsComparableAndNotVetoed(t *testing.T) {
	for minimize, want := range map[bool]Field{false: {"Best comparable score", "8", "in run high"}, true: {"Best comparable score", "6", "in run low"}} {
		runs := []history.Run{
			{RunID: "low", Score: new(6.0), Comparable: true}, {RunID: "high", Score: new(8.0), Comparable: true},
			{RunID: "other rubric", Score: new(9.0)}, {RunID: "vetoed", Score: new(1.0), Comparable: true, Vetoes: []string{"it leaks"}},
		}
		for i := range runs {
			runs[i].Minimize = minimize
		}
		if figures := scopeHeader("s", runs).Figures; !slices.Contains(figures, want) {
			t.Errorf("want %v in %v", want, figures)
		}
	}
}

func TestAScoreIsNeverRoundedUpToItsTarget(t *testing.T) {
	for score, want := range map[float64]string{8.4999: "8.4999", 8.5: "8.5", 7.333333333: "7.33", 0.00042: "0.00042", 100: "100"} {
		equal(t, "score", shortScore(score, new(8.5)), want)
	}
}

func TestOnlyAPlainWordIsCapitalised(t *testing.T) {
	for text, want := range map[string]string{
		"an empty cart": "An empty cart", "proven": "Proven", "so, it's done": "So, it's done", "": "",
		"isStub is true": "isStub is true", "cart.js loads": "cart.js loads", "total() adds": "total() adds", "is_stub": "is_stub",
	} {
		equal(t, text, Sentence(text), want)
	}
}
