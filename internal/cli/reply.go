package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"syscall"

	"github.com/spf13/cobra"

	"loopproof/internal/report/jsonout"
	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
	"loopproof/internal/sys/halt"
)

// A reply is a command's result. Each command has a type of its own, which
// embeds envelope and is printed as it is for --json.
type reply interface{ head() *envelope }

// An envelope holds what every reply has.
type envelope struct {
	Tool    string `json:"tool"`
	Version string `json:"version"`
	// Status is one of those that docs/reference/json.md lists.
	Status       string      `json:"status"`
	Errors       []string    `json:"errors"`
	RunID        string      `json:"run_id,omitempty"`
	Iteration    *int        `json:"iteration,omitempty"`
	HaltReason   halt.Reason `json:"halt_reason,omitempty"`
	FailureCause string      `json:"failure_cause,omitempty"`

	exit int
	// text renders the reply for a person. raw follows it, not laid out, and then exact, byte for byte.
	text       func(*text.Page)
	raw, exact string
}

func (e *envelope) head() *envelope { return e }

// halt makes the reason the reply's exit code.
func (e *envelope) halt(reason halt.Reason, cause string) {
	e.Status, e.HaltReason, e.FailureCause, e.exit = "halted", reason, cause, exitCode(reason)
}

// conclude prints the reply or the error, and returns the exit code.
func (a *app) conclude(cmd *cobra.Command, r reply, err error) int {
	if r == nil && err == nil {
		return 0
	}
	if r == nil {
		r = &envelope{}
	}
	e := r.head()
	e.Tool, e.Version, e.Status, e.RunID = "loopproof", version, cmp.Or(e.Status, "ok"), cmp.Or(e.RunID, a.subject)
	if err != nil {
		e.HaltReason, e.FailureCause, e.exit = classify(err)
		message := explain(cmd, err)
		e.Status, e.Errors = "error", append(e.Errors, message)
		defer fmt.Fprintln(stderr, "loopproof: "+view.CleanLines(message))
	}
	// A reader such as head may have had enough.
	if err := a.print(r); err != nil && !errors.Is(err, syscall.EPIPE) {
		fmt.Fprintln(stderr, "loopproof: cannot print the result:", err)
		if e.exit == 0 {
			return exitCode(halt.InternalError)
		}
	}
	return e.exit
}

func (a *app) print(r reply) error {
	if a.json {
		return printJSON(r)
	}
	page := pageFor(stdout)
	if show := r.head().text; show != nil {
		show(page)
	}
	_, err := io.WriteString(stdout, page.String()+r.head().raw)
	return cmp.Or(err, stdout.exactly([]byte(r.head().exact)))
}

// printJSON prints one object. A reply that cannot be one leaves its envelope.
func printJSON(r reply) error {
	data, errForm := jsonout.Marshal(r)
	if errForm != nil {
		e := r.head()
		e.Status, e.Errors = "error", append(e.Errors, errForm.Error())
		data, _ = jsonout.Marshal(e) // It holds only text and whole numbers.
	}
	return errors.Join(errForm, stdout.json(append(data, '\n')))
}
