package receipt

import (
	"time"

	"loopproof/internal/core/proof"
	"loopproof/internal/storage/journal"
	"loopproof/internal/sys/halt"
)

// A bundle is one JSON object: a DSSE envelope around an in-toto statement,
// with one more member, which DSSE lets other readers ignore.
//
//	{"payload": BASE64, "payloadType": ..., "signatures": [...],
//	 "stored_files": {NAME: [BASE64, ...], ...}}
//
// The statement lists each stored file's digest. The files come last, and in
// pieces, so that nothing is parsed or written before the signature has been
// verified, and no file need fit in memory.
const (
	payloadType   = "application/vnd.in-toto+json"
	statementType = "https://in-toto.io/Statement/v1"
	predicateType = "urn:loopproof:receipt:v1"
	filesMember   = "stored_files"

	// pieceSize is the most bytes in one piece of a file.
	pieceSize = 48 << 10
	// maxStatement bounds what is read before anything is known to be signed.
	maxStatement = 16 << 20
	// maxHeld bounds each of the files that verification must hold whole.
	maxHeld = 256 << 20
)

// The files that every bundle has.
const (
	// eventsFile has an event on each line.
	eventsFile = "events.jsonl"
	// treeFile lists the candidate's files, and rulesFile says which files count.
	treeFile  = "tree.json"
	rulesFile = "ignore-rules.json"
	patchFile = "change.patch"
)

// A Statement says, in in-toto's terms, what a run recorded about one candidate.
type Statement struct {
	Type          string    `json:"_type"`
	Subject       []Subject `json:"subject"`
	PredicateType string    `json:"predicateType"`
	Predicate     Predicate `json:"predicate"`
}

// A Subject is the candidate. Its digest is that of the tree's manifest.
type Subject struct {
	Name   string            `json:"name"`
	Digest map[string]string `json:"digest"`
}

// A Predicate sums the run up, and lists all that the bundle holds.
type Predicate struct {
	Summary
	Events []journal.EventMark `json:"events"`
	Files  []proof.File        `json:"files"`
}

// A Summary is what a bundle says of its candidate.
type Summary struct {
	RunID      string       `json:"run_id"`
	Scope      string       `json:"scope"`
	Task       string       `json:"task,omitempty"`
	ExportedAt time.Time    `json:"exported_at"`
	Base       proof.TreeID `json:"base_id"`
	Candidate  proof.TreeID `json:"candidate_id"`
	// HaltReason is empty for a run that had not halted.
	HaltReason halt.Reason  `json:"halt_reason"`
	Verdict    proof.Status `json:"verdict"`
	// Converged is about this candidate. An owner's decision never sets it.
	Converged bool               `json:"converged"`
	Score     *float64           `json:"score"`
	Target    *float64           `json:"score_target"`
	Decisions []journal.Decision `json:"decisions"`
	// Sandbox says whether the run's commands were confined.
	Sandbox bool `json:"sandbox"`
	// Private is set where prompts, logs and references were included.
	Private bool `json:"includes_private"`
}
