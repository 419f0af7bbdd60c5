package receipt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"loopproof/internal/fault"
	"loopproof/internal/home"
	"loopproof/internal/proof"
	"loopproof/internal/tree"
)

// Vouches fails unless the bundle's candidate converged or, where that will do,
// was accepted by the owner.
func (b *Bundle) Vouches(orAccepted bool) error {
	if b.Converged || orAccepted && len(b.Decisions) > 0 {
		return nil
	}
	remedy := "Export a run that converged."
	if len(b.Decisions) > 0 {
		remedy = "The owner accepted it as it is. If that will do, add --allow-accepted."
	}
	return b.failed("not_converged", remedy, fmt.Sprintf("it is authentic, but its candidate did not converge (%s)", cmp.Or(string(b.HaltReason), "the run had not halted")))
}

// Matches fails unless dir holds exactly the bundle's candidate. What aside
// names, such as the bundle itself, may lie there too.
func (b *Bundle) Matches(ctx context.Context, dir string, aside ...string) error {
	var entries []tree.Entry
	rules := new(tree.Rules)
	err := cmp.Or(json.Unmarshal(b.held[treeFile], &entries), json.Unmarshal(b.held[rulesFile], rules))
	candidate := new(tree.Tree).With(entries, nil)
	if err != nil || home.IDOf(candidate) != b.Candidate {
		return b.failed("bundle_invalid", "Have the sender export it again.", "its list of files is not that of its candidate")
	}
	present, err := scanAfresh(ctx, dir, rules, b.Run.Plan.Workflow == nil)
	if err != nil {
		return cmp.Or(ctx.Err(), fault.Invalid("tree_unreadable", "cannot read the tree in %s: %w", dir, err))
	}
	words := map[proof.Edit]string{proof.Added: "is not in the candidate", proof.Removed: "is missing", proof.Modified: "differs"}
	var problems []string
	for _, c := range tree.Diff(candidate, present) {
		if c.Old != nil || !slices.ContainsFunc(aside, func(top string) bool { _, in := home.Within(top, filepath.Join(dir, c.Path)); return in }) {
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
