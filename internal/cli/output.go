package cli

import (
	"os"

	"golang.org/x/term"

	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
	"loopproof/internal/sys/redact"
)

// An outlet is one of our two output streams. All that we print goes through one, so
// that it holds no secret and no workflow command. Each write must be of whole lines,
// or of a line that nothing will be added to.
type outlet int

const (
	stdout outlet = iota
	stderr
)

func (o outlet) file() *os.File {
	if o == stdout {
		return os.Stdout
	}
	return os.Stderr
}

func (o outlet) Write(p []byte) (int, error) {
	return len(p), o.exactly([]byte(harmless(string(p))))
}

func harmless(text string) string { return view.Inert(redact.Text(text)) }

// json prints JSON that is already redacted.
func (o outlet) json(data []byte) error { return o.exactly(view.InertJSON(data)) }

// exactly prints what is safe already, and must not be altered.
func (o outlet) exactly(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	_, err := o.file().Write(data)
	return err
}

// relay returns a writer for another program's output, which comes in any pieces, and
// may be binary. Flush it at the end.
func (o outlet) relay() *redact.Writer { return redact.NewWriter(o.file(), harmless) }

func (o outlet) isTerminal() bool { return isTerminal(o.file()) }

// width is 0 for what is no terminal.
func (o outlet) width() int {
	width, _, _ := term.GetSize(int(o.file().Fd()))
	return max(width, 0)
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func pageFor(o outlet) *text.Page {
	return &text.Page{Width: o.width(), Colour: o.isTerminal() && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}
