package proc

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"sync"
	"time"
)

// feedWait is how long finish waits for a Stdin that is stuck in Read.
const feedWait = 100 * time.Millisecond

// streams connects a child's standard files to a Spec's.
type streams struct {
	child [3]*os.File
	tail  *Tail

	// owned is closed once the child is gone, and outputs once they have been read to the end.
	owned, outputs []*os.File
	copying        sync.WaitGroup
	fed            chan struct{}

	stopChild func()
	mu        sync.Mutex
	err       error
}

// openStreams starts the copying, and calls stopChild if any of it fails.
func openStreams(s Spec, stopChild func()) (*streams, error) {
	std := &streams{tail: NewTail(tailSize), stopChild: stopChild}
	var errs [3]error
	std.child[0], errs[0] = std.input(s.Stdin)
	std.child[1], errs[1] = std.output(s.Stdout)
	std.child[2] = std.child[1]
	if !sameWriter(s.Stdout, s.Stderr) {
		std.child[2], errs[2] = std.output(s.Stderr)
	}
	if err := errors.Join(errs[:]...); err != nil {
		return nil, errors.Join(err, std.finish())
	}
	return std, nil
}

func sameWriter(a, b io.Writer) bool {
	return (a == nil || reflect.ValueOf(a).Comparable()) && a == b
}

func (std *streams) input(src io.Reader) (*os.File, error) {
	if src == nil {
		null, err := os.Open(os.DevNull)
		if err == nil {
			std.owned = append(std.owned, null)
		}
		return null, err
	}
	// Handing over a file leaves unread whatever the child does not want. A
	// device may be a terminal, so that is copied instead.
	if f, ok := src.(*os.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode()&fs.ModeCharDevice == 0 {
			return f, nil
		}
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	std.owned = append(std.owned, r, w)
	std.fed = make(chan struct{})
	go std.feed(w, src)
	return r, nil
}

func (std *streams) feed(w *os.File, src io.Reader) {
	defer close(std.fed)
	defer w.Close()
	buf := make([]byte, 32<<10)
	for {
		n, err := src.Read(buf)
		if _, err := w.Write(buf[:n]); err != nil {
			return // The child need not read its input.
		}
		if err != nil {
			if !errors.Is(err, io.EOF) {
				std.fail(fmt.Errorf("cannot read its input: %w", err))
			}
			return
		}
	}
}

func (std *streams) output(dst io.Writer) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	std.owned = append(std.owned, w)
	std.outputs = append(std.outputs, r)
	std.copying.Go(func() {
		defer r.Close()
		if err := copyOutput(&sink{std: std, dst: dst}, r); err != nil {
			std.fail(fmt.Errorf("cannot read its output: %w", err))
		}
	})
	return w, nil
}

func (std *streams) fail(err error) {
	std.mu.Lock()
	defer std.mu.Unlock()
	if std.err == nil {
		std.err = err
	}
	std.stopChild()
}

// finish delivers the output that is still in the pipes, without waiting for
// whoever else may hold them, and returns the first failure.
func (std *streams) finish() error {
	for _, f := range std.owned {
		f.Close()
	}
	for _, r := range std.outputs {
		endOutput(r)
	}
	std.copying.Wait()
	if std.fed != nil {
		select {
		case <-std.fed:
		case <-time.After(feedWait):
		}
	}
	std.mu.Lock()
	defer std.mu.Unlock()
	return std.err
}

// A sink goes on taking output after dst has failed, so that the child is
// never stuck in a write while it is being stopped.
type sink struct {
	std *streams
	dst io.Writer
}

func (s *sink) Write(p []byte) (int, error) {
	if s.dst != nil {
		n, err := s.dst.Write(p)
		if err == nil && n < len(p) {
			err = io.ErrShortWrite
		}
		if err != nil {
			s.dst = nil
			s.std.fail(fmt.Errorf("cannot keep its output: %w", err))
		}
	}
	return s.std.tail.Write(p)
}
