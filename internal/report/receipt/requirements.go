package receipt

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
	"loopproof/internal/sys/keys"
)

// Requirements are what a receiver asks of a bundle. Checking them needs no state folder.
type Requirements struct {
	// File is the bundle's path. PublicKey is the path of the key that must have signed it.
	File, PublicKey string
	// RunID, if set, is the run that it must be of.
	RunID string
	// Tree, if set, is a folder that must hold exactly its candidate. That must
	// then have converged or, with AllowAccepted, been accepted by the owner.
	Tree          string
	AllowAccepted bool
	// Extract, if set, is a new folder for its files.
	Extract string
}

// Verify reads the bundle. If it is authentic but misses a requirement, Verify
// returns both the bundle and an error.
func (r Requirements) Verify(ctx context.Context) (*Bundle, error) {
	key, err := readPublicKey(r.PublicKey)
	if err != nil {
		return nil, err
	}
	f, err := os.Open(r.File)
	if err != nil {
		return nil, fault.Invalid("bundle_not_found", "cannot read the bundle: %w\nName the file that `loopproof export` wrote.", err)
	}
	defer f.Close()
	b, err := ReadBundle(ctx, r.File, f, key, r.Extract)
	switch {
	case err != nil:
		return nil, err
	case r.RunID != "" && r.RunID != b.RunID:
		return b, fault.New(halt.ObjectiveUnverified, "other_run", "the bundle %s is of run %s, not %s\nLeave out --run-id, or ask for the right bundle.", r.File, b.RunID, r.RunID)
	case r.Tree == "":
		return b, nil
	}
	b.Tree = realPath(r.Tree)
	err = b.requireSameTree(ctx, b.Tree, realPath(r.File), realPath(r.PublicKey), realPath(cmp.Or(r.Extract, r.File)))
	b.TreeMatches = new(err == nil)
	return b, cmp.Or(err, b.requireConverged(r.AllowAccepted))
}

func readPublicKey(name string) (ed25519.PublicKey, error) {
	const remedy, longest = "\nThe sender gets the right file with: loopproof key > sender.pub", 64 << 10
	f, err := os.Open(name)
	var text []byte
	if err == nil {
		defer f.Close()
		text, err = io.ReadAll(io.LimitReader(f, longest))
	}
	if err != nil {
		return nil, fault.Invalid("bad_public_key", "cannot read the public key: %w"+remedy, err)
	}
	key, err := keys.ParsePublic(text)
	if err != nil {
		return nil, fault.Invalid("bad_public_key", "%s %w"+remedy, name, err)
	}
	return key, nil
}

// realPath resolves as much of a path as it can. One that leads nowhere fails
// where it is used.
func realPath(path string) string {
	abs, _ := filepath.Abs(path)
	resolved, _ := filepath.EvalSymlinks(abs)
	return cmp.Or(resolved, abs, path)
}

// requireConverged fails unless the bundle's candidate converged or, if orAccepted is set,
// was accepted by the owner.
func (b *Bundle) requireConverged(orAccepted bool) error {
	if b.Converged || orAccepted && len(b.Decisions) > 0 {
		return nil
	}
	remedy := "Export a run that converged."
	if len(b.Decisions) > 0 {
		remedy = "The owner accepted it as it is. If that will do, add --allow-accepted."
	}
	return b.failed("not_converged", remedy, fmt.Sprintf("it is authentic, but its candidate did not converge (%s)", cmp.Or(string(b.HaltReason), "the run had not halted")))
}

// requireSameTree fails unless dir holds exactly the bundle's candidate. The paths
// in ignored, such as the bundle itself, may be there too.
func (b *Bundle) requireSameTree(ctx context.Context, dir string, ignored ...string) error {
	var entries []tree.Entry
	rules := new(tree.Rules)
	err := cmp.Or(json.Unmarshal(b.held[treeFile], &entries), json.Unmarshal(b.held[rulesFile], rules))
	candidate := new(tree.Tree).With(entries, nil)
	if err != nil || home.IDOf(candidate) != b.Candidate {
		return b.failed("bundle_invalid", "Have the sender export it again.", "its list of files is not that of its candidate")
	}
	present, err := scanAfresh(ctx, dir, rules, !b.Run.Plan.Traits().JudgedInWorkspace)
	if err != nil {
		return cmp.Or(ctx.Err(), fault.Invalid("tree_unreadable", "cannot read the tree in %s: %w", dir, err))
	}
	words := map[proof.Edit]string{proof.Added: "is not in the candidate", proof.Removed: "is missing", proof.Modified: "differs"}
	var problems []string
	for _, c := range tree.Diff(candidate, present) {
		if c.Old != nil || !slices.ContainsFunc(ignored, func(top string) bool { _, in := disk.Within(top, filepath.Join(dir, c.Path)); return in }) {
			problems = append(problems, fmt.Sprintf("%q %s", c.Path, words[home.EditOf(c)]))
		}
	}
	if len(problems) == 0 {
		return nil
	}
	problems[0] = "it is authentic, but about other files than those in " + dir + ": " + problems[0]
	return b.failed("tree_mismatch", "Check out the code that was proven, or prove this code.", problems...)
}

// scanAfresh digests dir with no cache. Where the run was about a whole project,
// the files that count there today count too: committing a file that the run
// would have ignored must not slip it past.
func scanAfresh(ctx context.Context, dir string, frozen *tree.Rules, wholeProject bool) (_ *tree.Tree, err error) {
	temp, err := os.MkdirTemp("", "loopproof-scan-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(temp)) }()
	blobs, err := tree.Open(temp)
	if err != nil {
		return nil, err
	}
	defer blobs.Close()
	then, err := blobs.Scan(ctx, dir, frozen)
	if err != nil || !wholeProject {
		return then, err
	}
	today, err := tree.Freeze(dir, frozen.Options())
	if err != nil {
		return nil, err
	}
	now, err := blobs.Scan(ctx, dir, today)
	if err != nil {
		return nil, err
	}
	return then.With(now.Entries(), nil), nil
}
