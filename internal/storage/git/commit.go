package git

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"loopproof/internal/sys/slash"

	"golang.org/x/sync/errgroup"
)

// A FileChange gives a path a new content, or removes it.
type FileChange struct {
	// Path is relative to the folder that the Repo was found from.
	Path string
	Mode Mode
	// Open gives the content. It is nil for a removal.
	Open func() (io.ReadCloser, error)
}

// Commit writes a commit that makes the changes on top of parent, and returns
// its id. No ref names it yet. The user's clean filters apply, as in `git add`;
// no hook runs, and the index and files are left alone.
func (r *Repo) Commit(ctx context.Context, parent string, changes []FileChange, message string) (string, error) {
	objects, err := r.List(ctx, parent, r.Prefix)
	if err != nil {
		return "", err
	}
	if changes, err = r.composed(ctx, objects, changes); err != nil {
		return "", err
	}
	if err := r.outsideSubmodules(objects, changes); err != nil {
		return "", err
	}
	index, err := newPrivateIndex(ctx, r.Top, parent)
	if err != nil {
		return "", err
	}
	defer index.remove()
	lines, err := r.writeBlobs(ctx, index, changes, strings.Repeat("0", len(parent)))
	if err != nil {
		return "", err
	}
	// Removals sort first, and so make way where a file and a folder change places.
	slices.Sort(lines)
	if _, err := index.run(ctx, strings.Join(lines, ""), "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	top, err := index.run(ctx, "", "write-tree")
	if err != nil {
		return "", err
	}
	cmd := command(ctx, r.Top, "commit-tree", "-p", parent, top)
	for _, variable := range os.Environ() {
		if strings.HasPrefix(variable, "GIT_AUTHOR_") || strings.HasPrefix(variable, "GIT_COMMITTER_") {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	return output(ctx, cmd, "commit-tree", message)
}

// composed writes the accents of paths as `git add` would. A path that the parent has as it
// is stays so.
func (r *Repo) composed(ctx context.Context, parent []Object, changes []FileChange) ([]FileChange, error) {
	config, err := r.Settings(ctx)
	if err != nil || !config.On("core.precomposeunicode") {
		return changes, err
	}
	changes = slices.Clone(changes)
	for i, c := range changes {
		if name := slash.Composed(c.Path); name != c.Path && !slices.ContainsFunc(parent, func(o Object) bool { return o.Path == r.Prefix+c.Path }) {
			changes[i].Path = name
		}
	}
	return changes, nil
}

func (r *Repo) outsideSubmodules(objects []Object, changes []FileChange) error {
	for _, o := range objects {
		inside := func(c FileChange) bool { return strings.HasPrefix(r.Prefix+c.Path, o.Path+"/") }
		if o.Mode == Submodule && slices.ContainsFunc(changes, inside) {
			return fmt.Errorf("files in the submodule %s differ from its recorded commit, and a commit here cannot hold them", o.Path)
		}
	}
	return nil
}

// writeBlobs writes the new contents, and returns a line of `git update-index
// --index-info` for each change. zeroID is the id that stands for a removal.
func (r *Repo) writeBlobs(ctx context.Context, index *privateIndex, changes []FileChange, zeroID string) ([]string, error) {
	lines := make([]string, len(changes))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), 16))
	for i, c := range changes {
		path := r.Prefix + c.Path
		if c.Open == nil {
			lines[i] = fmt.Sprintf("0 %s\t%s\x00", zeroID, path)
			continue
		}
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			id, err := writeBlob(ctx, index, path, c)
			lines[i] = fmt.Sprintf("%s %s\t%s\x00", c.Mode, id, path)
			return err
		})
	}
	return lines, group.Wait()
}

// writeBlob writes a content as git would store it at path, and returns git's id for it.
func writeBlob(ctx context.Context, index *privateIndex, path string, c FileChange) (string, error) {
	content, err := c.Open()
	if err != nil {
		return "", err
	}
	defer content.Close()
	filters := "--path=" + path
	if c.Mode == Link {
		filters = "--no-filters"
	}
	cmd := index.command(ctx, "hash-object", "-w", "--stdin", filters)
	cmd.Stdin = content
	return output(ctx, cmd, "hash-object", "")
}
