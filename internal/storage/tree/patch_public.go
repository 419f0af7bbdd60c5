package tree

import (
	"io"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"loopproof/internal/sys/match"
	"loopproof/internal/sys/redact"
)

// PublicPatch is Patch for a patch that may end up anywhere. It holds no value that the
// redactor has learnt, and no line that GitHub's runner would obey, and it still applies.
//
// A secret in an added line is replaced, and altered lists those files. Where the
// trouble is in a line that must be quoted exactly, the file's change takes git's binary form.
func (s *Store) PublicPatch(w io.Writer, changes []Change) (altered []string, err error) {
	err = s.patch(w, changes, func(c Change, from, to, before, after string) (string, error) {
		public := withAddedRedacted(before, after)
		if public != after {
			altered = append(altered, c.Path)
		}
		hunks, err := unified(c, from, to, before, public)
		if redact.Values(hunks) != hunks || isWorkflowCommand(hunks) {
			return deltaPatch(before, public, c), err
		}
		return hunks, err
	})
	return altered, err
}

// withAddedRedacted leaves the lines that before has too as they are.
func withAddedRedacted(before, after string) string {
	if redact.Values(after) == after {
		return after
	}
	var out strings.Builder
	at := 0
	for _, edit := range udiff.Lines(before, after) {
		out.WriteString(before[at:edit.Start])
		out.WriteString(redact.Values(edit.New))
		at = edit.End
	}
	return out.String() + before[at:]
}

// workflowCommand names the commands, since code has other lines that start with "::".
var workflowCommand = match.Regexp(`(?im)(?:(?:^|\r)\s*::|##\[)(?:add-\w+|set-\w+|save-state|remove-matcher|stop-commands|debug|notice|warning|error|(?:end)?group|echo|command|section)[ :\]]`)

func isWorkflowCommand(hunks string) bool {
	return match.ContainsAny(hunks, "::", "##[") && workflowCommand.Matches(hunks)
}
