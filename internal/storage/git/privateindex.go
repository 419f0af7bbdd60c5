package git

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
)

// A privateIndex lets git work on a commit's files while the user's own index
// is neither read nor written.
type privateIndex struct{ top, dir string }

func newPrivateIndex(ctx context.Context, top, commit string) (*privateIndex, error) {
	dir, err := os.MkdirTemp("", "loopproof-index-")
	if err != nil {
		return nil, err
	}
	index := &privateIndex{top, dir}
	if _, err := index.run(ctx, "", "read-tree", "--no-recurse-submodules", commit); err != nil {
		index.remove()
		return nil, err
	}
	return index, nil
}

func (x *privateIndex) run(ctx context.Context, input string, args ...string) (string, error) {
	return output(ctx, x.command(ctx, args...), args[0], input)
}

func (x *privateIndex) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := command(ctx, x.top, append([]string{"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"}, args...)...)
	cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+filepath.Join(x.dir, "index"))
	return cmd
}

// remove has nothing to report: the folder is a temporary one.
func (x *privateIndex) remove() { _ = os.RemoveAll(x.dir) }
