// Package channel carries requests from a run's commands to its engine, so
// that they need no access to the store.
//
// It is a folder of small files rather than a socket, because agents'
// sandboxes allow writing a file where they forbid a connection. The engine
// holds a lock in the folder, which is how a caller knows that it is alive.
package channel

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
)

// Variable holds the channel's address in a command's environment.
const Variable = "LOOPPROOF_CHANNEL"

const (
	poll       = 10 * time.Millisecond
	maxRequest = 1 << 20
	maxReply   = 1 << 30
)

// A Request asks for one thing. It is untrusted input.
type Request struct {
	// Say records a statement.
	Say *proof.Statement `json:"say,omitempty"`
	// Status asks for the verdict on the workspace. Verify runs the missing
	// checks first.
	Status bool `json:"status,omitempty"`
	Verify bool `json:"verify,omitempty"`
	// Digest asks which tree the workspace holds.
	Digest bool `json:"digest,omitempty"`
	// Ran records a command that the caller ran.
	Ran *Command `json:"ran,omitempty"`
	// Allowance asks what is left of the run's scope. Reserve takes a call
	// from it first.
	Allowance bool         `json:"allowance,omitempty"`
	Reserve   *budget.Call `json:"reserve,omitempty"`
	// Scope is the scope that the caller expects the run to have, if it names one.
	Scope string `json:"scope,omitempty"`
	// Policy names an adapter's own allowance, in place of the run's.
	Policy *budget.Policy `json:"policy,omitempty"`
}

// A Command is what `exec` saw.
type Command struct {
	Line string `json:"line"`
	// Before is the tree that it started on.
	Before proof.TreeID `json:"before"`
	Result proof.Result `json:"result"`
	Millis int64        `json:"duration_ms"`
}

// A Reply answers a request.
type Reply struct {
	Verdict  *proof.Verdict   `json:"verdict,omitempty"`
	Tree     proof.TreeID     `json:"tree,omitempty"`
	Evidence *proof.Evidence  `json:"evidence,omitempty"`
	Standing *budget.Standing `json:"standing,omitempty"`
	// ApprovalCode approves what the verdict asks the owner for. No agent may be shown it.
	ApprovalCode string `json:"-"`
}

type envelope struct {
	Reply
	Reason halt.Reason `json:"reason,omitempty"`
	Cause  string      `json:"cause,omitempty"`
	Error  string      `json:"error,omitempty"`
}

// A Handler answers requests. Calls may overlap.
type Handler func(context.Context, Request) (Reply, error)

// Serve answers requests in dir until stop is called. Stop cancels the
// handlers, waits for them, and removes dir.
func Serve(ctx context.Context, dir string, handle Handler) (stop func() error, err error) {
	// A caller that is looking for us may hold the lock for a moment.
	alive, err := home.Lock(ctx, filepath.Join(dir, "alive"), time.Second)
	if err != nil {
		return nil, fmt.Errorf("cannot open the run's channel: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		tick := time.NewTicker(poll)
		defer tick.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-tick.C:
			}
			for _, name := range claimRequests(dir) {
				running.Go(func() { answer(ctx, name, handle) })
			}
		}
	})
	return func() error {
		cancel()
		running.Wait()
		return errors.Join(alive.Close(), os.RemoveAll(dir))
	}, nil
}

// claimRequests claims the waiting requests, and returns their paths less the suffix.
func claimRequests(dir string) []string {
	// A folder that cannot be listed has no requests, and its callers fail.
	entries, _ := os.ReadDir(dir)
	var names []string
	for _, e := range entries {
		name, ok := strings.CutSuffix(filepath.Join(dir, e.Name()), ".request")
		if ok && e.Type().IsRegular() && os.Rename(name+".request", name+".taken") == nil {
			names = append(names, name)
		}
	}
	return names
}

func answer(ctx context.Context, name string, handle Handler) {
	var out envelope
	r, err := readRequest(name + ".taken")
	if err == nil {
		out.Reply, err = handle(ctx, r)
	}
	if err != nil {
		f := fault.Of(err)
		out = envelope{Reason: f.Reason, Cause: f.Cause, Error: err.Error()}
	}
	// Once the request is gone, a caller who finds no reply gives up.
	_ = write(name+".reply", out)
	_ = os.Remove(name + ".taken")
}

// Inside reports whether this process was started by a run.
func Inside() bool { return os.Getenv("LOOPPROOF_RUN_ID") != "" || os.Getenv(Variable) != "" }

// MayOverride refuses, inside a run, an option that would change how work is judged.
func MayOverride(option string) error {
	if Inside() {
		return fmt.Errorf("inside a run the policy is frozen, so %s cannot be given", option)
	}
	return nil
}

// Call sends a request to the run that started this process. If that is gone
// it fails: it never falls back to a store.
func Call(ctx context.Context, r Request) (Reply, error) {
	dir := os.Getenv(Variable)
	gone := fault.Invalid("channel_gone", "the run that started this command is no longer listening, so nothing was recorded\n"+
		"This works only while the builder is running. Outside a run, unset LOOPPROOF_RUN_ID and %s.", Variable)
	if dir == "" || !alive(ctx, dir) {
		return Reply{}, gone
	}
	name := filepath.Join(dir, rand.Text())
	if err := write(name+".request", r); err != nil {
		return Reply{}, fault.Invalid("channel_gone", "cannot reach the run: %w", err)
	}
	for ctx.Err() == nil {
		waiting := alive(ctx, dir) && (disk.Exists(name+".request") || disk.Exists(name+".taken"))
		switch in, err := readReply(name + ".reply"); {
		case err == nil && in.Error != "":
			return Reply{}, fault.New(in.Reason, in.Cause, "%s", in.Error)
		case err == nil:
			return in.Reply, nil
		case !errors.Is(err, fs.ErrNotExist):
			return Reply{}, err
		case !waiting:
			return Reply{}, gone
		}
		time.Sleep(poll)
	}
	return Reply{}, ctx.Err()
}

func alive(ctx context.Context, dir string) bool {
	path := filepath.Join(dir, "alive")
	if !disk.Exists(path) {
		return false
	}
	f, err := home.Lock(ctx, path, 0)
	if err == nil {
		_ = f.Close()
	}
	return errors.Is(err, home.ErrBusy)
}

// read follows no link out of the channel and waits on no pipe: a confined
// command may have put either in a file's place.
func read(path string, limit int64) ([]byte, error) {
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	f, err := root.OpenFile(filepath.Base(path), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", path)
	} else if info.Size() > limit {
		return nil, fmt.Errorf("the message is over %d MiB, so nothing was recorded; shorten it", limit>>20)
	}
	return io.ReadAll(io.LimitReader(f, limit))
}

// readRequest refuses a field that it does not know, since ignoring it would answer
// something other than what was asked.
func readRequest(path string) (r Request, err error) {
	data, err := read(path, maxRequest)
	if err != nil {
		return r, err
	}
	request := json.NewDecoder(bytes.NewReader(data))
	request.DisallowUnknownFields()
	if err := request.Decode(&r); err != nil {
		return r, fmt.Errorf("the run cannot read this request; use the loopproof that it put on PATH: %w", err)
	}
	return r, nil
}

func readReply(path string) (in envelope, err error) {
	data, err := read(path, maxReply)
	if err == nil {
		err = json.Unmarshal(data, &in)
	}
	return in, err
}

// write makes the file appear whole, and never writes through a link.
func write(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(path+".part", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	return os.Rename(path+".part", path)
}
