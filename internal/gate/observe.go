package gate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/agent"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/git"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/verify/check"
)

// callKey pairs the start of a call with its end.
func (k *hook) callKey() string {
	if k.Call.ID != "" {
		return k.Call.ID
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(k.Call.Line)))
}

// opaque reports whether only the tree can show what a call changed.
func (k *hook) opaque() bool { return !k.Call.ReadOnly && k.Call.Edits == nil }

func (k *hook) snapshot(ctx context.Context, t *journal.Turn) (*tree.Tree, error) {
	rules, err := k.home.Rules(t.Rules)
	if err != nil {
		return nil, err
	}
	return k.home.Blobs.Snapshot(ctx, t.Project, rules)
}

func (k *hook) beforeTool(ctx context.Context) error {
	t, err := k.turn(ctx)
	if err != nil {
		return err
	}
	if !k.opaque() {
		if names := k.edited(t.Project); names != nil {
			return t.Begin(ctx, k.callKey(), journal.Beginning{Names: names})
		}
		return nil
	}
	before, err := k.snapshot(ctx, t)
	if err != nil {
		return err
	}
	return t.Begin(ctx, k.callKey(), journal.Beginning{Tree: home.IDOf(before), Commits: k.recentCommits(ctx, t)})
}

// recentCommits is asked only around a command that may commit, since git is slow.
func (k *hook) recentCommits(ctx context.Context, t *journal.Turn) []string {
	if k.Call.SeemsReadOnly || !strings.Contains(k.Call.Line, "commit") {
		return nil
	}
	return git.LocalCommits(ctx, t.Project, t.At)
}

// afterTool notes what a call wrote, keeps what it showed, and tells the agent
// the evidence's id.
func (k *hook) afterTool(ctx context.Context) (answer agent.Answer, err error) {
	t, err := k.turn(ctx)
	if err != nil {
		return answer, err
	}
	call := journal.Call{ReadOnly: k.Call.ReadOnly, Lingers: k.Call.MayStillRun, Wrote: k.edited(t.Project)}
	if k.opaque() || k.Call.IsEvidence {
		if err := k.compare(ctx, t, &call); err != nil {
			return answer, err
		}
	}
	if call, err = t.End(ctx, k.callKey(), k.Call.ID != "", call); err != nil {
		return answer, err
	}
	var lines []string
	if e := call.Evidence; e != nil {
		lines = append(lines, evidenceLine(e))
	}
	if notOnPath(k.Call.Output) {
		lines = append(lines, "loopproof is not on this shell's PATH. Call it as "+ownPath())
	}
	replies, err := k.serveInbox(ctx, t)
	answer.Context = strings.Join(append(lines, replies...), "\n")
	return answer, err
}

// notOnPath recognises a shell that cannot find us. A host may run commands in a
// login shell, which can set another PATH than its hooks have.
func notOnPath(output string) bool {
	return slices.ContainsFunc([]string{"loopproof: command not found", "loopproof: not found", "command not found: loopproof"}, func(words string) bool {
		return strings.Contains(output, words)
	})
}

// edited places the files that an edit tool named, and those that they link to.
func (k *hook) edited(project string) (paths []string) {
	for _, file := range k.Call.Edits {
		if !filepath.IsAbs(file) {
			file = filepath.Join(k.Dir, file)
		}
		if dir, err := filepath.EvalSymlinks(filepath.Dir(file)); err == nil {
			file = filepath.Join(dir, filepath.Base(file))
		}
		target, _ := filepath.EvalSymlinks(file)
		for _, file := range slices.Compact([]string{file, cmp.Or(target, file)}) {
			if path, inside := disk.Within(project, disk.Spelled(file)); inside {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// compare sets the tree beside the one on which the call began, if we saw that.
func (k *hook) compare(ctx context.Context, t *journal.Turn, call *journal.Call) error {
	now, err := k.snapshot(ctx, t)
	if err != nil {
		return err
	}
	after := home.IDOf(now)
	began, err := t.Began(ctx, k.callKey())
	if err != nil {
		return err
	}
	before := began.Tree
	call.Left = after
	if before != "" {
		call.Committed = slices.DeleteFunc(k.recentCommits(ctx, t), func(commit string) bool { return slices.Contains(began.Commits, commit) })
	} else {
		before, call.Unwatched = after, k.opaque()
	}
	if before != after {
		changes, err := k.home.Changes(before, after)
		if err != nil {
			return err
		}
		if call.Wrote = tree.PathsOf(changes); onlyOutputs(changes) {
			before = after
		}
	}
	if k.Call.IsEvidence {
		call.Evidence, err = k.evidence(before, after)
	}
	return err
}

// onlyOutputs reports whether a call merely saved screenshots or logs, which
// takes nothing from what it showed.
func onlyOutputs(changes []tree.Change) bool {
	for _, c := range changes {
		if ext := filepath.Ext(c.Path); ext != ".log" && (c.Old != nil || ext != ".png" && ext != ".jpeg" && ext != ".jpg") {
			return false
		}
	}
	return true
}

func (k *hook) evidence(before, after proof.TreeID) (*proof.Evidence, error) {
	c := k.Call
	e, err := check.CommandEvidence(k.home, c.Line, proof.Result{Exit: c.Exit, Tail: c.Output}, c.Millis, before, after)
	if err != nil {
		return nil, err
	}
	if e.Source = proof.Observed; c.Outcome != proof.Passed {
		e.Outcome, e.Reason = c.Outcome, c.Reason
	}
	for i, image := range c.Images {
		sum, err := k.home.Put(image)
		if err != nil {
			return nil, err
		}
		e.Files = append(e.Files, proof.File{Name: fmt.Sprint("image-", i+1), SHA256: sum, Size: int64(len(image))})
	}
	return &e, nil
}

func evidenceLine(e *proof.Evidence) string {
	if e.Reason == "" {
		return fmt.Sprintf("loopproof: %s %s", e.ID, e.Outcome)
	}
	return fmt.Sprintf("loopproof: %s %s, so it cannot be cited: %s", e.ID, e.Outcome, e.Reason)
}
