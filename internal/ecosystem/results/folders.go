package results

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/storage/git"
	"loopproof/internal/sys/match"
)

const (
	// HomeName marks a probe's folder, so that any probe's entries in the
	// environment can be recognised.
	HomeName    = "loopproof-probe"
	foldersFile = "folders.json"
)

// Folders says where things are. Shims and hooks read it from the probe's home.
type Folders struct {
	Home string `json:"home"`
	// Roots holds each spelling of the folder being checked. Projects does so for
	// the project's other checkouts, whose code must not answer for it. The longest come first.
	Roots    []string `json:"roots"`
	Projects []string `json:"projects"`
	// Copy is false when the project itself is being checked.
	Copy bool `json:"copy"`
	// project is the user's own checkout.
	project string
	// Carriers are what a runner takes out of its tests' environment.
	Carriers []Carrier `json:"carriers"`
}

// FoldersOf gives the Roots and Projects for a check of root, which is project or a copy of it.
func FoldersOf(project, root string) Folders {
	f := Folders{Roots: spellings(root), Projects: []string{}, project: project}
	if project == "" {
		return f
	}
	checkouts := []string{project}
	if repo := git.Find(project); repo != nil {
		checkouts = append(checkouts, repo.Checkouts()...)
	}
	f.Copy = Resolved(project) != Resolved(root)
	f.Projects = append(f.Projects, spellings(match.Filter(checkouts, func(dir string) bool { return Resolved(dir) != Resolved(root) })...)...)
	return f
}

// WithClones adds to the Projects each other clone of the project that holds one of the paths.
func (f Folders) WithClones(paths ...string) Folders {
	for _, path := range paths {
		if _, own := f.Rel(path); own || f.project == "" || f.InOtherCheckout(path) {
			continue
		}
		if here, there := git.Find(f.project), git.Find(path); here != nil && there != nil && git.Origin(here.Top) == git.Origin(there.Top) {
			if dir := filepath.Join(there.Top, here.Prefix); !slices.Contains(f.Roots, Resolved(dir)) {
				f.Projects = spellings(append(slices.Clip(f.Projects), dir)...)
			}
		}
	}
	return f
}

// Save leaves the Folders in their Home, for shims and hooks to read.
func (f Folders) Save() error {
	data, err := json.Marshal(f)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(f.Home, foldersFile), data, 0o600)
}

// LoadFolders reads what Save wrote.
func LoadFolders(home string) (Folders, error) {
	var s Folders
	data, err := os.ReadFile(filepath.Join(home, foldersFile))
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	return s, err
}

// Resolved is a path without links, or as it is if it cannot be followed.
func Resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return filepath.Clean(path)
}

func spellings(dirs ...string) (all []string) {
	for _, dir := range dirs {
		all = append(all, filepath.Clean(dir), Resolved(dir))
	}
	all = Distinct(all)
	slices.SortStableFunc(all, func(a, b string) int { return len(b) - len(a) })
	return all
}

// Records is the folder in which each start of a runner leaves a record.
func (f Folders) Records() string { return filepath.Join(f.Home, "records") }

// First reports whether no process of this check has asked about that key before.
func (f Folders) First(key string) bool {
	return os.Mkdir(filepath.Join(f.Home, fmt.Sprintf("once-%.8x", sha256.Sum256([]byte(key)))), 0o700) == nil
}

// under gives path as a slash path below one of dirs, "" for the folder itself.
func under(dirs []string, path string) (string, bool) {
	for _, dir := range dirs {
		if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsAbs(path) && filepath.IsLocal(rel) {
			if rel == "." {
				return "", true
			}
			return filepath.ToSlash(rel), true
		}
	}
	return "", false
}

// Rel gives an absolute path as a slash path in the tree being checked, if it lies there.
func (f Folders) Rel(path string) (string, bool) { return under(f.Roots, path) }

// InOtherCheckout reports whether path lies in one of the Projects. Where one
// checkout lies within another, the inner one has it.
func (f Folders) InOtherCheckout(path string) bool {
	own, inRoot := f.Rel(path)
	other, in := under(f.Projects, path)
	return in && (!inRoot || len(other) < len(own))
}

// Twin gives the place in root of a path in another checkout.
func (f Folders) Twin(path, root string) (string, bool) {
	rel, _ := under(f.Projects, path)
	return filepath.Join(root, filepath.FromSlash(rel)), f.InOtherCheckout(path)
}

// Locate finds a file that a tool named relative to dir or to a folder above
// it, and gives it relative to the root.
func (f Folders) Locate(dir, name string) (string, bool) {
	if filepath.IsAbs(name) {
		return f.Rel(name)
	}
	for ; ; dir = filepath.Dir(dir) {
		if _, inside := f.Rel(dir); !inside {
			return "", false
		}
		if path := filepath.Join(dir, name); Exists(path) {
			return f.Rel(path)
		}
		if dir == filepath.Dir(dir) {
			return "", false
		}
	}
}

// FromAnotherCopy finds the file whose path ends the most like path, which a tool
// took from a cache that another copy of the project filled.
func (f Folders) FromAnotherCopy(path string) (string, bool) {
	for rel, more := filepath.ToSlash(path), true; more; {
		if _, rel, more = strings.Cut(rel, "/"); more && Exists(filepath.Join(f.Roots[0], rel)) {
			return rel, true
		}
	}
	return "", false
}

var escapes = match.Regexp(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][A-Z0-9])`)

// Uncoloured is text without a terminal's escape codes.
func Uncoloured(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return escapes.Compiled().ReplaceAllString(text, "")
}

// Scrub makes text the same wherever the tree lies, and safe to store.
func (f Folders) Scrub(text string) string {
	text = strings.ReplaceAll(Uncoloured(text), "\r\n", "\n")
	for _, root := range f.Roots {
		if len(root) > 1 && strings.Contains(text, root) {
			text = withoutFolder(strings.ReplaceAll(text, "file://"+root, root), root)
		}
	}
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "\uFFFD")
}

// withoutFolder makes paths under dir relative. It leaves alone the paths that
// only contain it, as /app2 and /src/app do /app.
func withoutFolder(text, dir string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, dir)
		b.WriteString(before)
		switch {
		case !found:
			return b.String()
		case before != "" && nameByte(before[len(before)-1]), continuesName(after):
			b.WriteString(dir)
		case len(after) > 1 && os.IsPathSeparator(after[0]):
			after = after[1:]
		default:
			b.WriteByte('.')
		}
		text = after
	}
}

func continuesName(rest string) bool {
	rest = strings.TrimPrefix(rest, ".")
	return rest != "" && nameByte(rest[0])
}

func nameByte(c byte) bool {
	return c == '_' || c == '-' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
