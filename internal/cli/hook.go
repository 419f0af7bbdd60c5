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
	"loopproof/internal/gate"
)

func (a *app) hookCommand() command {
	cmd := &cobra.Command{
		Use:   "hook HOST",
		Short: "Handle one event from an agent's host; init sets this up",
		Long: "Read one event on stdin, and answer in the host's dialect. HOST is " + strings.Join(agent.HostNames(), ", ") + ".\n\n" +
			"Exits 0 whatever happens, and says in its answer when a turn is unproven.",
		Example:     "  loopproof hook claude < event.json",
		Annotations: refuses("run-id", "json"),
		ValidArgs:   agent.HostNames(),
		Args:        cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
	}
	return command{Command: cmd, run: func(ctx context.Context, args []string) (reply, error) {
		host, _ := agent.LookupHost(args[0])
		event, err := readEvent(ctx, host)
		if a.workdir != "" {
			event.Dir, event.Launched = a.workdir, a.workdir
		}
		var answer agent.Answer
		switch {
		case gate.StandsDown():
		case err != nil:
			answer = gate.Failed(event, err)
		default:
			answer = gate.Hook(ctx, event)
		}
		fmt.Print(host.Reply(event, answer))
		return nil, nil
	}}
}

// readEvent needs no end of input, which a host may never send.
func readEvent(ctx context.Context, host *agent.Host) (agent.Event, error) {
	const maxEvent, patience = 64 << 20, 10 * time.Second
	var payload json.RawMessage
	read := make(chan error, 1)
	go func() { read <- json.NewDecoder(io.LimitReader(os.Stdin, maxEvent)).Decode(&payload) }()
	select {
	case err := <-read:
		if err != nil {
			return agent.Event{}, fmt.Errorf("cannot read the event from %s: %w", host.Title, err)
		}
		return host.Read(payload, os.Environ())
	case <-ctx.Done():
		return agent.Event{}, ctx.Err()
	case <-time.After(patience):
		return agent.Event{}, fmt.Errorf("%s sent no whole event on stdin within %s", host.Title, patience)
	}
}
