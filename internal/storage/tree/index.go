package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func (r *repo) usesSHA256() bool {
	config, err := readText(filepath.Join(r.common, "config"))
	return err == nil && strings.Contains(config, "sha256") && regexp.MustCompile(`(?im)^\s*objectformat\s*=\s*sha256`).MatchString(config)
}

// indexEntry is a path that git tracks. A sparse index also lists whole
// folders, with a final slash.
type indexEntry struct {
	path      string
	submodule bool
	skipped   bool // has the skip-worktree flag
}

// index returns what is tracked under r.prefix, relative to it and sorted.
// Asking git would cost a process, and would touch a split index's shared file.
func (r *repo) index() ([]indexEntry, error) {
	hashSize := uint64(20)
	if r.usesSHA256() {
		hashSize = 32
	}
	file := filepath.Join(r.gitDir, "index")
	entries, link, err := readIndex(file, hashSize)
	if err == nil && link != "" {
		entries, err = joinSplitIndex(r.gitDir, entries, link, hashSize)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot tell which files git tracks: %w. If `git status` fails too, remove %s and run `git reset`", err, file)
	}
	kept := entries[:0]
	for _, e := range entries {
		var ok bool
		if e.path, ok = strings.CutPrefix(e.path, r.prefix); ok && e.path != "" {
			kept = append(kept, e)
		}
	}
	return kept, nil
}

func readIndex(file string, hashSize uint64) (entries []indexEntry, link string, err error) {
	data, err := readText(file)
	if err != nil || data == "" {
		return nil, "", err
	}
	entries, link, ok := parseIndex(data, hashSize)
	if !ok {
		return nil, "", &fs.PathError{Op: "read", Path: file, Err: errors.New("not a git index of version 2, 3 or 4")}
	}
	return entries, link, nil
}

// parseIndex returns the entries, and the extension that links a split index to its shared part.
func parseIndex(data string, hashSize uint64) (entries []indexEntry, link string, ok bool) {
	const (
		extended     = 0x40 // in the first byte of the flags
		skipWorktree = 0x40 // in the first byte of the extended flags
		gitlink      = 0o160000
	)
	d := decoder{rest: data}
	magic, version, count := d.take(4), d.uint32(), d.uint32()
	if magic != "DIRC" || version < 2 || version > 4 || uint64(count) > uint64(len(data))/40 {
		return nil, "", false
	}
	entries = make([]indexEntry, count)
	previous := ""
	for i := range entries {
		e, start := &entries[i], len(d.rest)
		d.take(24)
		e.submodule = d.uint32() == gitlink
		d.take(12 + hashSize)
		if flags, _ := d.byte(), d.byte(); flags&extended != 0 {
			e.skipped = d.byte()&skipWorktree != 0
			d.byte()
		}
		if version < 4 {
			e.path = d.cstring()
			d.take(uint64(-(start - len(d.rest)) & 7))
			continue
		}
		drop := offsetVarint(&d)
		if drop > uint64(len(previous)) {
			return nil, "", false
		}
		e.path = previous[:len(previous)-int(drop)] + d.cstring()
		previous = e.path
	}
	for uint64(len(d.rest)) > hashSize {
		if name, body := d.take(4), d.take(uint64(d.uint32())); name == "link" {
			link = body
		}
	}
	return entries, link, !d.bad
}

// offsetVarint reads git's own variable-length integer.
func offsetVarint(d *decoder) uint64 {
	b := d.byte()
	n := uint64(b & 0x7f)
	for b >= 0x80 {
		b = d.byte()
		n = (n+1)<<7 | uint64(b&0x7f)
	}
	return n
}

// joinSplitIndex lays a split index's own entries over its shared ones.
func joinSplitIndex(gitDir string, own []indexEntry, link string, hashSize uint64) ([]indexEntry, error) {
	d := decoder{rest: link}
	shared, _, err := readIndex(filepath.Join(gitDir, fmt.Sprintf("sharedindex.%x", d.take(hashSize))), hashSize)
	if err != nil {
		return nil, err
	}
	deleted, replaced := readBitmap(&d, len(shared)), readBitmap(&d, len(shared))
	for _, i := range replaced[:min(len(replaced), len(own))] {
		own[0].path = shared[i].path
		shared[i], own = own[0], own[1:]
	}
	for _, i := range deleted {
		shared[i].path = ""
	}
	entries := slices.Concat(shared, own)
	slices.SortFunc(entries, func(a, b indexEntry) int { return strings.Compare(a.path, b.path) })
	return entries, nil
}

// readBitmap returns the set positions below limit of an EWAH bitmap, in which
// each marker word gives a run of equal words and a count of literal ones.
func readBitmap(d *decoder, limit int) (set []int) {
	d.uint32()
	words := decoder{rest: d.take(uint64(d.uint32()) * 8)}
	d.uint32()
	at := 0
	add := func(word uint64) {
		for end := min(at+64, limit); at < end; at, word = at+1, word>>1 {
			if word&1 != 0 {
				set = append(set, at)
			}
		}
	}
	for words.more() {
		marker := words.uint64()
		for run := uint32(marker >> 1); run > 0 && at < limit; run-- {
			add(-(marker & 1))
		}
		for literals := marker >> 33; literals > 0 && words.more(); literals-- {
			add(words.uint64())
		}
	}
	return set
}

// EmptySubmodules lists the project's submodules that have not been checked out.
func EmptySubmodules(project string) (paths []string, err error) {
	r := findRepo(project)
	if r == nil {
		return nil, nil
	}
	index, err := r.index()
	for _, e := range index {
		if !e.submodule {
			continue
		}
		if files, err := os.ReadDir(onDisk(project, e.path)); gone(err) || err == nil && len(files) == 0 {
			paths = append(paths, e.path)
		}
	}
	return paths, err
}
