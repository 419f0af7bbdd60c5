package tree

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/sys/disk"
)

// An IgnoredGuard keeps a person's ignored files through commands that run in their own
// folder. No tree holds such files, so only the guard's copies can bring them back.
type IgnoredGuard struct {
	Root  string
	Rules *Rules
	// Start is a folder that SyncIgnored filled from Root. Later gets the files that the
	// person has written since.
	Start, Later string
	// Remade reports whether a build makes the file, so that losing it costs nothing.
	Remade func(path string) bool

	// watched is nil except between Before and After. It gives the folder with each file's copy.
	watched map[string]string
	// items are the outermost ignored files and folders, by the folder that has their copy.
	items map[string][]string
	// commands has the files that the commands wrote, as they left them.
	commands map[string]stamp
}

// Before makes sure that each of the person's files has a copy. Call it as a command starts.
func (g *IgnoredGuard) Before(ctx context.Context) error {
	watched := map[string]string{}
	for path, now := range g.files(ctx, g.Root) {
		if left, ok := g.commands[path]; ok && left == now {
			continue
		}
		watched[path] = g.Later
		if _, err := lstat(disk.Under(g.Later, path)); err != nil && isCopy(disk.Under(g.Start, path), now) {
			watched[path] = g.Start
		} else if isCopy(disk.Under(g.Later, path), now) {
			continue
		} else if err := copyFile(g.Root, g.Later, path); disk.Gone(err) || errors.Is(err, os.ErrPermission) {
			delete(watched, path)
		} else if err != nil {
			return err
		}
	}
	g.watched = watched
	return errors.Join(ctx.Err(), g.listItems(func(string) string { return g.Root }))
}

// After makes up for what the command did. An outermost file or folder that it removed
// altogether is returned to Root. For any other file whose content it replaced or removed,
// the person's version goes into the folder aside. Adding to a file, as to a log, replaces nothing.
//
// With no call of Before, as after a crash, Root is taken to have had all that has a copy.
func (g *IgnoredGuard) After(ctx context.Context, aside string) (returned, replaced []string, err error) {
	if g.watched == nil {
		g.watched = map[string]string{}
		for _, copies := range []string{g.Start, g.Later} {
			for path := range g.files(ctx, copies) {
				g.watched[path] = copies
			}
		}
		if err := g.listItems(func(copies string) string { return copies }); err != nil {
			return nil, nil, err
		}
	}
	for _, copies := range []string{g.Start, g.Later} {
		more, err := returnIgnored(copies, g.Root, g.items[copies])
		if returned = append(returned, more...); err != nil {
			return nil, nil, err
		}
	}
	slices.Sort(returned)
	intact := map[string]bool{}
	for _, path := range slices.Sorted(maps.Keys(g.watched)) {
		copies := g.watched[path]
		switch {
		case beginsWith(disk.Under(g.Root, path), disk.Under(copies, path)):
			intact[path] = true
		case slices.ContainsFunc(returned, func(item string) bool { return strings.HasPrefix(path+"/", item+"/") }):
			intact[path], err = true, copyFile(copies, g.Root, path)
		default:
			replaced, err = append(replaced, path), setAside(copies, aside, path)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	g.commands, g.watched = g.files(ctx, g.Root), nil
	maps.DeleteFunc(g.commands, func(path string, _ stamp) bool { return intact[path] })
	return returned, replaced, ctx.Err()
}

// setAside copies a file into the folder aside. If another version of it is already there,
// that one stays, and this one takes the first free name such as path.2.
func setAside(copies, aside, path string) error {
	src, dst := disk.Under(copies, path), disk.Under(aside, path)
	for n := 2; disk.Exists(dst); n++ {
		if beginsWith(dst, src) {
			return nil
		}
		dst = fmt.Sprint(disk.Under(aside, path), ".", n)
	}
	return copyTo(src, dst)
}

// listItems finds the items that have a copy, and that the folder which holder names has too.
func (g *IgnoredGuard) listItems(holder func(copies string) string) (err error) {
	g.items = map[string][]string{}
	for _, copies := range []string{g.Start, g.Later} {
		if err == nil && disk.Exists(copies) {
			g.items[copies], err = ignoredItems(copies, holder(copies), g.Rules)
		}
	}
	return err
}

// files lists the ignored files under root, other than installed packages, caches and build output.
func (g *IgnoredGuard) files(ctx context.Context, root string) map[string]stamp {
	found := map[string]stamp{}
	for todo := []folderState{{}}; len(todo) > 0 && ctx.Err() == nil; todo = todo[1:] {
		in := todo[0]
		children, _ := readFolder(disk.Under(root, in.path)) // An unreadable folder has no copy either.
		g.Rules.recognise(root, &in, children)
		if g.Rules.arrive(&in); in.class > ignored || in.dependency {
			continue
		}
		for _, c := range children {
			switch path := in.path + c.name; {
			case c.kind == kindFolder:
				if sub := g.Rules.enter(&in, c.name); sub.class <= ignored && !sub.dependency {
					todo = append(todo, sub)
				}
			case c.kind == kindFile && g.Rules.fileClass(&in, path) == ignored && g.Rules.names().class(&in, c.name, false) == counted && !g.Remade(path):
				if st, err := lstat(disk.Under(root, path)); err == nil {
					found[path] = st
				}
			}
		}
	}
	return found
}

// isCopy reports whether a file has the size and the time that copying kept.
func isCopy(name string, original stamp) bool {
	st, err := lstat(name)
	return err == nil && st.kind() == original.kind() && st.size == original.size && st.mtime == original.mtime
}

// beginsWith reports whether the file name still starts with all that the file earlier holds.
func beginsWith(name, earlier string) bool {
	was, errWas := lstat(earlier)
	now, errNow := lstat(name)
	if errWas != nil || errNow != nil || now.kind() != kindFile || now.size < was.size {
		return false
	}
	if isCopy(earlier, now) {
		return true
	}
	start := startDigest(name, was.size)
	return start != nil && bytes.Equal(start, startDigest(earlier, was.size))
}

// startDigest is the digest of a file's first n bytes, or nil if they cannot be read.
func startDigest(name string, n int64) []byte {
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.CopyN(sum, file, n); err != nil {
		return nil
	}
	return sum.Sum(nil)
}

// copyFile copies a slash path from one folder to another, over whatever has its name there.
func copyFile(from, to, path string) error {
	return copyTo(disk.Under(from, path), disk.Under(to, path))
}

func copyTo(src, dst string) error {
	st, err := lstat(src)
	if err != nil {
		return err
	}
	// Only you can enter a new folder, since its original may have been private.
	if err := os.MkdirAll(filepath.Dir(dst), 0o700); err != nil {
		return err
	}
	return replace(dst, func(temp string) error { return new(copier).copy(src, temp, st) })
}
