package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

// MergeLines merges two edits of one text, as `git merge` would. ok is false if they
// conflict, if the text is binary, or if there is no git. It works in a new folder under dir.
func MergeLines(ctx context.Context, dir string, ours, base, theirs []byte) (merged []byte, ok bool, err error) {
	if dir, err = os.MkdirTemp(dir, "merge-"); err != nil {
		return nil, false, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	for name, text := range map[string][]byte{"ours": ours, "base": base, "theirs": theirs} {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o600); err != nil {
			return nil, false, err
		}
	}
	if _, err := run(ctx, dir, "merge-file", "--quiet", "ours", "base", "theirs"); err != nil {
		return nil, false, ctx.Err()
	}
	merged, err = os.ReadFile(filepath.Join(dir, "ours"))
	return merged, err == nil, err
}
