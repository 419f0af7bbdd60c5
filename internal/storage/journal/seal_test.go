package journal_test

import (
	"slices"
	"testing"

	"loopproof/internal/core/loop"
	"loopproof/internal/storage/journal"
	jt "loopproof/internal/testkit/journaltest"
)

func TestASealBindsEachPartOfItsAttempt(t *testing.T) {
	run := jt.Record(t, jt.Home(t, t.TempDir()), "r")
	// In place of its seal and its halt, the run gets captures, and is sealed again.
	run.Entries = append(run.Entries[:len(run.Entries)-2], journal.Entry{Event: loop.Captured{Iteration: 1}, Sum: "pictures"})
	signed := append(run.Entries, journal.Entry{Event: jt.Must(run.Seal(jt.Key))(t)})
	run.Entries = signed
	if signers := jt.Must(run.VerifySeals())(t); len(signers) != 1 {
		t.Fatalf("%d seals hold, want 1", len(signers))
	}

	otherBody := func(e *journal.Entry) { e.Sum = "other" }
	for part, c := range map[string]struct {
		in   loop.Event
		edit func(*journal.Entry)
	}{
		"candidate": {loop.Judged{}, func(e *journal.Entry) { e.Event = loop.Judged{Iteration: 1} }},
		"objective": {loop.Started{}, func(e *journal.Entry) { e.Event = loop.Started{Plan: loop.Plan{RunID: "r", Task: "other"}} }},
		"policy":    {loop.Started{}, otherBody},
		"captures":  {loop.Captured{}, otherBody},
		"results":   {loop.Checked{}, otherBody},
	} {
		run.Entries = slices.Clone(signed)
		c.edit(&run.Entries[slices.IndexFunc(signed, func(e journal.Entry) bool { return loop.TypeOf(e.Event) == loop.TypeOf(c.in) })])
		if _, err := run.VerifySeals(); err == nil {
			t.Errorf("the seal holds, with its %s changed", part)
		}
	}
}
