package tree

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Both caches are about the commit last read in a folder. One names its tree, so
// that reading it again asks git nothing. The other maps git's ids to sums, so
// that reading another imports only what differs.
const (
	commitCache = "commit"
	objectCache = "objects"
)

// object is a file or a submodule in a commit.
type object struct {
	path, id  string
	mode      Mode
	submodule bool
}

// listCommit lists what lies at or under a path from the top, or everything for "".
func listCommit(ctx context.Context, top, commit, under string) ([]object, error) {
	args := []string{"ls-tree", "-r", "-z", commit}
	if under != "" {
		args = append(args, "--", ":(literal)"+under)
	}
	out, err := git(ctx, top, args...)
	var objects []object
	for line := range strings.SplitSeq(out, "\x00") {
		head, path, ok := strings.Cut(line, "\t")
		if !ok {
			continue
		}
		o := object{path: path, id: head[strings.LastIndexByte(head, ' ')+1:]}
		switch mode, _, _ := strings.Cut(head, " "); mode {
		case gitModes[Exec]:
			o.mode = Exec
		case gitModes[Link]:
			o.mode = Link
		case "160000":
			o.submodule = true
		}
		objects = append(objects, o)
	}
	return objects, err
}

// importCommit stores a checkout's share of its commit, and lists the submodules
// there. leftOut may be nil.
func (b *batch) importCommit(ctx context.Context, c *checkout, leftOut func(string) bool) (t *Tree, submodules []object, err error) {
	folder, key := onDisk(c.top, c.prefix), c.dir
	if leftOut == nil {
		if t, submodules = b.recallCommit(b.readCache(commitCache, folder, key), c.commit); t != nil {
			return t, submodules, nil
		}
	}
	objects, err := listCommit(ctx, c.top, c.commit, c.prefix)
	if err != nil {
		return nil, nil, err
	}
	var blobs []object
	for _, o := range objects {
		name, ok := strings.CutPrefix(o.path, c.prefix)
		if !ok || checkPath(name) != nil || leftOut != nil && leftOut(o.path) {
			continue
		}
		if o.path = c.dir + name; o.submodule {
			submodules = append(submodules, o)
		} else {
			blobs = append(blobs, o)
		}
	}
	entries, err := b.importBlobs(ctx, folder, blobs)
	if err != nil {
		return nil, nil, err
	}
	t = new(Tree).With(entries, nil)
	if err := b.putTree(t); err != nil || leftOut != nil {
		return t, submodules, err
	}
	id := t.ID()
	record := append(appendString(nil, c.commit), id[:]...)
	for _, o := range submodules {
		record = appendString(appendString(record, o.path), o.id)
	}
	b.writeCache(commitCache, folder, key, record)
	return t, submodules, nil
}

// recallCommit returns nil unless the record is of that commit, and all of its tree is still stored.
func (b *batch) recallCommit(record, commit string) (t *Tree, submodules []object) {
	d := decoder{rest: record}
	if d.string() != commit {
		return nil, nil
	}
	t, err := b.Load(ID(d.sum()))
	if err != nil || slices.ContainsFunc(t.entries, func(e Entry) bool { return !b.holds(e.Sum, e.Size) }) {
		return nil, nil
	}
	b.saved = append(b.saved, saved{sum: Sum(t.ID()), tree: true})
	for d.more() {
		submodules = append(submodules, object{path: d.string(), id: d.string(), submodule: true})
	}
	return t, submodules
}

// importBlobs stores the raw contents of objects from the repository that holds dir.
func (b *batch) importBlobs(ctx context.Context, dir string, objects []object) ([]Entry, error) {
	known := make(map[string]Entry, len(objects))
	for d := (decoder{rest: b.readCache(objectCache, dir, "")}); d.more(); {
		id := d.string()
		known[id] = Entry{Size: int64(d.uvarint()), Sum: d.sum()}
	}
	var wanted []object
	asked := map[string]bool{}
	for _, o := range objects {
		if e, ok := known[o.id]; !asked[o.id] && (!ok || !b.holds(e.Sum, e.Size)) {
			wanted, asked[o.id] = append(wanted, o), true
		}
	}
	if len(wanted) > 0 {
		if err := b.catFiles(ctx, dir, wanted, known); err != nil {
			return nil, err
		}
		var record []byte
		for _, o := range objects {
			e := known[o.id]
			record = append(binary.AppendUvarint(appendString(record, o.id), uint64(e.Size)), e.Sum[:]...)
		}
		b.writeCache(objectCache, dir, "", record)
	}
	entries := make([]Entry, len(objects))
	for i, o := range objects {
		e := known[o.id]
		entries[i] = Entry{o.path, o.mode, e.Size, e.Sum}
	}
	return entries, nil
}

func (b *batch) catFiles(ctx context.Context, dir string, objects []object, into map[string]Entry) error {
	var ids, stderr bytes.Buffer
	for _, o := range objects {
		ids.WriteString(o.id + "\n")
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	cmd := gitCommand(running, dir, "cat-file", "--batch")
	cmd.Stdin, cmd.Stderr = &ids, &stderr
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	out := bufio.NewReaderSize(pipe, 64<<10)
	for _, o := range objects {
		if into[o.id], err = b.catFile(ctx, out, o.id); err == nil {
			continue
		}
		stop()
		_ = cmd.Wait() // it was just stopped
		if _, ours := errors.AsType[*storeError](err); ours || ctx.Err() != nil {
			return errors.Join(ctx.Err(), err)
		}
		return fmt.Errorf("git cannot give the content of %q: %s. If this is a partial clone, fetch that commit's files, or clone without --filter",
			o.path, strings.TrimSpace(err.Error()+" "+stderr.String()))
	}
	return cmd.Wait()
}

func (b *batch) catFile(ctx context.Context, out *bufio.Reader, id string) (e Entry, err error) {
	header, err := out.ReadString('\n')
	if err != nil {
		return e, err
	}
	header = strings.TrimSpace(header)
	size, err := strconv.ParseInt(strings.TrimPrefix(header, id+" blob "), 10, 64)
	if err != nil {
		return e, errors.New(header)
	}
	if e.Sum, e.Size, err = b.digest(ctx, io.LimitReader(out, size)); err == nil {
		_, err = out.Discard(1) // fails too if the content was cut short
	}
	return e, err
}
