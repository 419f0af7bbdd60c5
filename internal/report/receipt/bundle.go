package receipt

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"loopproof/internal/core/proof"
	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/journal"
)

// A Bundle is one whose signature and every file have been verified.
type Bundle struct {
	Predicate
	// Run is folded from the bundle's events.
	Run *journal.Run
	// Signers holds the key of each signed verdict.
	Signers []ed25519.PublicKey
	// Tree is the folder that was compared with the candidate, if any was.
	Tree        string
	TreeMatches *bool

	name string
	held map[string][]byte
}

// ReadBundle verifies the bundle called name against a public key, and needs no
// state. Unless dir is empty, it also leaves the bundle's files in that new
// folder, but only if all is well.
func ReadBundle(ctx context.Context, name string, from io.Reader, key ed25519.PublicKey, dir string) (_ *Bundle, err error) {
	r := &bundleReader{Bundle: Bundle{name: name, held: map[string][]byte{}}, parser: newParser(from)}
	if dir != "" {
		if r.folder, err = newFolder(dir); err != nil {
			return nil, err
		}
		defer func() { err = r.folder.finish(err) }()
	}
	r.read(ctx, key)
	if err := cmp.Or(ctx.Err(), r.writeErr); err != nil {
		return nil, err
	}
	if r.err != nil {
		return nil, r.failed("bundle_invalid", "Do not rely on it. Check that the key is the sender's, or have them export it again.", r.err.Error())
	}
	return &r.Bundle, nil
}

func (b *Bundle) failed(cause, remedy string, problems ...string) error {
	return (&Failure{Subject: "the bundle " + b.name, Problems: problems, Remedy: remedy}).as(cause)
}

type bundleReader struct {
	Bundle
	*parser
	folder *folder
	// writeErr is a failure to extract, which says nothing against the bundle.
	writeErr error
}

func (r *bundleReader) read(ctx context.Context, key ed25519.PublicKey) {
	var e envelope
	hasFiles := false
	r.each('{', '}', func() {
		switch name := r.text(); {
		case hasFiles:
			r.fail("something follows its files")
		case name != filesMember:
			e.member(r.parser, name)
		default:
			statement, err := e.open(key)
			r.Predicate, r.err, hasFiles = statement.Predicate, err, true
			r.readFiles(ctx)
		}
	})
	if r.end(); !hasFiles {
		r.fail("its events, change and evidence are missing")
	}
	if r.err == nil {
		r.err = r.fold()
	}
}

func (r *bundleReader) readFiles(ctx context.Context) {
	awaited := make(map[string]proof.File, len(r.Files))
	for _, file := range r.Files {
		if awaited[file.Name] = file; portable(file.Name) != file.Name {
			r.fail("it lists the file %.200q, which is not a plain name inside a folder", file.Name)
		}
	}
	r.each('{', '}', func() {
		name := r.text()
		file, listed := awaited[name]
		if !listed {
			r.fail("it holds the file %.200q, which its statement does not list", name)
		}
		delete(awaited, name)
		if r.err = cmp.Or(r.err, ctx.Err()); r.err == nil {
			r.readFile(file)
		}
	})
	for _, file := range r.Files {
		if _, missing := awaited[file.Name]; missing {
			r.fail("the file %s is missing", file.Name)
		}
	}
}

// readFile never takes in much more than the size that was signed.
func (r *bundleReader) readFile(file proof.File) {
	var content bytes.Buffer
	var size counter
	sum := sha256.New()
	sinks := []io.Writer{sum, &size}
	if file.Name == eventsFile || file.Name == treeFile || file.Name == rulesFile {
		if sinks = append(sinks, &content); file.Size > maxHeld {
			r.fail("the file %s is larger than any bundle's", file.Name)
		}
	}
	if r.folder != nil {
		out, err := r.folder.create(file.Name)
		if r.wrote(err); err != nil {
			return
		}
		defer func() { r.wrote(unwritable(out.Close())) }()
		sinks = append(sinks, out)
	}
	sink := io.MultiWriter(sinks...)
	r.each('[', ']', func() {
		n, err := sink.Write(r.bytes("the file "+file.Name, smallToken))
		if r.wrote(unwritable(err)); n == 0 || int64(size)-smallToken > file.Size {
			r.fail("the file %s has been changed", file.Name)
		}
	})
	r.held[file.Name] = content.Bytes()
	if blob.Sum(sum.Sum(nil)).String() == file.SHA256 {
		return
	}
	if file.Name == eventsFile {
		r.fail("%s", r.alteredEvent())
	}
	r.fail("the file %s has been changed", file.Name)
}

func (r *bundleReader) wrote(err error) {
	r.writeErr, r.err = cmp.Or(r.writeErr, err), cmp.Or(r.err, err)
}

func (r *bundleReader) alteredEvent() string {
	var found []journal.EventMark
	for line := range bytes.Lines(r.held[eventsFile]) {
		if found = append(found, journal.EventMark{SHA256: blob.SumOf(bytes.TrimSuffix(line, []byte("\n"))).String()}); len(found) > len(r.Events) {
			break
		}
	}
	return cmp.Or(firstDifference(r.Events, found), fmt.Sprintf("what follows event %d, the last, has been changed", len(r.Events)))
}

// fold reads the events, and fails unless the summary agrees with them.
func (r *bundleReader) fold() error {
	var events []eventlog.Event
	var originals []journal.Original
	for line := range bytes.Lines(r.held[eventsFile]) {
		var e exportedEvent
		if err := json.Unmarshal(line, &e); err != nil {
			return fmt.Errorf("event %d is malformed: %w", len(events)+1, err)
		}
		events, originals = append(events, e.Event), append(originals, e.Original)
	}
	if r.Run = journal.FoldRun(events); r.Run.Damage != nil {
		return r.Run.Damage
	}
	if r.Run.Plan.RunID != r.RunID || r.Run.Converged(r.Candidate) != r.Converged {
		return errors.New("its events do not bear out its summary")
	}
	for i, original := range originals {
		if original.Sum != "" {
			r.Run.Entries[i].Sum, r.Run.Entries[i].Original = original.Sum, &original
		}
	}
	var err error
	r.Signers, err = r.Run.VerifySeals()
	return err
}
