// Package proc runs one bounded child, and ends everything that it started.
//
// On Unix each child runs under a supervisor: a second copy of this binary,
// which the package's init takes over before main. On Linux the supervisor is
// a subreaper, so no descendant can slip away by setsid or a double fork. On
// macOS it follows them through the table of processes, and by one variable that
// it adds to the child's environment. On Windows a job object does the same work.
// Either way, the descendants end when we do, even if we are killed.
//
// Without a Confinement, what a child asks an outside daemon to start, or
// starts as another user, is out of reach.
package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

// tailSize bounds Result.Tail.
const tailSize = 16 << 10

// A Spec describes a child. It gets no terminal, and none of our descriptors
// or signal settings.
type Spec struct {
	// Argv[0] is looked up on Env's PATH. Relative paths start at Dir.
	Argv []string
	// Dir is the working directory, or "" for ours.
	Dir string
	// Env is the whole environment: nil is an empty one. The last of a
	// repeated name wins, and PWD, if present, is corrected to Dir.
	Env []string
	// Stdin need not be read by the child. Nil is the null device.
	Stdin io.Reader
	// Stdout and Stderr get copies as the output arrives, and Run waits for
	// them. If they are the same writer they share one pipe, so that their
	// order is kept.
	Stdout, Stderr io.Writer
	// Timeout bounds the child's life. Zero is off.
	Timeout time.Duration
	// Grace is the time between the polite signal and SIGKILL. Zero kills at
	// once.
	Grace time.Duration
	// Interrupt makes the polite signal SIGINT instead of SIGTERM.
	Interrupt bool
	// Hold lists files that stay open, out of the child's reach, until every
	// descendant is gone. A lock on one outlives our own death by that long.
	// Windows needs none, since there the descendants die with us.
	Hold []*os.File
	// Confinement, if set, is enforced with bubblewrap. A child that a signal
	// ends then has an Exit, and no Signal.
	Confinement *Confinement
	// Fence, if set, stands in for a Confinement.
	Fence *Fence

	// noAdoption lets a test on Linux follow the descendants as macOS must.
	noAdoption bool
}

// A Result says how a child ended.
type Result struct {
	// Exit is 128+n after signal n, and -1 if the child never started. A child
	// that we stopped may still exit 0: see OK.
	Exit int
	// Signal names the signal that ended it, as in "SIGKILL".
	Signal string
	// TimedOut means that Spec.Timeout passed, and Cancelled that the context
	// ended, while the child was running. At most one is set.
	TimedOut, Cancelled bool
	// Duration is the child's own life, without the clean-up after it.
	Duration time.Duration
	// Tail is the end of both streams: at most 16 KiB of valid UTF-8.
	Tail string
}

// OK reports whether the child exited 0 of its own accord.
func (r Result) OK() bool { return r.Exit == 0 && !r.TimedOut && !r.Cancelled }

// Run runs a child, and returns once it and its descendants are gone. It is
// safe for concurrent use.
//
// A child that fails is not an error. An error means that the child could not
// be started (exec.ErrNotFound, fs.ErrPermission...), or that one of the
// Spec's streams failed, which stops the child.
func Run(ctx context.Context, s Spec) (Result, error) {
	notStarted := Result{Exit: -1}
	if len(s.Argv) == 0 {
		return notStarted, errors.New("cannot start an empty command")
	}
	if ctx.Err() != nil {
		notStarted.Cancelled = true
		return notStarted, nil
	}
	j, err := newJob(s)
	if err != nil {
		return notStarted, fmt.Errorf("cannot start %s: %w", s.Argv[0], err)
	}
	if s.Confinement != nil {
		if err := j.confine(s.Confinement); err != nil {
			return notStarted, err
		}
		defer s.Confinement.release()
	} else if s.Fence != nil {
		if err := j.fence(s.Fence); err != nil {
			return notStarted, err
		}
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	std, err := openStreams(s, stop)
	if err != nil {
		return notStarted, fmt.Errorf("cannot start %s: %w", s.Argv[0], err)
	}
	res, err := execute(ctx, j, std.child, s.Hold)
	streamErr := std.finish()
	if err != nil {
		notStarted.Tail = std.tail.String()
		if errors.Is(err, ErrCannotConfine) {
			return notStarted, fmt.Errorf("%w: %s", err, strings.TrimSpace(notStarted.Tail))
		}
		return notStarted, fmt.Errorf("cannot start %s: %w", s.Argv[0], err)
	}
	res.Tail = std.tail.String()
	if streamErr != nil {
		return res, fmt.Errorf("running %s: %w", s.Argv[0], streamErr)
	}
	return res, nil
}
