package tree

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// A Move is one step that HEAD took.
type Move struct {
	From, To string
	// Authored marks every step but those that go to commits which were there
	// already: a checkout, pull, merge, rebase or reset.
	Authored bool
}

// A Mark is a place in HEAD's history, from which to list the later moves. It
// is empty where there is no repository, no commit or no git.
type Mark string

const (
	// markLength lines tell a place even among steps of the same second.
	markLength = 3
	maxMoves   = 500
)

// reflog gives HEAD's latest steps, newest first: the commit, the time, and
// git's word for the step.
func reflog(ctx context.Context, root string, n int) []string {
	if findRepo(root) == nil {
		return nil
	}
	out, err := git(ctx, root, "log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %<(12,trunc)%gs", "-n", strconv.Itoa(n), "HEAD", "--")
	if err != nil || out == "" {
		return nil
	}
	return strings.Split(strings.ToValidUTF8(out, "?"), "\n")
}

// MarkHead marks where HEAD is now.
func MarkHead(ctx context.Context, root string) Mark {
	return Mark(strings.Join(reflog(ctx, root, markLength), "\n"))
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
			slices.Reverse(moves)
			return moves
		}
		if i+1 < len(lines) {
			to, step := parseStep(lines[i])
			from, _ := parseStep(lines[i+1])
			moves = append(moves, Move{From: from, To: to, Authored: !arrival(step)})
		}
	}
	return nil
}

func parseStep(line string) (commit, step string) {
	commit, rest, _ := strings.Cut(line, " ")
	_, step, _ = strings.Cut(rest, " ")
	return commit, step
}

// arrival also takes in the commit that concludes a merge, which is mostly the
// other side's work.
func arrival(step string) bool {
	return slices.ContainsFunc([]string{"checkout", "pull", "merge", "rebase", "reset", "commit (me"}, func(verb string) bool {
		return strings.HasPrefix(step, verb)
	})
}
