package agent

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"loopproof/internal/sys/match"
)

// Each CLI keeps a transcript, which has what its stream leaves out. The
// formats are internal to them, so what cannot be found there stays unknown.

// ReadLines passes on each line of a file, as SplitLines does, and reports
// whether it read the whole file.
func ReadLines(path string, emit func(line []byte)) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	split := lineSplitter{emit: emit}
	_, err = io.Copy(&split, file)
	split.flush()
	return err == nil
}

var plainSessionID = match.Regexp(`^[\w-]{8,100}$`)

// IsSessionID reports whether an id from a stream is safe to put in a Glob's
// pattern. Such an id has at least eight bytes.
func IsSessionID(id string) bool { return plainSessionID.Matches(id) }

// Glob lists the files under dir that match. Only pattern is treated as a
// pattern, whatever characters dir has.
func Glob(dir, pattern string) []string {
	if dir == "" {
		return nil
	}
	paths, _ := fs.Glob(os.DirFS(dir), pattern) // fails only on a malformed pattern
	for i, path := range paths {
		paths[i] = filepath.Join(dir, path)
	}
	return paths
}
