package channel

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
)

func TestARefusalKeepsItsCauseAndAClosedChannelSaysSo(t *testing.T) {
	dir := t.TempDir()
	t.Setenv(Variable, dir)
	stop, err := Serve(t.Context(), dir, func(context.Context, Request) (Reply, error) { return Reply{}, fault.Invalid("bad_scope", "no") })
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Call(t.Context(), Request{Allowance: true}); fault.Of(err).Cause != "bad_scope" {
		t.Errorf("a refusal came back as %v", err)
	}
	if _, err := Call(t.Context(), Request{Scope: strings.Repeat("x", maxRequest)}); err == nil || !strings.Contains(err.Error(), "over 1 MiB") {
		t.Errorf("a request that is too long came back as %v", err)
	}
	if err := stop(); err != nil {
		t.Fatal(err)
	}
	if _, err := Call(t.Context(), Request{Allowance: true}); fault.Of(err).Cause != "channel_gone" {
		t.Errorf("a closed channel came back as %v", err)
	}
}

// Every request gets one reply: an error, or the handler's answer to all that was asked.
func FuzzRequests(f *testing.F) {
	for _, seed := range []string{
		``, `null`, `[]`, `{"status": true}`, `{"status": 1}`, `{"of_a_later_version": true}`, `{"say": {}}`, `{"ran": {"line": "\ud800"`,
		`{"reserve": {"call_id": "a", "phase": "critic"}, "policy": {"scope": "..", "allowance": {"max_calls": -1}}}`,
	} {
		f.Add([]byte(seed))
	}
	name := filepath.Join(f.TempDir(), "r")
	f.Fuzz(func(t *testing.T, request []byte) {
		if err := os.WriteFile(name+".taken", request, 0o600); err != nil {
			t.Fatal(err)
		}
		var handled proof.TreeID
		answer(t.Context(), name, func(_ context.Context, r Request) (Reply, error) {
			handled = "handled"
			_, err := json.Marshal(r)
			return Reply{Tree: handled}, err
		})
		got, err := readReply(name + ".reply")
		if err != nil || disk.Exists(name+".taken") {
			t.Fatalf("%q was not answered: %v", request, err)
		}
		if got.Tree != handled || (got.Error == "") != (handled != "") {
			t.Fatalf("%q got %+v", request, got)
		}
		if handled != "" && string(request) == `{"of_a_later_version": true}` {
			t.Fatal("a field was passed over")
		}
	})
}
