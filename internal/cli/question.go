package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/gate"
	"loopproof/internal/report/view"
	"loopproof/internal/run/engine"
)

// typed is the one reader of the terminal, so that no answer is lost in another's buffer.
var typed = sync.OnceValue(func() *bufio.Reader { return bufio.NewReader(os.Stdin) })

// readAnswer reads one line from the terminal, in lower case. No answer is "".
func readAnswer(ctx context.Context) (string, error) {
	answers := make(chan string, 1)
	go func() {
		line, _ := typed().ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case answer := <-answers:
		return answer, nil
	}
}

// AskAboutOld implements engine.Asker. It goes on without an answer, since
// people start a run and leave.
func (p *progress) AskAboutOld(ctx context.Context, gaps []proof.Gap) (engine.OldAnswer, string) {
	if !p.live || !inForeground(os.Stdin) || gate.OwnerOnly("") != nil {
		return engine.Unanswered, ""
	}
	p.clear()
	fmt.Fprintf(stderr, "\n%s\n  m  mend them as part of the task\n  l  leave them red, and do not ask again\n"+
		"With no answer in a minute, the run does the task and then tries them once. [m/l] ", view.Clean(view.OldFailures(gaps)))
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	answer, _ := readAnswer(ctx)
	fmt.Fprintln(stderr)
	switch answer {
	case "m", "mend":
		return engine.MendOld, owner()
	case "l", "leave":
		return engine.LeaveOld, owner()
	}
	return engine.Unanswered, ""
}
