package phase

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"loopproof/internal/sys/proc"
)

// maxReply bounds what a command may print as its answer.
const maxReply = 1 << 20

// An Answer is how a command ended, and what it printed on stdout.
type Answer struct {
	proc.Result
	// Stdout is cut at maxReply.
	Stdout []byte
	// Stderr is the end of that stream.
	Stderr string
	// Fault is why there is no reply to read: the command failed, or printed
	// too much.
	Fault error
}

// A Command gives the arguments of what is to run on a stage. It may first put
// files there.
type Command func(*Stage) ([]string, error)

// Shell is the Command for a user's command line.
func Shell(line string) Command {
	return func(*Stage) ([]string, error) { return proc.Shell(line), nil }
}

// Ask runs a command and returns what it printed. A command that fails sets the
// Answer's Fault. Ask itself fails only if ctx has ended or the sandbox cannot
// start.
func (s *Stage) Ask(ctx context.Context, spec proc.Spec) (Answer, error) {
	stdout, stderr := &cappedBuffer{}, proc.NewTail(8<<10)
	spec.Env, spec.Stdout, spec.Stderr = s.Env, stdout, stderr
	ended, err := s.Run(ctx, spec)
	a := Answer{Result: ended, Stdout: trimBOM(stdout.kept), Stderr: stderr.String(), Fault: err}
	switch {
	case errors.Is(err, proc.ErrCannotConfine):
		return a, err
	case err != nil:
	case ended.TimedOut:
		a.Fault = fmt.Errorf("it did not end within %s", spec.Timeout)
	case ended.Exit != 0:
		a.Fault = errors.New(strings.TrimSuffix(fmt.Sprintf("it failed with exit %d: %s", ended.Exit, lastLine(stderr.String())), ": "))
	case stdout.over:
		a.Fault = errors.New("it printed more than 1 MiB")
	}
	return a, ctx.Err()
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return fmt.Sprintf("%.300s", text[strings.LastIndexByte(text, '\n')+1:])
}

type cappedBuffer struct {
	kept []byte
	over bool
}

func (c *cappedBuffer) Write(p []byte) (int, error) {
	room := maxReply - len(c.kept)
	c.kept, c.over = append(c.kept, p[:min(len(p), room)]...), c.over || len(p) > room
	return len(p), nil
}

func trimBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\uFEFF")) }

// Decode reads a reply: one JSON object, with no key twice. On an error,
// value still holds what could be read.
func Decode(data []byte, value any) error {
	if err := json.Unmarshal(data, value); err != nil {
		return plainError(err)
	}
	// Readers differ on which of two equal keys counts.
	whole, err := jsontext.NewDecoder(bytes.NewReader(data), jsontext.AllowInvalidUTF8(true)).ReadValue()
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		return errors.New("it has a key twice")
	case err != nil || whole.Kind() != '{':
		return errors.New("it is not a JSON object")
	}
	return nil
}

// plainError rewrites a decoding error so that it mentions no Go type.
func plainError(err error) error {
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && e.Field != "" {
		return fmt.Errorf("%s cannot be this %s", e.Field, e.Value)
	} else if ok {
		return errors.New("it is not a JSON object")
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("it is not JSON (%w)", err)
	}
	return err
}
