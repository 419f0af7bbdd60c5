package tree

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/git"
)

// maxPatched is the size of the largest file whose lines Patch shows.
const maxPatched = 4 << 20

// Patch writes changes as a unified diff in git's form, which `git apply`
// accepts if they are all text. Binary and very large files are only named.
// It is exact, secrets included, so redact it before it is shown.
func (s *Store) Patch(w io.Writer, changes []Change) error { return s.patch(w, changes, unified) }

// A patchForm words the change to one text file, whose two names are from and to.
type patchForm func(c Change, from, to, before, after string) (string, error)

func unified(_ Change, from, to, before, after string) (string, error) {
	return udiff.ToUnified(label(from), label(to), before, udiff.Lines(before, after), udiff.DefaultContextLines)
}

func (s *Store) patch(w io.Writer, changes []Change, form patchForm) error {
	for _, c := range changes {
		steps := []Change{c}
		if c.Old != nil && c.New != nil && (c.Old.Mode == Link) != (c.New.Mode == Link) {
			steps = []Change{{Path: c.Path, Old: c.Old}, {Path: c.Path, New: c.New}}
		}
		for _, step := range steps {
			text, err := s.patchOne(step, form)
			if err != nil {
				return fmt.Errorf("cannot show the change to %q: %w", c.Path, err)
			}
			if _, err := io.WriteString(w, text); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) patchOne(c Change, form patchForm) (string, error) {
	from, to := git.QuotePath("a/"+c.Path), git.QuotePath("b/"+c.Path)
	head := "diff --git " + from + " " + to + "\n"
	switch {
	case c.Old == nil && c.New == nil, c.Old != nil && c.New != nil && *c.Old == *c.New:
		return "", nil
	case c.Old == nil:
		head, from = head+"new file mode "+string(gitModes[c.New.Mode])+"\n", "/dev/null"
	case c.New == nil:
		head, to = head+"deleted file mode "+string(gitModes[c.Old.Mode])+"\n", "/dev/null"
	case c.Old.Mode != c.New.Mode:
		head += "old mode " + string(gitModes[c.Old.Mode]) + "\nnew mode " + string(gitModes[c.New.Mode]) + "\n"
		if c.Old.Sum == c.New.Sum {
			return head, nil
		}
	}
	before, beforeIsText, err := s.text(c.Old)
	if err != nil {
		return "", err
	}
	after, afterIsText, err := s.text(c.New)
	if err != nil {
		return "", err
	}
	if !beforeIsText || !afterIsText {
		// Without an index line, git would take this for an empty file and apply it.
		return fmt.Sprintf("%sindex %.12s..%.12s\nBinary files %s and %s differ\n", head, sumOrZero(c.Old), sumOrZero(c.New), from, to), nil
	}
	hunks, err := form(c, from, to, before, after)
	return head + hunks, err
}

func sumOrZero(e *Entry) blob.Sum {
	if e == nil {
		return blob.Sum{}
	}
	return e.Sum
}

func (s *Store) text(e *Entry) (content string, isText bool, err error) {
	if e == nil || e.Size > maxPatched {
		return "", e == nil, nil
	}
	data, err := s.Get(e.Sum)
	return string(data), bytes.IndexByte(data, 0) < 0, err
}

// label ends a name that has spaces with a tab, to show where it stops.
func label(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}
