package history

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"loopproof/internal/home"
	"loopproof/internal/journal"
	"loopproof/internal/tree"
)

// A Promotion is a recorded one, held against the project as it is now.
type Promotion struct {
	Scope string `json:"scope"`
	journal.Promotion
	// Matches is true while every file that it changed is as it left it. For a
	// branch, it says whether the project's own files have that change.
	Matches   bool     `json:"matches"`
	Unmatched []string `json:"unmatched_files"`
	// Unknown says why the files could not be compared.
	Unknown string `json:"unknown,omitempty"`
}

// Compare reads the files that each of a scope's promotions changed.
func Compare(ctx context.Context, h *home.Home, scope string, promotions []journal.Promotion) []Promotion {
	compared := make([]Promotion, len(promotions))
	onDisk := disk{}
	for i, p := range promotions {
		c := Promotion{Scope: scope, Promotion: p, Unmatched: []string{}}
		changes, err := changesOf(ctx, h, p)
		if err != nil {
			c.Unknown = err.Error()
		}
		for _, change := range changes {
			if !onDisk.holds(filepath.Join(p.Project, filepath.FromSlash(change.Path)), change.New) {
				c.Unmatched = append(c.Unmatched, change.Path)
			}
		}
		c.Matches = err == nil && p.State == journal.Applied && len(c.Unmatched) == 0
		compared[i] = c
	}
	return compared
}

func changesOf(ctx context.Context, h *home.Home, p journal.Promotion) ([]tree.Change, error) {
	if p.Branch == "" {
		return h.Changes(p.Backup, p.Result)
	}
	run, err := journal.ReadRun(ctx, h.Events, p.RunID)
	if err != nil {
		return nil, err
	}
	return h.Changes(run.Plan.Base, p.Candidate)
}

// A disk reads each file once, however many promotions changed it.
type disk map[string]found

type found struct {
	tree.Entry
	err error
}

// holds reports whether path is as want has it, or has no file for nil.
func (d disk) holds(path string, want *tree.Entry) bool {
	got, seen := d[path]
	if !seen {
		got.Entry, got.err = readEntry(path)
		d[path] = got
	}
	if want == nil {
		return errors.Is(got.err, fs.ErrNotExist) || errors.Is(got.err, syscall.ENOTDIR)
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
		return tree.Entry{Mode: tree.Link, Sum: tree.SumOf([]byte(target))}, err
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
	e.Sum = tree.Sum(sum.Sum(nil))
	return e, err
}
