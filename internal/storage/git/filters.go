package git

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/sys/disk"
)

// Filters lists the clean and smudge filters that are set up, by name.
func (s Settings) Filters() (names []string) {
	for key := range s {
		if rest, ok := strings.CutPrefix(key, "filter."); ok && strings.Contains(rest, ".") {
			names = append(names, rest[:strings.LastIndexByte(rest, '.')])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// filterWords are the words of the filters' names and commands. A filter keeps its
// settings and its files under one of them, as git-crypt's key is in .git/git-crypt.
func (s Settings) filterWords() (words []string) {
	for key, command := range s {
		if strings.HasPrefix(key, "filter.") {
			words = append(words, strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\"'/\\=<>|;&()", r) })...)
		}
	}
	return append(words, s.Filters()...)
}

// driverKeys lists the settings that say how a file is checked out, stored, compared
// and merged. LFS's own are not among them: they lead to a server, or to the
// project's store. It finds the project's objects through the clone's alternates.
func (s Settings) driverKeys() (keys []string) {
	sections := slices.DeleteFunc(append(s.filterWords(), "filter", "diff", "merge"), func(section string) bool {
		return slices.Contains([]string{"lfs", "core", "extensions", "include", "remote", "branch", "credential", "http", "url", "submodule"}, section)
	})
	for _, key := range slices.Sorted(maps.Keys(s)) {
		if section, _, _ := strings.Cut(key, "."); slices.Contains(sections, section) {
			keys = append(keys, key)
		}
	}
	return keys
}

// notForFilters are the parts of a git folder that a clone makes for itself, borrows, or must not have.
var notForFilters = []string{".", "..", "HEAD", "annex", "config", "hooks", "index", "info", "lfs", "logs", "modules", "objects", "refs", "worktrees"}

// copyFilterFiles gives the clone the keys and scripts that filters keep in the git folder.
func (c *cloner) copyFilterFiles(config Settings) error {
	for _, name := range config.filterWords() {
		if slices.Contains(notForFilters, name) {
			continue
		}
		for _, dir := range []string{c.source.gitDir, c.source.Common} {
			if from, to := filepath.Join(dir, name), filepath.Join(c.dir, name); disk.Exists(from) && !disk.Exists(to) {
				if err := copyPrivately(from, to); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// copyPrivately copies a file, or a folder's files, for their owner alone.
func copyPrivately(from, to string) error {
	from, err := filepath.EvalSymlinks(from)
	if err != nil {
		return err
	}
	return filepath.WalkDir(from, func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return errors.Join(err, os.Mkdir(to+name[len(from):], 0o700))
		}
		info, err := d.Info()
		if err != nil || !info.Mode().IsRegular() {
			return err
		}
		content, err := os.ReadFile(name)
		return errors.Join(err, os.WriteFile(to+name[len(from):], content, info.Mode()&0o700))
	})
}

// outerAttributes returns the attributes that a subfolder gets from above it, as
// they would be written in that subfolder.
func (r *Repo) outerAttributes() (kept string, err error) {
	add := func(file string, way []string) {
		text, readErr := disk.ReadText(file)
		err = errors.Join(err, readErr)
		for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
			if fields := strings.Fields(line); len(fields) > 1 {
				if fields[0] = patternBelow(fields[0], way); fields[0] != "" {
					kept += strings.Join(fields, " ") + "\n"
				}
			}
		}
	}
	way := strings.Split(strings.TrimSuffix(r.Prefix, "/"), "/")
	for i := range way {
		add(filepath.Join(r.Top, filepath.Join(way[:i]...), ".gitattributes"), way[i:])
	}
	add(filepath.Join(r.Common, "info", "attributes"), way)
	return kept, err
}

// patternBelow rewrites a pattern for the folder that way leads to. It is "" if the
// pattern matches nothing there.
func patternBelow(pattern string, way []string) string {
	if !strings.Contains(pattern, "/") {
		return pattern
	}
	rest := strings.TrimPrefix(pattern, "/")
	for _, folder := range way {
		first, after, _ := strings.Cut(rest, "/")
		if first == "**" {
			break
		}
		if matches, _ := path.Match(first, folder); !matches || after == "" {
			return ""
		}
		rest = after
	}
	return "/" + rest
}
