package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"loopproof/internal/agent"
	agents "loopproof/internal/agent/all"
	"loopproof/internal/gate"
	"loopproof/internal/verify/channel"
)

func (a *app) hookCommand() command {
	names := agents.Hosts().Names()
	cmd := &cobra.Command{
		Use:   "hook HOST",
		Short: "Handle one event from an agent's host; init sets this up",
		Long: "Read one event on stdin, and answer in the host's dialect. HOST is " + strings.Join(names, ", ") + ".\n\n" +
			"Exits 0 whatever happens, and says in its answer when a turn is unproven.",
		Example:     "  loopproof hook " + names[0] + " < event.json",
		Annotations: refuses("run-id", "json"),
		ValidArgs:   names,
		Args:        cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
	}
	return command{Command: cmd, run: func(ctx context.Context, args []string) (reply, error) {
		owner, _ := agents.Hosts().Lookup(args[0])
		payload, err := readPayload(ctx, owner)
		host := agents.Sender(owner, payload, os.Environ())
		var event agent.Event
		if err == nil {
			event, err = host.ReadEvent(payload)
		}
		event.StartDir = agents.StartDir(os.Environ())
		if a.workdir != "" {
			event.Dir, event.StartDir = a.workdir, a.workdir
		}
		var answer agent.Answer
		switch {
		case channel.Inside(): // A run's engine does the judging.
		case host != owner && gate.HasOwnHooks(host, event):
		case err != nil:
			answer = gate.Failed(event, err)
		default:
			answer = gate.Hook(ctx, event)
		}
		// The host may print these in its own output.
		answer.Block, answer.Context, answer.Message = harmless(answer.Block), harmless(answer.Context), harmless(answer.Message)
		_ = stdout.json([]byte(host.Hooks.Reply(event, answer))) // A host that has gone needs no answer.
		return nil, nil
	}}
}

// readPayload reads one JSON value from stdin. It does not wait for the end of the
// input, which a host may never close.
func readPayload(ctx context.Context, host *agent.Descriptor) ([]byte, error) {
	const maxEvent, timeout = 64 << 20, 10 * time.Second
	var payload json.RawMessage
	read := make(chan error, 1)
	go func() { read <- json.NewDecoder(io.LimitReader(os.Stdin, maxEvent)).Decode(&payload) }()
	select {
	case err := <-read:
		if err != nil {
			return nil, fmt.Errorf("cannot read the event from %s: %w", host.Title, err)
		}
		return payload, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(timeout):
		return nil, fmt.Errorf("%s sent no whole event on stdin within %s", host.Title, timeout)
	}
}
