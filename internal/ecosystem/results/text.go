package results

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
)

const (
	maxLine    = 64 << 10
	maxExcerpt = 4 << 10
	maxSpool   = 32 << 20
	maxSource  = 4 << 20
)

// eachPiece visits r line by line, with the line endings. A line longer than
// size comes in pieces, of which only the first has start set.
func eachPiece(r io.Reader, size int, visit func(piece []byte, start bool)) error {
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

// A spool keeps the start of the output on disk, to be read only if needed.
type spool struct {
	path string
	file *os.File
	size int
	// lost says that some output is not there.
	lost bool
}

// newSpool makes its file at once, before the command can put a link there.
func newSpool(path string) (*spool, error) {
	file, err := os.Create(path)
	return &spool{path: path, file: file}, err
}

func (s *spool) add(b []byte) {
	if s.lost || len(b) == 0 {
		return
	}
	kept := b[:min(len(b), maxSpool-s.size)]
	_, err := s.file.Write(kept)
	s.size += len(kept)
	s.lost = err != nil || len(kept) < len(b)
}

func (s *spool) close() {
	if s.file != nil && s.file.Close() != nil {
		s.lost = true
	}
	s.file = nil
}

// each visits the lines as a terminal would have left them, cut to maxLine.
func (s *spool) each(visit func(string)) {
	if s.size == 0 {
		return
	}
	file, err := os.Open(s.path)
	if err == nil {
		defer file.Close()
		err = eachPiece(file, maxLine, func(piece []byte, start bool) {
			if piece = bytes.TrimRight(piece, "\r\n"); start {
				visit(string(piece[bytes.LastIndexByte(piece, '\r')+1:]))
			}
		})
	}
	s.lost = s.lost || err != nil
}

// start gives the first part of the output.
func (s *spool) start() string {
	text := readText(s.path)
	return text[:min(len(text), maxLine)]
}

// An excerpt keeps both ends of a text, within a limit that defaults to
// maxExcerpt.
type excerpt struct {
	limit      int
	head, tail []byte
	cut        bool
}

func (e *excerpt) half() int { return max(e.limit, maxExcerpt) / 2 }

func (e *excerpt) add(text string) {
	n := min(len(text), e.half()-len(e.head))
	e.head = append(e.head, text[:n]...)
	e.tail = append(e.tail, text[n:]...)
	if len(e.tail) > 2*e.half() {
		e.tail, e.cut = bytes.Clone(e.tail[len(e.tail)-e.half():]), true
	}
}

func (e *excerpt) String() string {
	if e == nil {
		return ""
	}
	if !e.cut && len(e.tail) <= e.half() {
		return string(e.head) + string(e.tail)
	}
	return strings.ToValidUTF8(string(e.head)+"\n[...]\n"+string(e.tail[len(e.tail)-e.half():]), "")
}

func shorten(text string) string {
	var e excerpt
	e.add(strings.Trim(text, "\n"))
	return e.String()
}

// readText gives the start of a regular file, or "" when there is none to read.
func readText(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSource))
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(string(data), "\uFEFF")
}

func splitLines(text string) []string {
	return strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
}
