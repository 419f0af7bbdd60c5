package redact

import (
	"bytes"
	"io"
	"unicode/utf8"
)

// longestLine is how much a Writer holds while it waits for a line to end.
const longestLine = 1 << 20

// A Writer redacts a stream, whole lines at a time. A stream that starts as a binary
// file does passes through as it is.
type Writer struct {
	to     io.Writer
	filter func(string) string
	held   []byte
	// started is set once the start has been looked at.
	started, binary bool
}

// NewWriter returns a Writer that applies a filter, such as Text. It must be flushed at the end.
func NewWriter(to io.Writer, filter func(string) string) *Writer {
	return &Writer{to: to, filter: filter}
}

func (w *Writer) Write(p []byte) (int, error) {
	if !w.started {
		w.started, w.binary = len(p) > 0, IsBinary(p)
	}
	if w.binary {
		return w.to.Write(p)
	}
	w.held = append(w.held, p...)
	if len(w.held) < longestLine && !bytes.ContainsAny(p, "\r\n") {
		return len(p), nil
	}
	return len(p), w.pass(w.ready())
}

// Flush passes on a last line that has no ending.
func (w *Writer) Flush() error { return w.pass(len(w.held)) }

// ready is how much of what is held cannot be the start of a secret that is still to come.
func (w *Writer) ready() int {
	n := bytes.LastIndexAny(w.held, "\r\n") + 1
	if len(w.held)-n >= longestLine {
		if n = bytes.LastIndexAny(w.held, " \t,") + 1; len(w.held)-n >= longestLine {
			return len(w.held)
		}
	}
	begin := bytes.LastIndex(w.held[:n], []byte(keyBegin))
	if begin >= 0 && len(w.held)-begin < longestKey && !bytes.Contains(w.held[begin:n], []byte(keyEnd)) {
		return bytes.LastIndexByte(w.held[:begin], '\n') + 1
	}
	return n
}

func (w *Writer) pass(n int) error {
	if n == 0 {
		return nil
	}
	_, err := io.WriteString(w.to, w.filter(string(w.held[:n])))
	w.held = append(w.held[:0], w.held[n:]...)
	return err
}

// IsBinary looks at the start of a file. A log with a stray zero in it is still text.
func IsBinary(data []byte) bool {
	start := data[:min(len(data), 8<<10)]
	return bytes.IndexByte(start, 0) >= 0 && !utf8.Valid(start)
}
