package eventlog

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// Stored and exported chains depend on this spelling.
func TestTheHashedFormIsFixed(t *testing.T) {
	e := Event{Stream: "run/1", Seq: 2, Type: "t", Version: 3, Key: "k", Time: time.Unix(4, 5), Body: json.RawMessage(`{}`), Prev: "p"}
	const form = "17:loopproof event 1,5:run/1,1:2,1:t,1:3,1:k,30:1970-01-01T00:00:04.000000005Z,2:{},1:p,"
	equal(t, e.sum(), fmt.Sprintf("%x", sha256.Sum256([]byte(form))))
}

func TestEveryChangeBreaksAChain(t *testing.T) {
	holds := func(chain []Event) bool {
		for i, e := range chain {
			if i == 0 && e.checkFollows(Event{}) != nil || i > 0 && e.checkFollows(chain[i-1]) != nil {
				return false
			}
		}
		return true
	}
	changes := []func([]Event, int) []Event{
		func(c []Event, i int) []Event { c[i].Stream += "x"; return c },
		func(c []Event, i int) []Event { c[i].Seq++; return c },
		func(c []Event, i int) []Event { c[i].Version++; return c },
		func(c []Event, i int) []Event { c[i].Time = c[i].Time.Add(1); return c },
		func(c []Event, i int) []Event { c[i].Body = append(c[i].Body, ' '); return c },
		func(c []Event, i int) []Event { c[i].Type, c[i].Key = c[i].Type[1:], c[i].Type[:1]+c[i].Key; return c },
		func(c []Event, i int) []Event { c[i].Key += "x"; c[i].Hash = c[i].sum(); return c },
		func(c []Event, i int) []Event { c[i], c[i+1] = c[i+1], c[i]; return c },
		func(c []Event, i int) []Event { return slices.Delete(c, i, i+1) },
		func(c []Event, i int) []Event { return slices.Insert(c, i, c[i]) },
	}
	rapid.Check(t, func(t *rapid.T) {
		var chain []Event
		var prev Event
		for _, typ := range rapid.SliceOfN(rapid.StringN(1, 4, -1), 2, 6).Draw(t, "types") {
			prev = Event{Stream: "s", Seq: prev.Seq + 1, Type: typ, Time: time.Unix(prev.Seq, 7), Body: json.RawMessage(`1`), Prev: prev.Hash}
			prev.Hash = prev.sum()
			chain = append(chain, prev)
		}
		var exported []Event
		text, err := json.Marshal(chain)
		if err != nil || json.Unmarshal(text, &exported) != nil || !holds(exported) {
			t.Fatalf("a sound chain fails after a trip through %s", text)
		}
		change := changes[rapid.IntRange(0, len(changes)-1).Draw(t, "change")]
		if holds(change(chain, rapid.IntRange(0, len(chain)-2).Draw(t, "at"))) {
			t.Fatal("the change went unseen")
		}
	})
}
