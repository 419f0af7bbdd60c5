package loopexec_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/loopexec"
	"loopproof/internal/run/review"
)

var (
	request = loopexec.Request{SchemaVersion: 1, RunID: "r", Iteration: 2, Phase: "exec", Candidate: "c"}
	bounds  = []loop.Bound{{ID: "r/000002/exec/b", Phase: "builder", Money: 100, Tokens: 10}, {ID: "r/000002/exec/c", Phase: "critic", Money: 50}}
	rule    = &loop.Scoring{Min: new(0.0), Max: new(10.0)}
)

const (
	header      = `{"schema_version": 1, "run_id": "r", "iteration": 2, `
	boundsReply = header + `"phase": "exec", "enforced": true, "calls": [
		{"id": "r/000002/exec/b", "phase": "builder", "max_microusd": 100, "max_tokens": 10}, {"id": "r/000002/exec/c", "phase": "critic", "max_microusd": 50}]}`
	usageReply = header + `"phase": "exec", "calls": [
		{"id": "r/000002/exec/b", "phase": "builder", "status": "actual", "microusd": 70, "tokens": 7}, {"id": "r/000002/exec/c", "phase": "critic", "status": "skipped"}]}`
	scoreReply = header + `"candidate_id": "c", "technical": true, "reviewed": true, "value": 8.5}`
)

// An edit spoils a good reply, and names the fault that should be found.
type edit struct{ old, new, fault string }

func (e edit) on(t *testing.T, reply string) []byte {
	if !strings.Contains(reply, e.old) {
		t.Fatalf("there is no %s in %s", e.old, reply)
	}
	return []byte(strings.Replace(reply, e.old, e.new, 1))
}

func (e edit) want(t *testing.T, err error) {
	t.Helper()
	if (err == nil) != (e.fault == "") || !strings.Contains(fmt.Sprint(err), e.fault) {
		t.Errorf("with %s for %s: %v, want %q", e.new, e.old, err, e.fault)
	}
}

var headerEdits = []edit{
	{},
	{`"schema_version": 1`, `"schema_version": 2`, "schema_version"},
	{`"run_id": "r"`, `"run_id": "other"`, "stale"},
	{`"iteration": 2`, `"iteration": 1`, "stale"},
	{`"iteration": 2,`, ``, "stale"},
	{`"iteration": 2`, `"iteration": 1, "iteration": 2`, "key twice"},
}

func TestReadBounds(t *testing.T) {
	for _, e := range append([]edit{
		{`true`, `false`, "enforced"},
		{`"exec",`, `"check",`, "its phase"},
		{`"calls"`, `"cals"`, "no list of calls"},
		{`exec/c`, `exec/b`, "listed twice"},
		{`000002/exec/c`, `000001/exec/c`, "does not start with"},
		{`"critic"`, `""`, "no phase"},
		{`50`, `-50`, "negative"},
		{`50`, `1e30`, "max_microusd"},
		{`]}`, `]} done`, "not JSON"},
	}, headerEdits...) {
		got, total, err := loopexec.ReadBounds(e.on(t, boundsReply), request, loop.Strict)
		if e.want(t, err); err == nil && (!slices.Equal(got, bounds) || total != budget.Total{Calls: 2, Money: 150, Tokens: 10}) {
			t.Errorf("read %+v, in all %+v", got, total)
		}
	}
}

func TestReadUsageKeepsWhatIsKnown(t *testing.T) {
	cases := map[edit]budget.Money{
		{`70`, `101`, "was reserved"}:                                     101,
		{`"tokens": 7`, `"tokens": 11`, "were reserved"}:                  70,
		{`"tokens": 7`, `"tokens": -7`, "negative"}:                       70,
		{`70`, `1e30`, "too large"}:                                       0,
		{`"microusd": 70,`, ``, "no microusd"}:                            0,
		{`"actual"`, `"estimated"`, "its status"}:                         70,
		{`"skipped"`, `"unknown"`, "strict metering does not allow"}:      70,
		{`"skipped"`, `"skipped", "microusd": 5`, "yet has a cost"}:       75,
		{`"critic"`, `"director"`, "not reserved"}:                        70,
		{`exec/c`, `exec/d`, "is missing"}:                                70,
		{`exec/c`, `exec/b`, "listed twice"}:                              70,
		{`r/000002/exec/b`, `r/000001/exec/b`, "does not start with r/0"}: 0,
	}
	for _, e := range headerEdits {
		cases[e] = 70
	}
	for e, want := range cases {
		calls, _, err := loopexec.ReadUsage(e.on(t, usageReply), request, loop.Strict, bounds)
		var total budget.Total
		for _, call := range calls {
			total = total.With(call)
		}
		if e.want(t, err); total.Money != want {
			t.Errorf("with %s for %s: counted %d, want %d", e.new, e.old, total.Money, want)
		}
	}
}

func TestReadScore(t *testing.T) {
	for _, e := range append([]edit{
		{`"c"`, `"d"`, "stale"},
		{`8.5`, `10.1`, "range"},
		{`8.5`, `"8.5"`, "value cannot be"},
		{`8.5`, `null`, "no reviewed value"},
		{`"reviewed": true`, `"reviewed": false`, "no reviewed value"},
		{`"technical": true`, `"technical": false`, "failed technically"},
		{`"technical": true,`, ``, "must say both"},
		{`"technical": true`, `"technical": null`, "technical"},
		{`"reviewed": true`, `"reviewed": null`, "reviewed"},
	}, headerEdits...) {
		scored, err := review.ReadFullScore(e.on(t, scoreReply), review.Subject{RunID: "r", Iteration: 2, Candidate: "c"}, rule)
		if e.want(t, err); err == nil && *scored.Value != 8.5 {
			t.Errorf("read %v", *scored.Value)
		}
	}
}

func FuzzReadMetering(f *testing.F) {
	f.Add([]byte(boundsReply))
	f.Add([]byte(usageReply))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, total, err := loopexec.ReadBounds(data, request, loop.Strict); err == nil && (total.Calls != len(got) || total.Money < 0 || total.UnknownMoney > 0) {
			t.Errorf("%+v totals %+v", got, total)
		}
		calls, whole, err := loopexec.ReadUsage(data, request, loop.Strict, bounds)
		var total budget.Total
		for _, call := range calls {
			total = total.With(call)
		}
		if err == nil && (!whole || total.UnknownMoney > 0 || total.Money > 150 || total.Calls > 2) {
			t.Errorf("trusted %+v, against %+v", total, bounds)
		}
	})
}
