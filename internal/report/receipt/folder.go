package receipt

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/redact"
)

// portable spells a name so that it stays inside a folder, and is a plain file
// there, on any system. What could do otherwise is percent-encoded.
func portable(name string) string {
	parts := strings.Split(name, "/")
	for i, part := range parts {
		var spelt strings.Builder
		for at := 0; at < len(part); {
			r, size := utf8.DecodeRuneInString(part[at:])
			last := at+size == len(part)
			if r == utf8.RuneError || !unicode.IsPrint(r) || strings.ContainsRune(`\:*?"<>|~`, r) || last && (r == '.' || r == ' ') || at == 0 && strings.EqualFold(part, ".git") {
				for _, b := range []byte(part[at : at+size]) {
					fmt.Fprintf(&spelt, "%%%02X", b)
				}
			} else {
				spelt.WriteRune(r)
			}
			at += size
		}
		if parts[i] = spelt.String(); part == "" {
			parts[i] = "%2F"
		}
	}
	return strings.Join(parts, "/")
}

// A namespace hands out portable names that differ even where case is ignored.
type namespace map[string]bool

func (n namespace) claim(wanted string) string {
	wanted = portable(wanted)
	name := wanted
	for i := 2; n[strings.ToLower(name)]; i++ {
		name = fmt.Sprintf("%s.%d", wanted, i)
	}
	n[strings.ToLower(name)] = true
	return name
}

// A folder receives plain files. Nothing can be written outside it, and it
// takes its name only once it is complete.
type folder struct {
	root *os.Root
	name string
}

func newFolder(name string) (*folder, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	if entries, err := os.ReadDir(name); len(entries) > 0 || err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, fault.Invalid("folder_in_use", "%s exists, and is not an empty folder\nName a new one.", name)
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return nil, unwritable(err)
	}
	part, err := os.MkdirTemp(filepath.Dir(name), "."+filepath.Base(name)+".part-")
	if err != nil {
		return nil, unwritable(err)
	}
	root, err := os.OpenRoot(part)
	return &folder{root, name}, unwritable(err)
}

func unwritable(err error) error {
	if err == nil {
		return nil
	}
	return fault.Invalid("output_unwritable", "cannot write the files: %w\nName a folder that you can write to, on a disk with room.", err)
}

func (f *folder) create(name string) (io.WriteCloser, error) {
	if err := f.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return nil, unwritable(err)
	}
	file, err := f.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	return file, unwritable(err)
}

// finish gives the folder its name. After an error it removes it, and returns the error.
func (f *folder) finish(err error) error {
	if err = errors.Join(err, f.root.Close()); err == nil {
		// Only an empty folder can be removed so, and one in the way fails the rename.
		_ = os.Remove(f.name)
		err = unwritable(os.Rename(f.root.Name(), f.name))
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(f.root.Name()))
	}
	return nil
}

// SaveEvidence writes a run's evidence, private logs included, into a new
// folder. It returns how many files it wrote, and leaves out those that are gone.
func SaveEvidence(h *home.Home, run *journal.Run, dir string) (saved int, err error) {
	f, err := newFolder(dir)
	if err != nil {
		return 0, err
	}
	defer func() { err = f.finish(err) }()
	names := namespace{}
	for _, named := range run.BlobRefs() {
		sum, err := blob.ParseSum(named.SHA256)
		if named.Tree || err != nil || h.CopyBlob(io.Discard, sum) != nil {
			continue
		}
		file, err := f.create(names.claim(redact.Values(named.Name)))
		if err != nil {
			return saved, err
		}
		if err := errors.Join(copyRedacted(file, h, sum, redact.Text), file.Close()); err != nil {
			return saved, unwritable(err)
		}
		saved++
	}
	return saved, nil
}
