package tree

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/storage/git"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/slash"
)

// A tree spells each path as its disk did. The usual disks of macOS and Windows take
// several spellings for one name, and git may have recorded another. This file holds all
// that follows from that.

// refuseTwins fails if a file that is to be added and one of paths would be one file under root.
func refuseTwins(root string, changes []Change, paths func() []string) error {
	added := map[string]string{}
	for _, c := range changes {
		if c.Old == nil && c.New != nil {
			added[slash.Fold(c.Path)] = c.Path
		}
	}
	if len(added) == 0 {
		return nil
	}
	for _, p := range paths() {
		if twin, found := added[slash.Fold(p)]; found && twin != p && confuses(root, p, twin) {
			return fmt.Errorf("nothing was changed: the disk of %s takes %+q and %+q for one file, so each is %w of the other. Rename one of them", root, p, twin, ErrInTheWay)
		}
	}
	return nil
}

// confuses finds out whether the disk of root takes two paths for one, by making one of them.
func confuses(root, a, b string) bool {
	dir, err := os.MkdirTemp(root, disk.TempPrefix+"*"+disk.TempSuffix)
	if err != nil {
		return false
	}
	defer os.RemoveAll(dir)
	return os.MkdirAll(disk.Under(dir, a), 0o700) == nil && disk.Exists(disk.Under(dir, b))
}

func (a *applier) writtenPaths() []string { return (&Tree{entries: a.writes}).Paths() }

// respellFolders renames each folder whose files have moved to another spelling of its name.
// On a disk that takes the two for one, writing the files has not done that.
func (a *applier) respellFolders() error {
	left := map[string]string{}
	for p := range a.removes {
		for dir := slash.Dir(p); dir != ""; dir = slash.Dir(dir) {
			left[slash.Fold(dir)] = dir
		}
	}
	moved := map[string]string{}
	for _, c := range a.planned {
		for dir := slash.Dir(c.Path); len(left) > 0 && c.New != nil && dir != ""; dir = slash.Dir(dir) {
			if old := left[slash.Fold(dir)]; old != "" && path.Base(old) != path.Base(dir) {
				moved[dir] = path.Join(slash.Dir(dir), path.Base(old))
			}
		}
	}
	var errs []error
	for _, dir := range sortedKeys(moved) {
		if from, to := disk.Under(a.root, moved[dir]), disk.Under(a.root, dir); disk.SameFile(from, to) && filepath.Base(disk.Spelled(to)) != path.Base(dir) {
			errs = append(errs, a.unlock(slash.Dir(dir)), os.Rename(from, to))
		}
	}
	return errors.Join(errs...)
}

// respelled fits a commit's files to the working copy, where git's settings say that the disk
// takes several spellings for one name. A file takes the disk's way of writing its accents.
// Of files that differ only in case, only the one on the disk stays. Any other change of case
// is left to show as a change, since a test runner may no longer find the file.
func respelled(files, present *Tree, config git.Settings) *Tree {
	accents, cases := config.On("core.precomposeunicode"), config.On("core.ignorecase")
	if !accents && !cases {
		return files
	}
	absent := map[string][]Entry{}
	for _, c := range Diff(files, present) {
		if c.New == nil {
			absent[slash.Fold(c.Path)] = append(absent[slash.Fold(c.Path)], *c.Old)
		}
	}
	var put []Entry
	var remove []string
	for i := 0; i < len(present.entries) && len(absent) > 0; i++ {
		now := present.entries[i]
		for _, old := range absent[slash.Fold(now.Path)] {
			_, twin := files.Lookup(now.Path)
			sameName := !twin && accents && slash.Composed(old.Path) == slash.Composed(now.Path)
			if sameName || twin && cases {
				remove = append(remove, old.Path)
			}
			// Git wrote both twins to one file, so it may hold either.
			if sameName || twin && cases && old.Sum == now.Sum {
				put = append(put, Entry{now.Path, old.Mode, old.Size, old.Sum})
			}
		}
	}
	return files.With(put, remove)
}

// A speller finds the disk's spelling of paths that git tracks. It holds the names in each
// folder that it has read.
type speller struct {
	*lister
	names map[string][]string
}

// spell leaves as it is what it cannot find.
func (s speller) spell(tracked string) (found string) {
	for name := range strings.SplitSeq(tracked, "/") {
		names, read := s.names[found]
		if !read {
			listed, _ := s.list(found, nil)
			for _, c := range listed.children {
				names = append(names, c.name)
			}
			slices.Sort(names)
			s.names[found] = names
		}
		if _, exact := slices.BinarySearch(names, name); !exact {
			folded := slash.Fold(name)
			if i := slices.IndexFunc(names, func(other string) bool { return slash.Fold(other) == folded }); i >= 0 {
				name = names[i]
			}
		}
		found += name + "/"
	}
	return strings.TrimSuffix(found, "/")
}
