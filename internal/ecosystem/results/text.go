package results

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"loopproof/internal/sys/redact"
)

// Number reads digits, and gives 0 for anything else.
func Number(digits string) int {
	n, _ := strconv.Atoi(digits) // Out of range gives the nearest number.
	return n
}

// Children lists what can be read of a folder that may not exist.
func Children(dir string) []string {
	entries, _ := os.ReadDir(dir)
	paths := make([]string, len(entries))
	for i, e := range entries {
		paths[i] = filepath.Join(dir, e.Name())
	}
	return paths
}

// Exists reports whether a path leads to a file or a folder.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

const (
	// MaxLine is the most of one line that is looked at.
	MaxLine    = 64 << 10
	maxExcerpt = 4 << 10
	maxSource  = 4 << 20
	// secretMargin is how much an Excerpt holds past each cut, to recognise a secret that lies across it.
	secretMargin = 4 << 10
)

// EachPiece visits r line by line, with the line endings. A line longer than
// size comes in pieces, of which only the first has start set.
func EachPiece(r io.Reader, size int, visit func(piece []byte, start bool)) error {
	in := bufio.NewReaderSize(r, size)
	for start := true; ; {
		piece, err := in.ReadSlice('\n')
		if len(piece) > 0 {
			visit(piece, start)
		}
		if start = err == nil; errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// An Excerpt keeps both ends of a text, within a limit that defaults to
// maxExcerpt. It takes the secrets out of a text before it cuts it.
type Excerpt struct {
	Limit      int
	head, tail []byte
	cut        bool
}

func (e *Excerpt) half() int { return max(e.Limit, maxExcerpt) / 2 }

// Add appends to the text.
func (e *Excerpt) Add(text string) {
	held := e.half() + secretMargin
	n := min(len(text), held-len(e.head))
	e.head = append(e.head, text[:n]...)
	e.tail = append(e.tail, text[n:]...)
	if len(e.tail) > 2*held {
		e.tail, e.cut = bytes.Clone(e.tail[len(e.tail)-held:]), true
	}
}

// Write is Add, for a stream.
func (e *Excerpt) Write(b []byte) (int, error) {
	e.Add(string(b))
	return len(b), nil
}

func (e *Excerpt) String() string {
	if e == nil {
		return ""
	}
	const gap = "\n[...]\n"
	text, half := string(e.head)+string(e.tail), e.half()
	if e.cut {
		text = string(e.head) + gap + string(e.tail)
	}
	if len(text) > 2*half {
		text = redact.Text(text)
	}
	if len(text) <= 2*half {
		return text
	}
	return strings.ToValidUTF8(text[:half]+gap+text[len(text)-half:], "")
}

// Shorten gives the Excerpt of a text.
func Shorten(text string) string {
	var e Excerpt
	e.Add(strings.Trim(text, "\n"))
	return e.String()
}

// ReadText is ReadStart, for as much as a source file may hold.
func ReadText(path string) string { return ReadStart(path, maxSource) }

// ReadStart gives at most so many bytes of a regular file, or "" when there is none to read.
func ReadStart(path string, most int64) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, most))
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(string(data), "\uFEFF")
}

// SplitLines cuts text at LF and CRLF.
func SplitLines(text string) []string {
	return strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
}

// Glob lists the matches below dir, whose own name is not a pattern. A bad
// pattern matches nothing.
func Glob(dir, pattern string) []string {
	base, pattern := doublestar.SplitPattern(filepath.ToSlash(pattern))
	dir = Abs(dir, base)
	matches, _ := doublestar.Glob(os.DirFS(dir), pattern, doublestar.WithNoFollow())
	for i, match := range matches {
		matches[i] = filepath.Join(dir, match)
	}
	return matches
}
