package git

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strconv"
	"strings"
)

// A Mode is the kind of a path in a commit, as git writes it.
type Mode string

// Old repositories may also hold other modes, which git takes for File.
const (
	File      Mode = "100644"
	Exec      Mode = "100755"
	Link      Mode = "120000"
	Submodule Mode = "160000"
)

// An Object is a file, a link or a submodule in a commit.
type Object struct {
	Path, ID string
	Mode     Mode
}

// List lists what a commit holds at or under a path from the top, or everything for "".
func (r *Repo) List(ctx context.Context, commit, under string) ([]Object, error) {
	args := []string{"ls-tree", "-r", "-z", commit}
	if under != "" {
		args = append(args, "--", ":(literal)"+under)
	}
	out, err := run(ctx, r.Top, args...)
	var objects []Object
	for line := range strings.SplitSeq(out, "\x00") {
		if head, path, ok := strings.Cut(line, "\t"); ok {
			mode, _, _ := strings.Cut(head, " ")
			objects = append(objects, Object{Path: path, ID: head[strings.LastIndexByte(head, ' ')+1:], Mode: Mode(mode)})
		}
	}
	return objects, err
}

// BlobHasher returns a function that starts the hash by which git names a blob of
// some size, in the repository that commit is from. Write the content to that hash.
func BlobHasher(commit string) func(size int64) hash.Hash {
	newHash := sha1.New
	if len(commit) == hex.EncodedLen(sha256.Size) {
		newHash = sha256.New
	}
	return func(size int64) hash.Hash {
		h := newHash()
		fmt.Fprintf(h, "blob %d\x00", size)
		return h
	}
}

// ReadBlobs calls use with the raw content of each object in turn, from one git
// process. It stops at the first error. If it fails, the last content may have
// been cut short.
func (r *Repo) ReadBlobs(ctx context.Context, objects []Object, use func(Object, io.Reader) error) error {
	if len(objects) == 0 {
		return nil
	}
	var ids, stderr bytes.Buffer
	for _, o := range objects {
		ids.WriteString(o.ID + "\n")
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	cmd := command(running, r.Top, "cat-file", "--batch")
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
		var useErr error
		err := readBlob(out, o.ID, func(content io.Reader) error {
			useErr = use(o, content)
			return useErr
		})
		if err == nil {
			continue
		}
		stop()
		_ = cmd.Wait() // it was just stopped
		if useErr != nil || ctx.Err() != nil {
			return errors.Join(ctx.Err(), err)
		}
		return fmt.Errorf("git cannot give the content of %q: %s. If this is a partial clone, fetch that commit's files, or clone without --filter",
			o.Path, strings.TrimSpace(err.Error()+" "+stderr.String()))
	}
	return cmd.Wait()
}

// readBlob reads one reply of `git cat-file --batch`: a header, the content and a newline.
func readBlob(out *bufio.Reader, id string, use func(io.Reader) error) error {
	header, err := out.ReadString('\n')
	if err != nil {
		return err
	}
	digits, isBlob := strings.CutPrefix(header, id+" blob ")
	size, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 62)
	if !isBlob || err != nil {
		return errors.New(strings.TrimSpace(header))
	}
	content := &io.LimitedReader{R: out, N: int64(size)}
	if err := use(content); err != nil {
		return err
	}
	_, err = out.Discard(int(content.N) + 1) // fails too if the content was cut short
	return err
}
