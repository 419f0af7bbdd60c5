package probe

import (
	"bytes"
	"io"
	"os"

	"loopproof/internal/ecosystem/results"
)

const maxSpool = 32 << 20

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

// spoolOf reads output that a command wrote to a file itself.
func spoolOf(path string) *spool {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return &spool{lost: true}
	}
	return &spool{path: path, size: int(min(info.Size(), maxSpool)), lost: info.Size() > maxSpool}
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

// each visits the lines as a terminal would have left them, cut to results.MaxLine.
func (s *spool) each(visit func(string)) {
	if s.size == 0 {
		return
	}
	file, err := os.Open(s.path)
	if err == nil {
		defer file.Close()
		err = results.EachPiece(io.LimitReader(file, maxSpool), results.MaxLine, func(piece []byte, start bool) {
			if piece = bytes.TrimRight(piece, "\r\n"); start {
				visit(string(piece[bytes.LastIndexByte(piece, '\r')+1:]))
			}
		})
	}
	s.lost = s.lost || err != nil
}

// start gives the first part of the output.
func (s *spool) start() string {
	text := results.ReadText(s.path)
	return text[:min(len(text), results.MaxLine)]
}
