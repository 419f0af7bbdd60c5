package tree

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// conversion is how a working file can be turned back into its blob. It is
// worked out here, never by a filter, which could answer anything.
type conversion struct {
	lfs, ident, eol bool
	binary          bool // git would not guess that it is text
}

// expandedIdent is narrower than git's own rule, which lets any text hide between the dollars.
var expandedIdent = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$Id: [0-9a-f]{40,64} \$`) })

// converted picks the changes from c that are only git's own doing, and returns
// their entries as they should stand in the base.
func (s *Store) converted(ctx context.Context, c *checkout, changes []Change) ([]Entry, error) {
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
	attributes, err := c.attributes(ctx, paths)
	if err != nil {
		return nil, err
	}
	var fitted []Entry
	modeless := c.modeless()
	for i, change := range changes {
		e := *change.Old
		if found[i] != nil && found[i].allowed(attributes[c.inRepo(e.Path)], c.config) {
			e.Size, e.Sum = change.New.Size, change.New.Sum
		}
		if modeless && change.New.Mode != Link && (e.Mode != Link || c.config["core.symlinks"] == "false") {
			e.Mode = change.New.Mode
		}
		if e != *change.Old {
			fitted = append(fitted, e)
		}
	}
	return fitted, nil
}

// modeless reports whether the file system has no executable bit to speak of.
// core.fileMode is not asked, since setting it would hide a real chmod.
func (c *checkout) modeless() bool {
	st, err := lstat(filepath.Join(c.gitDir, "HEAD"))
	return runtime.GOOS == "windows" || err == nil && st.entryMode() == Exec && c.config["core.filemode"] == "false"
}

// findConversion returns nil when no conversion gives old from now.
func (s *Store) findConversion(ctx context.Context, old, now Entry) (*conversion, error) {
	switch {
	case old.Mode == Link || now.Mode == Link:
		return nil, nil
	case old.Sum == SumOf(fmt.Appendf(nil, "version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", now.Sum, now.Size)):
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
	if SumOf(content) == old.Sum {
		return &conversion{ident: true}, nil
	}
	return byLineEnds(ctx, bytes.NewReader(content), old.Sum, conversion{ident: true})
}

// byLineEnds adds to c if turning each CRLF of r into LF gives want.
func byLineEnds(ctx context.Context, r io.Reader, want Sum, c conversion) (*conversion, error) {
	hash := sha256.New()
	w := &lfWriter{to: hash}
	if _, err := stream(ctx, w, r); err != nil {
		return nil, err
	}
	if w.heldCR {
		hash.Write([]byte{'\r'})
	}
	if Sum(hash.Sum(nil)) != want {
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
func (c *conversion) allowed(attributes map[string]string, config settings) bool {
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
	return attributes["eol"] == "crlf" || attributes["eol"] == "lf" || config.on("core.autocrlf") && !c.binary
}

// attributes asks git about paths, by the .gitattributes files of the commit,
// through an index of our own.
func (c *checkout) attributes(ctx context.Context, paths []string) (map[string]map[string]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	index, err := newPrivateIndex(ctx, c.top, c.commit)
	if err != nil {
		return nil, err
	}
	defer index.remove()
	out, err := index.git(ctx, strings.Join(paths, "\x00"), "check-attr", "--cached", "-z", "--stdin", "text", "eol", "ident", "filter")
	attributes := map[string]map[string]string{}
	for d := (decoder{rest: out}); d.more(); {
		path, name, value := d.cstring(), d.cstring(), d.cstring()
		if attributes[path] == nil {
			attributes[path] = map[string]string{}
		}
		attributes[path][name] = value
	}
	return attributes, err
}
