package results

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/sys/match"
)

const (
	// homeName marks a probe's folder, so that any probe's entries in the
	// environment can be recognised.
	homeName = "loopproof-probe"
	siteFile = "site.json"
)

// A site says where things are. Shims and hooks read it from the probe's home.
type site struct {
	Home string `json:"home"`
	// Roots and Projects hold each spelling of a folder, the longest first.
	// Projects is empty when the project itself is being checked.
	Roots    []string `json:"roots"`
	Projects []string `json:"projects"`
}

func newSite(s Setup) site {
	st := placeOf(s.Project, s.Root)
	st.Home = filepath.Join(s.Temp, homeName)
	return st
}

func placeOf(project, root string) site {
	st := site{Roots: spellings(root), Projects: []string{}}
	if project != "" && resolved(project) != resolved(root) {
		st.Projects = spellings(project)
	}
	return st
}

func loadSite(home string) (site, error) {
	var s site
	data, err := os.ReadFile(filepath.Join(home, siteFile))
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	return s, err
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return filepath.Clean(path)
}

func spellings(dir string) []string {
	all := slices.Compact([]string{filepath.Clean(dir), resolved(dir)})
	slices.SortStableFunc(all, func(a, b string) int { return len(b) - len(a) })
	return all
}

func (s site) records() string { return filepath.Join(s.Home, "records") }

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

func (s site) rel(path string) (string, bool) { return under(s.Roots, path) }

// inProject reports whether path is in the user's checkout while a copy is
// being checked.
func (s site) inProject(path string) bool {
	_, inRoot := s.rel(path)
	_, in := under(s.Projects, path)
	return in && !inRoot
}

// locate finds a file that a tool named relative to dir or to a folder above
// it, and gives it relative to the root.
func (s site) locate(dir, name string) (string, bool) {
	if filepath.IsAbs(name) {
		if rel, inside := s.rel(name); inside || filepath.Ext(name) != ".go" {
			return rel, inside
		}
		return s.fromAnotherCopy(name)
	}
	for ; ; dir = filepath.Dir(dir) {
		if _, inside := s.rel(dir); !inside {
			return "", false
		}
		if path := filepath.Join(dir, name); exists(path) {
			return s.rel(path)
		}
		if dir == filepath.Dir(dir) {
			return "", false
		}
	}
}

// fromAnotherCopy finds the file that ends the most like path. Under -trimpath,
// go vet answers from its cache with the paths of whichever copy it saw first.
func (s site) fromAnotherCopy(path string) (string, bool) {
	for rel, more := filepath.ToSlash(path), true; more; {
		if _, rel, more = strings.Cut(rel, "/"); more && exists(filepath.Join(s.Roots[0], rel)) {
			return rel, true
		}
	}
	return "", false
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

var escapes = match.Regexp(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][A-Z0-9])`)

func uncoloured(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return escapes.Compiled().ReplaceAllString(text, "")
}

// scrub makes text the same wherever the tree lies, and safe to store.
func (s site) scrub(text string) string {
	text = strings.ReplaceAll(uncoloured(text), "\r\n", "\n")
	for _, root := range s.Roots {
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
