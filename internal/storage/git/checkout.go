package git

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"loopproof/internal/sys/disk"
)

// CheckOut writes files of a commit, named from the top, into an empty folder as
// a checkout would: with their line ends and encodings, and through the filter
// that they share. It stops at the first file that fails, and does not write that one.
func (r *Repo) CheckOut(ctx context.Context, commit string, paths []string, filter string, s Settings, dir string) error {
	index, err := newPrivateIndex(ctx, r.Top, commit)
	if err != nil {
		return err
	}
	defer index.remove()
	// In the real work tree, git would also obey .gitattributes files that the commit
	// lacks. But a filter must start there, since it may be one of the project's scripts.
	args := []string{"--work-tree=" + dir}
	for _, key := range []string{"filter." + filter + ".smudge", "filter." + filter + ".process"} {
		if s[key] != "" {
			args = append(args, "-c", key+`=cd "$FILTER_START_DIR" && unset GIT_WORK_TREE && `+s[key], "-c", "filter."+filter+".required=true")
		}
	}
	cmd := index.command(ctx, append(args, "checkout-index", "-z", "--stdin")...)
	cmd.Env, cmd.WaitDelay = append(cmd.Env, "FILTER_START_DIR="+r.Top), time.Second
	_, err = output(ctx, cmd, "checkout-index", strings.Join(paths, "\x00"))
	return err
}

// Smudges reports whether the filter of that name has a program for checkouts.
func (s Settings) Smudges(filter string) bool {
	return s["filter."+filter+".smudge"] != "" || s["filter."+filter+".process"] != ""
}

// AssignsPrivately reports whether files are given the filter by something that
// is in no commit and belongs to this repository alone.
func (r *Repo) AssignsPrivately(filter string, s ScopedSettings) bool {
	text, err := disk.ReadText(filepath.Join(r.Common, "info", "attributes"))
	return err != nil || strings.Contains(text, "filter="+filter) || s.All["core.attributesfile"] != s.User["core.attributesfile"]
}
