package tree

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path"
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

// imported is a checkout's share of a commit, stored.
type imported struct {
	id         ID
	ignores    map[string]Sum // each .gitignore, by its folder
	submodules []object
}

// importCommit stores a checkout's share of its commit. leftOut may be nil.
func (b *batch) importCommit(ctx context.Context, c *checkout, leftOut func(string) bool) (*Tree, error) {
	objects, err := listCommit(ctx, c.top, c.commit, c.prefix)
	if err != nil {
		return nil, err
	}
	c.imported = imported{ignores: map[string]Sum{}}
	var blobs []object
	for _, o := range objects {
		name, ok := strings.CutPrefix(o.path, c.prefix)
		if !ok || checkPath(name) != nil || leftOut != nil && leftOut(o.path) {
			continue
		}
		if o.path = c.dir + name; o.submodule {
			c.submodules = append(c.submodules, o)
		} else {
			blobs = append(blobs, o)
		}
	}
	entries, err := b.importBlobs(ctx, c.folder(), blobs)
	if err != nil {
		return nil, err
	}
	t := new(Tree).With(entries, nil)
	for _, e := range t.entries {
		if dir, name := path.Split(e.Path); name == ".gitignore" && e.Mode != Link {
			c.ignores[dir] = e.Sum
		}
	}
	if err := b.putTree(t); err != nil {
		return nil, err
	}
	if c.id = t.ID(); leftOut == nil {
		b.rememberCommit(c)
	}
	return t, nil
}

func (b *batch) rememberCommit(c *checkout) {
	record := binary.AppendUvarint(append(appendString(nil, c.commit), c.id[:]...), uint64(len(c.ignores)))
	for dir, sum := range c.ignores {
		record = append(appendString(record, dir), sum[:]...)
	}
	for _, o := range c.submodules {
		record = appendString(appendString(record, o.path), o.id)
	}
	b.writeCache(commitCache, c.folder(), c.prefix+"\x00"+c.dir, record)
}

// recallCommit fills in c if its commit was the last imported there. The blobs
// may have been collected since.
func (b *batch) recallCommit(c *checkout) bool {
	d := decoder{rest: b.readCache(commitCache, c.folder(), c.prefix+"\x00"+c.dir)}
	if d.string() != c.commit {
		return false
	}
	c.imported = imported{id: ID(d.sum()), ignores: map[string]Sum{}}
	for n := d.uvarint(); n > 0 && d.more(); n-- {
		dir := d.string()
		c.ignores[dir] = d.sum()
	}
	for d.more() {
		c.submodules = append(c.submodules, object{path: d.string(), id: d.string(), submodule: true})
	}
	return !d.bad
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
		if errors.Is(err, ErrUnwritable) || ctx.Err() != nil {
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
	digits, blob := strings.CutPrefix(header, id+" blob ")
	size, err := strconv.ParseInt(strings.TrimSpace(digits), 10, 64)
	if !blob || err != nil || size < 0 {
		return e, errors.New(strings.TrimSpace(header))
	}
	if e.Sum, e.Size, err = b.digest(ctx, io.LimitReader(out, size)); err == nil {
		_, err = out.Discard(1) // fails too if the content was cut short
	}
	return e, err
}
