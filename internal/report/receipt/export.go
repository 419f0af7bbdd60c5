package receipt

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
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
	"loopproof/internal/sys/fault"
)

// An Export is a bundle that is ready to be written.
type Export struct {
	Statement
	// Withheld counts the private files that were left out.
	Withheld int

	home *home.Home
	// made holds the content of the files that are not in the blob store.
	made  map[string][]byte
	names namespace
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
		RunID: plan.RunID, Scope: plan.Scope, Task: plan.Task, ExportedAt: time.Now().UTC(), Base: plan.Base, Candidate: candidate,
		Verdict: r.Run.VerdictOn(candidate).Status, Converged: r.Run.Converged(candidate), Private: private,
		Sandbox: plan.Policy.Sandboxed(), Score: r.Run.ScoreOf(candidate), Target: r.Run.Target(),
		Decisions: slices.DeleteFunc(append([]journal.Decision{}, decisions...), func(d journal.Decision) bool { return d.RunID != plan.RunID || d.Candidate != candidate }),
	}
	if r.Run.Halt != nil {
		summary.HaltReason = r.Run.Halt.Reason
	}
	x := &Export{home: h, made: map[string][]byte{}, names: namespace{}, Statement: Statement{
		Type: statementType, PredicateType: predicateType, Predicate: Predicate{Summary: summary},
		Subject: []Subject{{Name: plan.Scope, Digest: map[string]string{"sha256": string(candidate)}}},
	}}
	if err := cmp.Or(x.addEvents(r), x.addChange(plan, candidate)); err != nil {
		return nil, err
	}
	return x, x.addEvidence(r.Run)
}

// An exportedEvent is a line of eventsFile.
type exportedEvent struct {
	eventlog.Event
	// Original is set where a log was taken out of the body, which then no
	// longer matches the hash. It is the digest of the body as it was.
	Original string `json:"original_body_sha256,omitempty"`
}

func (x *Export) addEvents(r *Receipt) error {
	var lines []byte
	for i, stored := range r.events {
		e := exportedEvent{Event: stored}
		if public, differs := withoutLogs(r.Run.Entries[i].Event); differs && !x.Predicate.Private {
			body, err := json.Marshal(public)
			if err != nil {
				return err
			}
			e.Body, e.Original = body, r.Run.Entries[i].Sum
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
	case loop.CriticFinished:
		differs, e.Tail = e.Tail != "", ""
		return e, differs
	}
	return event, false
}

func (x *Export) addChange(plan loop.Plan, candidate proof.TreeID) error {
	t, errTree := x.home.Tree(candidate)
	changes, errChanges := x.home.Changes(plan.Base, candidate)
	rules, errRules := x.home.Get(plan.Rules)
	if err := cmp.Or(errTree, errChanges, errRules); err != nil {
		return err
	}
	var patch bytes.Buffer
	listing, err := json.Marshal(t.Entries())
	if err := cmp.Or(err, x.home.Blobs.Patch(&patch, changes)); err != nil {
		return err
	}
	if err := cmp.Or(x.addInMemory(treeFile, listing), x.addInMemory(rulesFile, rules)); err != nil {
		return err
	}
	x.add(patchFile, patch.Bytes())
	for _, c := range changes {
		if c.New != nil {
			x.list("change/"+c.Path, c.New.Sum, c.New.Size)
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
			var size counter
			sum, err := blob.ParseSum(named.SHA256)
			if err := cmp.Or(err, x.home.CopyBlob(&size, sum)); err != nil {
				return err
			}
			x.list("evidence/"+named.Name, sum, int64(size))
		}
	}
	return nil
}

type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

func (x *Export) list(name string, sum blob.Sum, size int64) {
	x.Predicate.Files = append(x.Predicate.Files, proof.File{Name: x.names.claim(name), SHA256: sum.String(), Size: size})
}

func (x *Export) add(name string, content []byte) {
	x.made[name] = content
	x.list(name, blob.SumOf(content), int64(len(content)))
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
	out := &pieces{to: w}
	if content, made := x.made[file.Name]; made {
		_, err = out.Write(content)
	} else if sum, parseErr := blob.ParseSum(file.SHA256); parseErr != nil {
		err = parseErr
	} else {
		err = x.home.CopyBlob(out, sum)
	}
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
