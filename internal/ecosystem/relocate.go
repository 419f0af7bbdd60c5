package ecosystem

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"loopproof/internal/ecosystem/formats"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/slash"
)

// A move is the way from a project to a copy of it.
type move struct {
	// homes are the names by which the project may have been recorded, the real one last.
	homes []string
	copy  string
	known *Registry
}

// Relocate points the installed dependencies in a copy of a project at that
// copy: links, editable installs, launcher scripts and .env files. Both
// folders are absolute. It is given the ignored files and links, and changes no other.
func (r *Registry) Relocate(project, root string, files, links []string) error {
	m := move{[]string{project}, root, r}
	if resolved, err := filepath.EvalSymlinks(project); err == nil && resolved != project {
		m.homes = append(m.homes, resolved)
	}
	for _, p := range links {
		if err := m.relink(p); failed(err) {
			return err
		}
	}
	for _, p := range match.Filter(files, r.recordsPaths) {
		if err := m.rewrite(filepath.Join(root, filepath.FromSlash(p))); failed(err) {
			return err
		}
	}
	for _, d := range r.Members {
		if d.Dependencies.Complete == nil {
			continue
		}
		if err := d.Dependencies.Complete(project, root, files); err != nil {
			return err
		}
	}
	return nil
}

// failed forgives a file that never reached the copy.
func failed(err error) bool { return err != nil && !errors.Is(err, fs.ErrNotExist) }

// recordsPaths reports whether installers, or people, write absolute paths into such a file.
func (r *Registry) recordsPaths(p string) bool {
	if folder := path.Base(slash.Dir(p)); folder == "bin" || folder == "Scripts" {
		// In an installed package, these are the package's own programs, and no launchers.
		return !slash.InFolder(p, r.DependencyFolders())
	}
	return strings.HasPrefix(path.Base(p), ".env") ||
		r.Any(func(d *Descriptor) bool { return d.Dependencies.RecordsPaths != nil && d.Dependencies.RecordsPaths(p) })
}

// translate replaces each mention of the project's folder, but not of a
// neighbour whose name begins or ends like it.
func (m move) translate(text string) string {
	inName := func(i int) bool {
		return 0 <= i && i < len(text) && (match.IsWordByte(text[i]) || strings.IndexByte(".-+@~", text[i]) >= 0)
	}
	var edits []formats.Edit
	for _, home := range m.homes {
		for from := 0; ; {
			n := strings.Index(text[from:], home)
			if n < 0 {
				break
			}
			start := from + n
			from = start + len(home)
			if !inName(start-1) && !inName(from) && (!strings.HasPrefix(text[start:], m.copy) || inName(start+len(m.copy))) {
				edits = append(edits, formats.Edit{Start: start, End: from, Text: m.copy})
			}
		}
	}
	return formats.Apply(text, edits)
}

func (m move) rewrite(name string) error {
	const largestScript = 1 << 20
	info, err := os.Lstat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > largestScript {
		return err
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	text := m.translate(string(data))
	if text == string(data) || strings.Contains(text, "\x00") {
		return nil
	}
	if err := os.Remove(name); err != nil { // It may be read-only.
		return err
	}
	for _, d := range m.known.Members {
		if d.Dependencies.Relocated != nil {
			text = d.Dependencies.Relocated(text, m.copy)
		}
	}
	return os.WriteFile(name, []byte(text), info.Mode().Perm())
}

// relink makes a link that leads into the project lead into the copy, and one
// that leaves the project lead where it did.
func (m move) relink(p string) error {
	name := filepath.Join(m.copy, filepath.FromSlash(p))
	target, err := os.Readlink(name)
	if err != nil || !filepath.IsAbs(target) && !slash.Escapes(path.Join(slash.Dir(p), filepath.ToSlash(target))) {
		return err
	}
	original := target
	if !filepath.IsAbs(target) {
		original = filepath.Join(m.homes[len(m.homes)-1], filepath.FromSlash(slash.Dir(p)), target)
	}
	wanted := m.translate(original)
	// As after npm link, it may come back into the project by way of another link.
	if resolved, err := filepath.EvalSymlinks(original); err == nil && wanted == original && m.translate(resolved) != resolved {
		wanted = m.translate(resolved)
	}
	if _, err := os.Stat(name); wanted == target || wanted == original && err == nil {
		return nil
	}
	return errors.Join(os.Remove(name), os.Symlink(wanted, name))
}
