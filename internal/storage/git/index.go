package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"loopproof/internal/sys/codec"
	"loopproof/internal/sys/disk"
)

func (r *Repo) usesSHA256() bool {
	config, err := disk.ReadText(filepath.Join(r.Common, "config"))
	return err == nil && strings.Contains(config, "sha256") && regexp.MustCompile(`(?im)^\s*objectformat\s*=\s*sha256`).MatchString(config)
}

// An IndexEntry is a path that git tracks. A sparse index also lists whole
// folders, with a final slash.
type IndexEntry struct {
	Path      string
	Submodule bool
	Skipped   bool // has the skip-worktree flag
	Assumed   bool // has the assume-unchanged flag
}

// Index returns what is tracked under r.Prefix, relative to it and sorted.
// Asking git would cost a process, and would touch a split index's shared file.
func (r *Repo) Index() ([]IndexEntry, error) {
	hashSize := uint64(20)
	if r.usesSHA256() {
		hashSize = 32
	}
	file := r.IndexFile()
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
		if e.Path, ok = strings.CutPrefix(e.Path, r.Prefix); ok && e.Path != "" {
			kept = append(kept, e)
		}
	}
	return kept, nil
}

func readIndex(file string, hashSize uint64) (entries []IndexEntry, link string, err error) {
	data, err := disk.ReadText(file)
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
func parseIndex(data string, hashSize uint64) (entries []IndexEntry, link string, ok bool) {
	const (
		assumeValid  = 0x80 // in the first byte of the flags
		extended     = 0x40 // likewise
		skipWorktree = 0x40 // in the first byte of the extended flags
		gitlink      = 0o160000
	)
	d := codec.Decoder{Rest: data}
	magic, version, count := d.Take(4), d.Uint32(), d.Uint32()
	if magic != "DIRC" || version < 2 || version > 4 || uint64(count) > uint64(len(data))/40 {
		return nil, "", false
	}
	entries = make([]IndexEntry, count)
	previous := ""
	for i := range entries {
		e, start := &entries[i], len(d.Rest)
		d.Take(24)
		e.Submodule = d.Uint32() == gitlink
		d.Take(12 + hashSize)
		flags, _ := d.Byte(), d.Byte()
		if e.Assumed = flags&assumeValid != 0; flags&extended != 0 {
			e.Skipped = d.Byte()&skipWorktree != 0
			d.Byte()
		}
		if version < 4 {
			e.Path = d.CString()
			d.Take(uint64(-(start - len(d.Rest)) & 7))
			continue
		}
		drop := offsetVarint(&d)
		if drop > uint64(len(previous)) {
			return nil, "", false
		}
		e.Path = previous[:len(previous)-int(drop)] + d.CString()
		previous = e.Path
	}
	for uint64(len(d.Rest)) > hashSize {
		if name, body := d.Take(4), d.Take(uint64(d.Uint32())); name == "link" {
			link = body
		}
	}
	return entries, link, !d.Bad
}

// offsetVarint reads git's own variable-length integer.
func offsetVarint(d *codec.Decoder) uint64 {
	b := d.Byte()
	n := uint64(b & 0x7f)
	for b >= 0x80 {
		b = d.Byte()
		n = (n+1)<<7 | uint64(b&0x7f)
	}
	return n
}

// joinSplitIndex lays a split index's own entries over its shared ones.
func joinSplitIndex(gitDir string, own []IndexEntry, link string, hashSize uint64) ([]IndexEntry, error) {
	d := codec.Decoder{Rest: link}
	shared, _, err := readIndex(filepath.Join(gitDir, fmt.Sprintf("sharedindex.%x", d.Take(hashSize))), hashSize)
	if err != nil {
		return nil, err
	}
	deleted, replaced := readBitmap(&d, len(shared)), readBitmap(&d, len(shared))
	for _, i := range replaced[:min(len(replaced), len(own))] {
		own[0].Path = shared[i].Path
		shared[i], own = own[0], own[1:]
	}
	for _, i := range deleted {
		shared[i].Path = ""
	}
	entries := slices.Concat(shared, own)
	slices.SortFunc(entries, func(a, b IndexEntry) int { return strings.Compare(a.Path, b.Path) })
	return entries, nil
}

// readBitmap returns the set positions below limit of an EWAH bitmap, in which
// each marker word gives a run of equal words and a count of literal ones.
func readBitmap(d *codec.Decoder, limit int) (set []int) {
	d.Uint32()
	words := codec.Decoder{Rest: d.Take(uint64(d.Uint32()) * 8)}
	d.Uint32()
	at := 0
	add := func(word uint64) {
		for end := min(at+64, limit); at < end; at, word = at+1, word>>1 {
			if word&1 != 0 {
				set = append(set, at)
			}
		}
	}
	for words.More() {
		marker := words.Uint64()
		for run := uint32(marker >> 1); run > 0 && at < limit; run-- {
			add(-(marker & 1))
		}
		for literals := marker >> 33; literals > 0 && words.More(); literals-- {
			add(words.Uint64())
		}
	}
	return set
}

// EmptySubmodules lists the project's submodules that have not been checked out.
func EmptySubmodules(project string) (paths []string, err error) {
	r := Find(project)
	if r == nil {
		return nil, nil
	}
	index, err := r.Index()
	for _, e := range index {
		if !e.Submodule {
			continue
		}
		if files, err := os.ReadDir(disk.Under(project, e.Path)); disk.Gone(err) || err == nil && len(files) == 0 {
			paths = append(paths, e.Path)
		}
	}
	return paths, err
}
