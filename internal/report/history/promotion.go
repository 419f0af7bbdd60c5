package history

import (
	"crypto/sha256"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
)

// A Promotion is a recorded one, compared with the project as it is now.
type Promotion struct {
	Scope string `json:"scope"`
	journal.Promotion
	// Matches is true if it has not been undone, and no file that it wrote has changed
	// since. It is nil if the files were not compared, and NotCompared then says why.
	Matches     *bool    `json:"matches"`
	Unmatched   []string `json:"unmatched_files"`
	NotCompared string   `json:"not_compared,omitempty"`
}

// Compare reads the files that each of a scope's promotions changed.
func Compare(h *home.Home, scope string, promotions []journal.Promotion) []Promotion {
	compared := make([]Promotion, len(promotions))
	onDisk := fileCache{}
	for i, p := range promotions {
		compared[i] = Promotion{Scope: scope, Promotion: p}
		compared[i].compare(h, onDisk)
	}
	return compared
}

func (p *Promotion) compare(h *home.Home, onDisk fileCache) {
	if p.Branch != "" {
		p.NotCompared = "it went to a branch, and left the project's files alone"
		return
	}
	if _, err := os.Stat(p.Project); err != nil && h.Shared() {
		p.NotCompared = "it was made in a checkout that is not on this machine"
		return
	}
	changes, err := h.Changes(p.Backup, p.Result)
	if err != nil {
		p.NotCompared = err.Error()
		return
	}
	p.Unmatched = onDisk.unmatched(p.Project, changes)
	p.Matches = new(p.State == journal.Applied && len(p.Unmatched) == 0)
}

// Unmatched lists the changes' files that are not now as the changes left them.
func Unmatched(project string, changes []tree.Change) []string {
	return fileCache{}.unmatched(project, changes)
}

func (c fileCache) unmatched(project string, changes []tree.Change) (paths []string) {
	for _, change := range changes {
		if !c.holds(filepath.Join(project, filepath.FromSlash(change.Path)), change.New) {
			paths = append(paths, change.Path)
		}
	}
	return paths
}

// A fileCache reads each file once, however many promotions changed it.
type fileCache map[string]cachedFile

type cachedFile struct {
	tree.Entry
	err error
}

// holds reports whether the file at path matches want. A nil want means no file.
func (c fileCache) holds(path string, want *tree.Entry) bool {
	got, seen := c[path]
	if !seen {
		got.Entry, got.err = readEntry(path)
		c[path] = got
	}
	if want == nil {
		return disk.Gone(got.err)
	}
	return got.err == nil && got.Sum == want.Sum && (got.Mode == want.Mode || runtime.GOOS == "windows")
}

func readEntry(path string) (e tree.Entry, err error) {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return e, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		return tree.Entry{Mode: tree.Link, Sum: blob.SumOf([]byte(target))}, err
	case !info.Mode().IsRegular():
		return e, fs.ErrNotExist
	case info.Mode()&0o100 != 0:
		e.Mode = tree.Exec
	}
	f, err := os.Open(path)
	if err != nil {
		return e, err
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	e.Sum = blob.Sum(sum.Sum(nil))
	return e, err
}
