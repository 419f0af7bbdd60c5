// Package loopexec speaks LoopExec's protocol to its adapters: it writes their
// requests, and reads their replies into the loop's events. It starts no process.
package loopexec

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/core/loop"
	"loopproof/internal/storage/tree"
)

// A Request is the file that every hook gets. Adapters may parse it strictly,
// so it never gains a field.
type Request struct {
	SchemaVersion int          `json:"schema_version"`
	RunID         string       `json:"run_id"`
	Iteration     int          `json:"iteration"`
	Phase         string       `json:"phase"`
	ConfigHash    string       `json:"config_hash"`
	Candidate     string       `json:"candidate_id,omitempty"`
	Reservations  []loop.Bound `json:"reservations,omitempty"`
}

// NewRequest starts the request for a phase: "exec", "check" or "score".
func NewRequest(p loop.Plan, iteration int, phase string) Request {
	return Request{SchemaVersion: 1, RunID: p.RunID, Iteration: iteration, Phase: phase, ConfigHash: p.Workflow.Hash}
}

// A header ties a reply to its request.
type header struct {
	SchemaVersion int    `json:"schema_version"`
	RunID         string `json:"run_id"`
	Iteration     *int   `json:"iteration"`
}

func (h header) answers(r Request) error {
	switch {
	case h.SchemaVersion != 1:
		return fmt.Errorf("its schema_version is %d, not 1", h.SchemaVersion)
	case h.RunID != r.RunID || h.Iteration == nil || *h.Iteration != r.Iteration:
		return fmt.Errorf("it is stale: it should name run_id %q and iteration %d", r.RunID, r.Iteration)
	}
	return nil
}

// Rules make a tree of the candidate's files and the pinned ones, and of
// nothing else in the project.
func Rules(w *loop.Workflow, pinned []string) (*tree.Rules, error) {
	var o tree.Options
	for _, name := range pinned {
		o.Include = append(o.Include, tree.EscapeGlob(name))
	}
	for _, name := range w.Include {
		o.Include = append(o.Include, tree.EscapeGlob(path.Join(w.Root, name)))
	}
	for _, name := range w.Exclude {
		o.Exclude = append(o.Exclude, tree.EscapeGlob(path.Join(w.Root, name)))
	}
	return tree.Only(o)
}

// Folders lists the candidate's root, and the folders that a tree shows its
// includes to be, or to lie in.
func Folders(w *loop.Workflow, t *tree.Tree) []string {
	folders := []string{w.Root}
	for _, name := range w.Include {
		name = path.Join(w.Root, name)
		if slices.ContainsFunc(t.Entries(), func(e tree.Entry) bool { return strings.HasPrefix(e.Path, name+"/") }) {
			folders = append(folders, name)
		} else if _, isFile := t.Lookup(name); isFile {
			folders = append(folders, path.Dir(name))
		}
	}
	return folders
}

// An artifact is one file of LoopExec's manifest, whose JSON adapters hash.
type artifact struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
	Mode   uint32 `json:"mode"`
}

// CandidateID is LoopExec's name for a tree that the project now holds. It
// covers each file's whole mode, which only the disk knows.
func CandidateID(p loop.Plan, iteration int, t *tree.Tree) (string, error) {
	w := p.Workflow
	if w.Root == "" {
		return fmt.Sprintf("%s/%06d", p.RunID, iteration), nil
	}
	files := []artifact{}
	for _, entry := range t.Entries() {
		name, inRoot := under(w.Root, entry.Path)
		if !inRoot || !slices.ContainsFunc(w.Include, func(top string) bool { _, in := under(top, name); return in }) {
			continue
		}
		info, err := os.Lstat(filepath.Join(p.Workspace, filepath.FromSlash(entry.Path)))
		if err != nil {
			return "", err
		}
		files = append(files, artifact{filepath.FromSlash(name), entry.Sum.String(), entry.Size, uint32(info.Mode().Perm())})
	}
	slices.SortFunc(files, func(a, b artifact) int { return strings.Compare(a.Path, b.Path) })
	data, err := json.Marshal(map[string]any{"files": files})
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:]), err
}

// under returns what is left of a path that is top, or lies in it.
func under(top, name string) (string, bool) {
	if top == "." || top == name {
		return name, true
	}
	return strings.CutPrefix(name, top+"/")
}
