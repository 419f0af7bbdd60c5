package tree

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sync"

	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/git"
	"loopproof/internal/sys/disk"
)

// conversion is how a working file can be turned back into its blob. It is
// worked out here, never by a filter, which could answer anything.
type conversion struct {
	lfs, ident, eol bool
	binary          bool // git would not guess that it is text
}

// lfsVersion is the first line of what git stores for a file of Git LFS's.
const lfsVersion = "version https://git-lfs.github.com/spec/v1\n"

// expandedIdent is narrower than git's own rule, which lets any text hide between the dollars.
var expandedIdent = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$Id: [0-9a-f]{40,64} \$`) })

// converted picks the changes from c that are only git's own doing, and returns
// their entries as they should stand in the base.
func (s *Store) converted(ctx context.Context, c *repoAtCommit, changes []Change) ([]Entry, error) {
	changes = slices.DeleteFunc(changes, func(c Change) bool { return c.Old == nil || c.New == nil })
	found := make([]*conversion, len(changes))
	if err := parallel(ctx, len(changes), func(i int) (err error) {
		found[i], err = s.findConversion(ctx, *changes[i].Old, *changes[i].New)
		return err
	}); err != nil {
		return nil, err
	}
	var paths []string
	for i, change := range changes {
		if found[i] != nil {
			paths = append(paths, c.inRepo(change.Path))
		}
	}
	attributes, err := c.Attributes(ctx, c.commit, paths, "text", "eol", "ident", "filter")
	if err != nil {
		return nil, err
	}
	var fitted []Entry
	noExecBit := c.LacksExecBit(c.config)
	for i, change := range changes {
		e := *change.Old
		if found[i] != nil && found[i].allowed(attributes[c.inRepo(e.Path)], c.config) {
			e.Size, e.Sum = change.New.Size, change.New.Sum
		}
		if noExecBit && change.New.Mode != Link && (e.Mode != Link || c.config["core.symlinks"] == "false") {
			e.Mode = change.New.Mode
		}
		if e != *change.Old {
			fitted = append(fitted, e)
		}
	}
	return fitted, nil
}

// findConversion returns nil when no conversion gives old from now.
func (s *Store) findConversion(ctx context.Context, old, now Entry) (*conversion, error) {
	switch {
	case old.Mode == Link || now.Mode == Link:
		return nil, nil
	case old.Sum == blob.SumOf(fmt.Appendf(nil, lfsVersion+"oid sha256:%s\nsize %d\n", now.Sum, now.Size)):
		return &conversion{lfs: true}, nil
	case now.Size <= old.Size:
		return nil, nil
	}
	r, err := s.Reader(now.Sum)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	if now.Size > maxPatched {
		return byLineEnds(ctx, r, old.Sum, conversion{})
	}
	content, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	if found, err := byLineEnds(ctx, bytes.NewReader(content), old.Sum, conversion{}); found != nil || err != nil {
		return found, err
	}
	content = expandedIdent().ReplaceAllLiteral(content, []byte("$Id$"))
	if blob.SumOf(content) == old.Sum {
		return &conversion{ident: true}, nil
	}
	return byLineEnds(ctx, bytes.NewReader(content), old.Sum, conversion{ident: true})
}

// byLineEnds adds to c if turning each CRLF of r into LF gives want.
func byLineEnds(ctx context.Context, r io.Reader, want blob.Sum, c conversion) (*conversion, error) {
	hash := sha256.New()
	w := &lfWriter{to: hash}
	if _, err := disk.Copy(ctx, w, r); err != nil {
		return nil, err
	}
	if w.heldCR {
		hash.Write([]byte{'\r'})
	}
	if blob.Sum(hash.Sum(nil)) != want {
		return nil, nil
	}
	c.eol, c.binary = true, w.binary || w.heldCR
	return &c, nil
}

// lfWriter turns CRLF into LF. It holds back a final CR until it sees what follows.
type lfWriter struct {
	to             io.Writer
	heldCR, binary bool
}

func (w *lfWriter) Write(p []byte) (int, error) {
	text := p
	if w.heldCR {
		text = slices.Concat([]byte{'\r'}, p)
	}
	text, w.heldCR = bytes.CutSuffix(text, []byte{'\r'})
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	w.binary = w.binary || bytes.ContainsAny(text, "\x00\r")
	_, err := w.to.Write(text)
	return len(p), err
}

// allowed reports whether git applies the conversion to a file with these attributes.
func (c *conversion) allowed(attributes map[string]string, config git.Settings) bool {
	if c.lfs {
		return attributes["filter"] == "lfs"
	}
	if c.ident && attributes["ident"] != "set" {
		return false
	}
	switch text := attributes["text"]; {
	case !c.eol || text == "set":
		return true
	case text == "unset":
		return false
	case text == "auto":
		return !c.binary
	}
	return attributes["eol"] == "crlf" || attributes["eol"] == "lf" || config.On("core.autocrlf") && !c.binary
}
