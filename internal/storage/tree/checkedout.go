package tree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"runtime"
	"slices"
	"time"

	"loopproof/internal/storage/blob"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/match"
)

// filterTime bounds the filters of one commit, which may wait for a server.
const filterTime = 5 * time.Minute

// checkedOut gives the changed files of a commit as git would check them out,
// where that is not as it stores them. A file for which that cannot be done stays
// as it is stored, and makes the base unfair.
func (im *importer) checkedOut(ctx context.Context, c *repoAtCommit, files *Tree, changes []Change) (fitted []Entry, err error) {
	stored := map[string]Entry{}
	for _, change := range changes {
		if change.Old.Mode != Link {
			stored[c.inRepo(change.Path)] = *change.Old
		}
	}
	if len(stored) == 0 || !im.mayConvert(c, files) {
		return nil, nil
	}
	attributes, err := c.Attributes(ctx, c.commit, sortedKeys(stored), "filter")
	if err != nil {
		return nil, err
	}
	byFilter := map[string][]string{}
	for _, name := range sortedKeys(stored) {
		byFilter[attributes[name]["filter"]] = append(byFilter[attributes[name]["filter"]], name)
	}
	for _, filter := range sortedKeys(byFilter) {
		written, err := im.throughFilter(ctx, c, filter, byFilter[filter])
		if err != nil {
			return nil, err
		}
		private := c.config.Smudges(filter) && c.AssignsPrivately(filter, im.past.settings[c.Top])
		for _, name := range byFilter[filter] {
			e, why := stored[name], ""
			switch out, ok := written[name]; {
			case !ok && c.config.Smudges(filter) && !im.filters:
				why = fmt.Sprintf("git's filter %q is not run beside a sandbox", filter)
			case !ok && c.config.Smudges(filter):
				why = fmt.Sprintf("git's filter %q failed", filter)
			case !ok:
				why = "git could not convert it"
			case filter == "lfs" && im.isPointer(out):
				why = "Git LFS did not supply its content"
			case private && out.Sum != e.Sum:
				// Such a filter could hand back the edited file, and so hide the edit.
				why = fmt.Sprintf("its filter %q is assigned outside the commit", filter)
			default:
				e.Size, e.Sum = out.Size, out.Sum
				fitted = append(fitted, e)
				continue
			}
			im.unfair = cmp.Or(im.unfair, fmt.Sprintf("%s could not be checked out: %s", e.Path, why))
		}
	}
	return fitted, nil
}

// mayConvert reports false if git is sure to check out every file as it is stored.
// That spares most projects two git commands.
func (im *importer) mayConvert(c *repoAtCommit, files *Tree) bool {
	byDefault := c.config.On("core.autocrlf") && c.config["core.autocrlf"] != "input" || c.config["core.eol"] == "crlf" || runtime.GOOS == "windows"
	if byDefault || c.Prefix != "" {
		return true
	}
	for key := range c.config {
		// Git LFS is set up for all of a machine's repositories, and is assigned in their commits.
		if match.HasAnyPrefix(key, "filter.") && !match.HasAnyPrefix(key, "filter.lfs.") {
			return true
		}
	}
	return slices.ContainsFunc(files.entries, func(e Entry) bool {
		if path.Base(e.Path) != ".gitattributes" {
			return false
		}
		text, err := im.store.Get(e.Sum)
		return err != nil || match.ContainsAny(string(text), "filter", "crlf", "ident", "encoding")
	})
}

// throughFilter has git check out files that share a filter, or have none, and
// stores those that it could write. They are keyed by git's names for them.
func (im *importer) throughFilter(ctx context.Context, c *repoAtCommit, filter string, names []string) (written map[string]Entry, err error) {
	if c.config.Smudges(filter) && !im.filters {
		return nil, nil
	}
	dir, err := os.MkdirTemp("", "loopproof-checkout-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, disk.RemoveAll(dir)) }()
	limited, cancel := context.WithTimeout(ctx, filterTime)
	defer cancel()
	// Any other failure shows in the files that are missing.
	if err := c.CheckOut(limited, c.commit, names, filter, c.config, dir); err != nil && limited.Err() != nil {
		return nil, ctx.Err()
	}
	written = map[string]Entry{}
	return written, im.store.Write(ctx, func(b *blob.Batch) error {
		for _, name := range names {
			file, err := os.Open(disk.Under(dir, name))
			if err != nil {
				continue
			}
			sum, size, err := b.Add(ctx, file)
			if err := errors.Join(err, file.Close()); err != nil {
				return err
			}
			written[name] = Entry{Size: size, Sum: sum}
		}
		return nil
	})
}

// isPointer reports whether a stored file only stands for one of Git LFS's.
func (im *importer) isPointer(e Entry) bool {
	const longest = 1024
	if e.Size > longest {
		return false
	}
	text, err := im.store.Get(e.Sum)
	return err != nil || bytes.HasPrefix(text, []byte(lfsVersion))
}
