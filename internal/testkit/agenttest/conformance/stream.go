package conformance

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"loopproof/internal/agent"
	"loopproof/internal/sys/redact"
)

// A Recording is the stream in the member's testdata/NAME.jsonl, with the exit
// status to end it on. With no transcript beside it, it shows what the stream
// alone can tell. `go test -record` rewrites the files from the real CLI.
type Recording struct {
	Name string
	Exit int
	Want Ending
}

// A ProviderError is a stream that ends with status 1, with the failure that it
// shows, and roughly how long it says to wait.
type ProviderError struct {
	Stream  string
	Failure agent.Failure
	Wait    time.Duration
}

// An Ending is what a Reader made of a stream. Doomed means that it asked for
// the process to be ended before Finish.
type Ending struct {
	Failure         agent.Failure
	Tokens, Money   int64
	Partial, Doomed bool
}

// Unknown stands for an amount that was not reported.
const Unknown = -1

// Amount is a reported amount, or Unknown.
func Amount[T ~int64](n *T) int64 {
	if n == nil {
		return Unknown
	}
	return int64(*n)
}

// Follow returns a new Reader that has been given a stream.
func Follow(tb testing.TB, d *agent.Descriptor, l agent.Launch, stream string) agent.Reader {
	tb.Helper()
	r := d.Launcher.NewReader(l)
	if n, err := io.WriteString(r, stream); n != len(stream) || err != nil {
		tb.Fatalf("wrote %d of %d: %v", n, len(stream), err)
	}
	return r
}

// WantEnding checks how a session in /project ends.
func WantEnding(t *testing.T, d *agent.Descriptor, stream string, exit int, want Ending) {
	t.Helper()
	r := Follow(t, d, agent.Launch{Dir: "/project"}, stream)
	doomed := false
	select {
	case <-r.Doomed():
		doomed = true
	default:
	}
	out := r.Finish(exit, "")
	if got := (Ending{out.Failure, Amount(out.Usage.Tokens), Amount(out.Usage.Money), out.Partial, doomed}); got != want {
		t.Errorf("got %+v (%s), want %+v", got, out.Message, want)
	}
}

func (m Member) testStream(t *testing.T) {
	d := m.Descriptor
	needSamples(t, "Recordings", m.Launcher.Recordings)
	for _, c := range m.Launcher.Recordings {
		t.Run("recorded "+c.Name, func(t *testing.T) {
			stream, err := os.ReadFile(filepath.Join("testdata", c.Name+".jsonl"))
			must(t, err)
			WantEnding(t, d, string(stream), c.Exit, c.Want)
		})
	}
	t.Run("no result is no success", func(t *testing.T) {
		for _, stream := range []string{"", "All done. Cost: $0.01\n"} {
			WantEnding(t, d, stream, 0, Ending{Failure: agent.Crashed, Tokens: Unknown, Money: Unknown, Partial: true})
		}
	})
	t.Run("provider errors", func(t *testing.T) {
		needSamples(t, "Errors", m.Launcher.Errors)
		for _, c := range m.Launcher.Errors {
			out := Follow(t, d, agent.Launch{}, c.Stream).Finish(1, "")
			if out.Failure != c.Failure || (out.RetryAfter-c.Wait).Abs() > 5*time.Minute {
				t.Errorf("%s: %q after %v, want %q after %v", c.Stream, out.Failure, out.RetryAfter, c.Failure, c.Wait)
			}
		}
	})
	t.Run("messages hide keys", func(t *testing.T) {
		redact.LearnVariables([]string{"MY_API_KEY=made-up-key"})
		out := Follow(t, d, agent.Launch{}, "").Finish(1, "bad key made-up-key\x1b[2J")
		if !strings.HasSuffix(out.Message, "bad key $MY_API_KEY [2J") {
			t.Errorf("%q", out.Message)
		}
	})
}
