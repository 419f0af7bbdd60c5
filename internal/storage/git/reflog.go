package git

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Move is one step that HEAD took.
type Move struct {
	From, To string
	// Authored marks every step but those that go to commits which were there
	// already: a checkout, pull, merge, rebase or reset.
	Authored bool
	// Pulled marks the steps of a pull.
	Pulled bool
}

// A Mark is a place in HEAD's history, from which to list the later moves. It
// is empty where there is no repository, no commit or no git.
type Mark string

const (
	// markLength is how many reflog lines make a Mark. One would be ambiguous among
	// steps of the same second.
	markLength = 3
	maxMoves   = 500
)

// reflog gives HEAD's latest steps, newest first: the commit, the time, and
// git's word for the step.
func reflog(ctx context.Context, root string, n int) []string {
	if Find(root) == nil {
		return nil
	}
	out, err := run(ctx, root, "log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs", "-n", strconv.Itoa(n), "HEAD", "--")
	if err != nil || out == "" {
		return nil
	}
	lines := strings.Split(strings.ToValidUTF8(out, "?"), "\n")
	for i, line := range lines {
		lines[i], _, _ = strings.Cut(line, ": ")
	}
	return lines
}

// MarkHead marks where HEAD is now.
func MarkHead(ctx context.Context, root string) Mark {
	return Mark(strings.Join(reflog(ctx, root, markLength), "\n"))
}

// Commit is where HEAD was at the mark, or "".
func (m Mark) Commit() string {
	commit, _ := parseStep(string(m))
	return commit
}

// MovesSince lists HEAD's steps after a mark, oldest first. It lists none if
// git's record no longer reaches back to the mark.
func MovesSince(ctx context.Context, root string, mark Mark) []Move {
	if mark == "" {
		return nil
	}
	marked, lines := strings.Split(string(mark), "\n"), reflog(ctx, root, maxMoves+markLength)
	var moves []Move
	for i := 0; i+len(marked) <= len(lines); i++ {
		if slices.Equal(lines[i:i+len(marked)], marked) {
			return moves
		}
		if i+1 < len(lines) {
			to, step := parseStep(lines[i])
			from, _ := parseStep(lines[i+1])
			moves = append(movesOf(ctx, root, step, from, to), moves...)
		}
	}
	return nil
}

func parseStep(line string) (commit, step string) {
	commit, rest, _ := strings.Cut(line, " ")
	_, step, _ = strings.Cut(rest, " ")
	return commit, step
}

// movesOf gives the moves of one step. A merge that was committed by hand is two:
// the other side's commits arrive, and then the resolution is authored.
func movesOf(ctx context.Context, root, step, from, to string) []Move {
	if theirs := to + "^2"; step == "commit (merge)" {
		if fork, err := MergeBase(ctx, root, from, theirs); err == nil {
			return []Move{{From: fork, To: theirs}, {From: theirs, To: to, Authored: true}}
		}
	}
	return []Move{{From: from, To: to, Authored: !arrival(step), Pulled: strings.HasPrefix(step, "pull")}}
}

// arrival reports whether a step only went to commits that existed already. `git
// rebase --continue` does not, since it commits a conflict's resolution.
func arrival(step string) bool {
	verb, _, _ := strings.Cut(step, " ")
	return slices.Contains([]string{"checkout", "pull", "merge", "rebase", "reset"}, verb) && !strings.HasSuffix(step, "(continue)")
}

// LocalCommits lists the commits made since a time, in any branch or worktree,
// that no remote is known to have.
func LocalCommits(ctx context.Context, root string, since time.Time) []string {
	out, _ := run(ctx, root, "rev-list", "--no-merges", "-n", strconv.Itoa(maxMoves), "--max-age="+strconv.FormatInt(since.Unix(), 10), "--all", "--not", "--remotes")
	return strings.Fields(out)
}

// NotIn keeps those of some commits that are not in tip's history.
func NotIn(ctx context.Context, root, tip string, commits []string) []string {
	if len(commits) == 0 {
		return nil
	}
	out, _ := runWithInput(ctx, root, strings.Join(commits, "\n")+"\n^"+tip+"\n", "rev-list", "--ignore-missing", "--stdin")
	return slices.DeleteFunc(strings.Fields(out), func(commit string) bool { return !slices.Contains(commits, commit) })
}

// ChangedBy lists the files that some commits changed.
func ChangedBy(ctx context.Context, root string, commits []string) []string {
	if len(commits) == 0 {
		return nil
	}
	out, _ := runWithInput(ctx, root, strings.Join(commits, "\n")+"\n", "diff-tree", "--stdin", "-r", "-z", "--name-only", "--no-commit-id", "--relative")
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// MessagesSince lists the messages of the commits that HEAD has gained over another, oldest first.
func MessagesSince(ctx context.Context, root, commit string) []string {
	const most = 20
	out, _ := run(ctx, root, "log", "--no-show-signature", "--no-merges", "--reverse", "-z", "--format=%B", "-n", strconv.Itoa(most), "HEAD", "--not", commit, "--remotes", "--")
	return strings.FieldsFunc(strings.ToValidUTF8(out, "?"), func(r rune) bool { return r == 0 })
}
