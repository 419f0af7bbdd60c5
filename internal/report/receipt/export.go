package receipt

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/redact"
)

// An Export is a bundle that is ready to be written.
type Export struct {
	Statement
	// Withheld counts the private files that were left out.
	Withheld int
	// Unsent are the candidate's files that git would not send. The bundle has only their digests.
	Unsent []string

	home *home.Home
	// content writes each listed file.
	content map[string]func(io.Writer) error
	names   namespace
}

// Export gathers the events, the change from the base to a candidate, and the
// evidence. What is private stays out unless asked for.
func (r *Receipt) Export(ctx context.Context, h *home.Home, candidate proof.TreeID, private bool) (*Export, error) {
	plan := r.Run.Plan
	decisions, err := journal.Scope{Events: h.Events, Name: plan.Scope}.Decisions(ctx)
	if err != nil {
		return nil, Damaged(err)
	}
	summary := Summary{
		RunID: plan.RunID, Scope: plan.Scope, Task: redact.Text(plan.Task), ExportedAt: time.Now().UTC(), Base: plan.Base, Candidate: candidate,
		Verdict: r.Run.VerdictOn(candidate).Status, Converged: r.Run.Converged(candidate), Private: private,
		Sandbox: plan.Policy.Sandboxed(), Score: r.Run.ScoreOf(candidate), Target: r.Run.Target(),
		Decisions: slices.DeleteFunc(append([]journal.Decision{}, decisions...), func(d journal.Decision) bool { return d.RunID != plan.RunID || d.Candidate != candidate }),
	}
	// A decision's words may have been stored by an older version.
	if data, err := json.Marshal(summary.Decisions); err == nil {
		summary.Decisions = nil
		if err := json.Unmarshal(redact.JSON(data), &summary.Decisions); err != nil {
			return nil, err
		}
	}
	if r.Run.Halt != nil {
		summary.HaltReason = r.Run.Halt.Reason
	}
	x := &Export{home: h, content: map[string]func(io.Writer) error{}, names: namespace{}, Statement: Statement{
		Type: statementType, PredicateType: predicateType, Predicate: Predicate{Summary: summary},
		Subject: []Subject{{Name: plan.Scope, Digest: map[string]string{"sha256": string(candidate)}}},
	}}
	if err := cmp.Or(x.addEvents(r), x.addChange(ctx, r.Run, candidate)); err != nil {
		return nil, err
	}
	return x, x.addEvidence(r.Run)
}

// An exportedEvent is a line of eventsFile.
type exportedEvent struct {
	eventlog.Event
	// Original is set where a log or a secret was taken out of the body, which then
	// no longer matches the hash.
	journal.Original
}

func (x *Export) addEvents(r *Receipt) error {
	var lines []byte
	for i, stored := range r.events {
		e, entry := exportedEvent{Event: stored}, r.Run.Entries[i]
		body := stored.Body
		if public, differs := withoutLogs(entry.Event); differs && !x.Predicate.Private {
			var err error
			if body, err = json.Marshal(public); err != nil {
				return err
			}
		}
		if e.Body = redact.Public(body); !bytes.Equal(e.Body, stored.Body) {
			e.Sum = entry.Sum
		}
		if started, ok := entry.Event.(loop.Started); ok && started.Plan.Task != x.Predicate.Task {
			e.Task = blob.SumOf([]byte(started.Plan.Task)).String()
		}
		line, err := json.Marshal(e)
		if err != nil {
			return err
		}
		x.Predicate.Events = append(x.Predicate.Events, journal.EventMark{Type: e.Type, SHA256: blob.SumOf(line).String()})
		lines = append(append(lines, line...), '\n')
	}
	return x.addInMemory(eventsFile, lines)
}

// withoutLogs takes out of an event what a model, or its tool, printed.
func withoutLogs(event loop.Event) (public loop.Event, differs bool) {
	switch e := event.(type) {
	case loop.Built:
		differs, e.Tail, e.Summary = e.Tail+e.Summary != "", "", ""
		return e, differs
	case loop.ChallengerFinished:
		differs, e.Tail = e.Tail != "", ""
		return e, differs
	case loop.CriticFinished:
		differs, e.Tail = e.Tail != "", ""
		return e, differs
	}
	return event, false
}

func (x *Export) addChange(ctx context.Context, run *journal.Run, candidate proof.TreeID) error {
	plan := run.Plan
	t, errTree := x.home.Tree(candidate)
	changes, errChanges := x.home.Changes(plan.Base, candidate)
	rules, errRules := x.home.Get(plan.Rules)
	unsent, errUnsent := run.Unsent(ctx, x.home)
	if err := cmp.Or(errTree, errChanges, errRules, errUnsent); err != nil {
		return err
	}
	// The run's version of a marked file still has the lines that git was told to overlook.
	for _, path := range unsent.Marked {
		if e, exists := t.Lookup(path); exists {
			unsent.Hidden = append(unsent.Hidden, e)
		}
	}
	changes = slices.DeleteFunc(changes, unsent.All().Covers)
	x.Unsent = tree.PathsOf(tree.Diff(t, t.Without(tree.VersionsOf(unsent.Hidden))))
	var patch bytes.Buffer
	listing, err := json.Marshal(t.Entries())
	_, errPatch := x.home.Blobs.PublicPatch(&patch, changes)
	if err := cmp.Or(err, errPatch); err != nil {
		return err
	}
	if err := cmp.Or(x.addInMemory(treeFile, listing), x.addInMemory(rulesFile, rules)); err != nil {
		return err
	}
	x.add(patchFile, patch.Bytes())
	for _, c := range changes {
		if c.New == nil {
			continue
		}
		if err := x.addStored("change/"+c.Path, c.New.Sum, redact.Values); err != nil {
			return err
		}
	}
	return nil
}

