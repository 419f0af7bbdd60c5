package tree

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strconv"
	"strings"
	"sync"
)

// objectCache maps git's ids to sums, for the commit last read in a folder, so
// that reading another imports only what differs.
const objectCache = "objects"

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

// An objectIndex holds the size and the sum of each blob, by git's id for it.
// A scan can fill it, so that git is not asked for what the working copy has.
type objectIndex struct {
	newHash func() hash.Hash
	mu      sync.Mutex
	known   map[string]Entry
}

func newObjectIndex(commit string) *objectIndex {
	x := &objectIndex{newHash: sha1.New, known: map[string]Entry{}}
	if len(commit) == hex.EncodedLen(sha256.Size) {
		x.newHash = sha256.New
	}
	return x
}

// digest is batch.digest that also learns the id of a file of that size. A nil
// index learns nothing.
func (x *objectIndex) digest(ctx context.Context, b *batch, file io.Reader, size int64) (Sum, int64, error) {
	if x == nil {
		return b.digest(ctx, file)
	}
	id := x.newHash()
	fmt.Fprintf(id, "blob %d\x00", size)
	sum, read, err := b.digest(ctx, io.TeeReader(file, id))
	if key := hex.EncodeToString(id.Sum(nil)); err == nil && read == size {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.known[key] = Entry{Size: size, Sum: sum}
	}
	return sum, read, err
}

// importBlobs stores the raw contents of objects from the repository that holds dir.
func (b *batch) importBlobs(ctx context.Context, dir string, objects []object, x *objectIndex) ([]Entry, error) {
	for d := (decoder{rest: b.readCache(objectCache, dir, "")}); d.more(); {
		id := d.string()
		x.known[id] = Entry{Size: int64(d.uvarint()), Sum: d.sum()}
	}
	entries := make([]Entry, len(objects))
	if err := parallel(ctx, len(objects), func(i int) error {
		if e, ok := x.known[objects[i].id]; ok && b.holds(e.Sum, e.Size) {
			entries[i] = e
		}
		return nil
	}); err != nil {
		return nil, err
	}
	var wanted []object
	for i, o := range objects {
		if entries[i].Sum.IsZero() {
			wanted = append(wanted, o)
		}
	}
	if err := b.catFiles(ctx, dir, wanted, x.known); err != nil {
		return nil, err
	}
	record := make([]byte, 0, len(objects)*80)
	for i, o := range objects {
		e := &entries[i]
		if e.Sum.IsZero() {
			*e = x.known[o.id]
		}
		e.Path, e.Mode = o.path, o.mode
		record = append(binary.AppendUvarint(appendString(record, o.id), uint64(e.Size)), e.Sum[:]...)
	}
	b.writeCache(objectCache, dir, "", record)
	return entries, nil
}

func (b *batch) catFiles(ctx context.Context, dir string, objects []object, into map[string]Entry) error {
	if len(objects) == 0 {
		return nil
	}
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
