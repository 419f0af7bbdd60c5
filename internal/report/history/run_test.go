package history

import (
	"errors"
	"testing"

	"loopproof/internal/storage/journal"
	jt "loopproof/internal/testkit/journaltest"
)

func TestDamageAfterTheHaltHidesIt(t *testing.T) {
	h := jt.Home(t, t.TempDir())
	jt.Record(t, h, "r")
	record := jt.Must(journal.ReadRun(t.Context(), h, "r"))(t)
	if summarise(record).HaltReason == "" {
		t.Fatal("a whole record has no halt reason")
	}
	record.Damage = errors.New("an event lies beyond the head")
	if reason := summarise(record).HaltReason; reason != "" {
		t.Errorf("a damaged record halts with %s", reason)
	}
}