func (x *Export) addEvidence(run *journal.Run) error {
	for _, named := range run.BlobRefs() {
		switch {
		case named.Tree || named.SHA256 == run.Plan.Rules:
		case named.Private && !x.Predicate.Private:
			x.Withheld++
		default:
			sum, err := blob.ParseSum(named.SHA256)
			if err == nil {
				err = x.addStored("evidence/"+named.Name, sum, redact.Text)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

// addStored lists a stored file. If a filter finds a secret in it, the bundle has it
// without that, and says so in its name.
func (x *Export) addStored(name string, sum blob.Sum, filter func(string) string) error {
	var size counter
	public := sha256.New()
	if err := copyRedacted(io.MultiWriter(public, &size), x.home, sum, filter); err != nil {
		return err
	}
	if blob.Sum(public.Sum(nil)) != sum {
		name += ".redacted"
	}
	name = x.list(name, blob.Sum(public.Sum(nil)), int64(size))
	x.content[name] = func(w io.Writer) error { return copyRedacted(w, x.home, sum, filter) }
	return nil
}

// copyRedacted streams a stored file through a filter.
func copyRedacted(to io.Writer, h *home.Home, sum blob.Sum, filter func(string) string) error {
	w := redact.NewWriter(to, filter)
	return cmp.Or(h.CopyBlob(w, sum), w.Flush())
}

// list returns the name that the file has in the bundle.
func (x *Export) list(name string, sum blob.Sum, size int64) string {
	name = x.names.claim(redact.Values(name))
	x.Predicate.Files = append(x.Predicate.Files, proof.File{Name: name, SHA256: sum.String(), Size: size})
	return name
}

func (x *Export) add(name string, content []byte) {
	x.content[x.list(name, blob.SumOf(content), int64(len(content)))] = disk.Bytes(content)
}

// addInMemory adds a file that verification must hold in memory, so its size is limited.
func (x *Export) addInMemory(name string, content []byte) error {
	if len(content) > maxHeld {
		return tooLarge(name, len(content), maxHeld)
	}
	x.add(name, content)
	return nil
}

func tooLarge(what string, size, limit int) error {
	return fault.Invalid("bundle_too_large", "the bundle's %s would take %d MiB, and no more than %d can be verified\n"+
		"Use `loopproof attest` for this run, which has no such limit.", what, size>>20, limit>>20)
}

// Write signs the statement, and writes the bundle.
func (x *Export) Write(ctx context.Context, to io.Writer, key ed25519.PrivateKey) error {
	payload, err := json.Marshal(x.Statement)
	if err != nil {
		return err
	} else if len(payload) > maxStatement {
		return tooLarge("list of files", len(payload), maxStatement)
	}
	signer, err := dsse.NewEnvelopeSigner(signingKey{key})
	if err != nil {
		return err
	}
	envelope, err := signer.SignPayload(ctx, payloadType, payload)
	if err != nil {
		return err
	}
	head, err := json.Marshal(envelope)
	if err != nil {
		return err
	}
	// The writer keeps its first error for Flush.
	w := bufio.NewWriter(to)
	fmt.Fprintf(w, "%s,%q:{", bytes.TrimSuffix(head, []byte("}")), filesMember)
	for i, file := range x.Predicate.Files {
		if i > 0 {
			fmt.Fprint(w, ",")
		}
		if err := cmp.Or(ctx.Err(), x.writeFile(w, file)); err != nil {
			return err
		}
	}
	fmt.Fprint(w, "}}")
	return w.Flush()
}

func (x *Export) writeFile(w io.Writer, file proof.File) error {
	name, err := json.Marshal(file.Name)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "\n%s:[", name)
	err = x.content[file.Name](&pieces{to: w})
	fmt.Fprint(w, "]")
	return err
}

// pieces writes the elements of a JSON array of base64 strings.
type pieces struct {
	to        io.Writer
	separator string
}

func (p *pieces) Write(data []byte) (int, error) {
	for piece := range slices.Chunk(data, pieceSize) {
		if _, err := fmt.Fprintf(p.to, `%s"%s"`, p.separator, base64.StdEncoding.EncodeToString(piece)); err != nil {
			return 0, err
		}
		p.separator = ",\n"
	}
	return len(data), nil
}

// A signingKey is a dsse.Signer.
type signingKey struct{ ed25519.PrivateKey }

func (k signingKey) Sign(_ context.Context, data []byte) ([]byte, error) {
	return ed25519.Sign(k.PrivateKey, data), nil
}

func (k signingKey) KeyID() (string, error) { return dsse.SHA256KeyID(k.Public()) }
