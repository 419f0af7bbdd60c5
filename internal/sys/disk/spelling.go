package disk

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"loopproof/internal/sys/slash"
)

// Spelled writes a clean absolute path as the disk has it. Where names ignore case or how
// accents are written, a folder can be reached under many spellings, and must still count as one.
func Spelled(path string) string {
	parent, name := filepath.Dir(path), filepath.Base(path)
	if !filepath.IsAbs(path) || parent == path {
		return path
	}
	parent = Spelled(parent)
	return filepath.Join(parent, spelledIn(parent, name))
}

func spelledIn(dir, name string) string {
	others := []string{strings.ToUpper(name), strings.ToLower(name), norm.NFC.String(name), norm.NFD.String(name)}
	answersToOther := func(other string) bool {
		return other != name && SameFile(filepath.Join(dir, other), filepath.Join(dir, name))
	}
	if !slices.ContainsFunc(others, answersToOther) {
		return name
	}
	f, err := os.Open(dir)
	if err != nil {
		return name
	}
	defer f.Close()
	names, _ := f.Readdirnames(0) // With none, the name stays as it is.
	if slices.Contains(names, name) {
		return name
	}
	folded := slash.Fold(name)
	if i := slices.IndexFunc(names, func(other string) bool { return slash.Fold(other) == folded }); i >= 0 {
		return names[i]
	}
	return name
}

// SameFile reports whether two paths are names of one file, folder or link.
func SameFile(a, b string) bool {
	first, err := os.Lstat(a)
	if err != nil {
		return false
	}
	second, err := os.Lstat(b)
	return err == nil && os.SameFile(first, second)
}
