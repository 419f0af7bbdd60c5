package journal

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/sys/redact"
)

// A Binding is what an attempt's signature says. Its digests are of events as
// they are stored, so that every later release computes the same.
type Binding struct {
	Type      string       `json:"type"`
	RunID     string       `json:"run_id"`
	Iteration int          `json:"iteration"`
	Candidate proof.TreeID `json:"candidate_id"`
	// Objective is the digest of the task, and Policy that of the whole plan.
	Objective string `json:"objective"`
	Policy    string `json:"policy"`
	// Captures covers the attempt's pictures. Results covers all else that the
	// run had recorded by then.
	Captures string       `json:"captures"`
	Results  string       `json:"results"`
	Phases   []loop.Phase `json:"phases"`
}

// An Original is what the signed verdicts say of an event that a bundle has with
// a log or a secret taken out.
type Original struct {
	// Sum is the digest of the event's body, and Task that of the plan's task, if that was altered.
	Sum  string `json:"original_body_sha256,omitempty"`
	Task string `json:"original_task_sha256,omitempty"`
}

const bindingType = "loopproof/verdict/v1"

// bind describes an attempt by the entries that come before its seal.
func bind(entries []Entry, iteration int, phases []loop.Phase) Binding {
	b := Binding{Type: bindingType, Iteration: iteration, Phases: phases}
	results := sha256.New()
	for _, entry := range entries {
		switch e := entry.Event.(type) {
		case loop.Started:
			b.RunID, b.Objective, b.Policy = e.Plan.RunID, digest([]byte(e.Plan.Task)), entry.Sum
			b.Objective = cmp.Or(cmp.Or(entry.Original, &Original{}).Task, b.Objective)
			continue
		case loop.Launched:
			b.Candidate, b.Captures = "", ""
		case loop.Stored:
			b.Candidate = e.Tree
		case loop.Judged:
			b.Candidate = e.Verdict.Tree
		case loop.Captured:
			b.Captures = entry.Sum
		}
		fmt.Fprintln(results, loop.TypeOf(entry.Event), entry.Sum)
	}
	b.Results = hex.EncodeToString(results.Sum(nil))
	return b
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Seal signs the verdict on the last attempt, as the record now stands.
func (r *Run) Seal(key ed25519.PrivateKey) (loop.Sealed, error) {
	last := r.Last()
	seal := loop.Sealed{Iteration: last.N, Phases: r.Phases(last), PublicKey: key.Public().(ed25519.PublicKey)}
	// The record would otherwise alter what was signed.
	for i, phase := range seal.Phases {
		seal.Phases[i].Detail = redact.Text(phase.Detail)
	}
	var err error
	seal.Binding, err = json.Marshal(bind(r.Entries, last.N, seal.Phases))
	seal.Signature = ed25519.Sign(key, seal.Binding)
	return seal, err
}

// VerifySeals tests that each signed verdict is about the record before it,
// and returns the keys that signed. Whose they are is for the caller to know.
func (r *Run) VerifySeals() (signers []ed25519.PublicKey, err error) {
	for i, entry := range r.Entries {
		seal, ok := entry.Event.(loop.Sealed)
		// A verdict that lost a secret on its way into a bundle has only the bundle's signature.
		if !ok || entry.Original != nil {
			continue
		}
		if len(seal.PublicKey) != ed25519.PublicKeySize || !ed25519.Verify(seal.PublicKey, seal.Binding, seal.Signature) {
			return nil, fmt.Errorf("the signature on the verdict of attempt %d does not hold (event %d)", seal.Iteration, entry.Seq)
		}
		want, err := json.Marshal(bind(r.Entries[:i], seal.Iteration, seal.Phases))
		if err != nil || !bytes.Equal(want, seal.Binding) {
			return nil, fmt.Errorf("the record is not the one that the verdict of attempt %d was signed over (event %d)", seal.Iteration, entry.Seq)
		}
		signers = append(signers, seal.PublicKey)
	}
	return signers, nil
}
