// Package loopexec runs and replays adapters that were written for LoopExec. It
// reads their workflow file into a plan, and is that plan's driver: it writes the
// hooks' requests, and reads their replies into the loop's events.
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
	"loopproof/internal/run/review"
	"loopproof/internal/storage/tree"
	"loopproof/internal/verify/phase"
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

func (r Request) subject() review.Subject {
	return review.Subject{RunID: r.RunID, Iteration: r.Iteration, Candidate: r.Candidate}
}

// candidateRequest is the request of a hook that examines t in p's workspace.
func candidateRequest(p loop.Plan, iteration int, phase string, t *tree.Tree) (r Request, err error) {
	r = NewRequest(p, iteration, phase)
	r.Candidate, err = CandidateID(p, iteration, t)
	return r, err
}

// command writes the request to a file, whose path is the hook's last argument.
func (r Request) command(hook []string) phase.Command {
	return func(stage *phase.Stage) ([]string, error) {
		data, err := json.Marshal(r)
		if err != nil {
			return nil, err
		}
		file, err := stage.File("LOOPPROOF_REQUEST", "request.json", data)
		return append(slices.Clip(hook), file), err
	}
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
