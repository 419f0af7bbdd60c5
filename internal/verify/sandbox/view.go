package sandbox

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/storage/git"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
	"loopproof/internal/sys/proc"
)

// privateDirs are where other programs keep their sockets and temporary files.
var privateDirs = []string{"/tmp", "/var/tmp", "/run", "/dev/shm"}

// A view is the file system as one command will find it.
type view struct {
	mounts                    []proc.Mount
	private, secret, writable []string
	// untrusted is where no link is followed, and nothing is brought back from.
	untrusted []string
	// env points the command's tools at folders that it can write to.
	env []string
}

func (b Box) view(ctx context.Context, spec proc.Spec) (*view, error) {
	v := &view{secret: b.secrets(), env: []string{"TMPDIR=/tmp"}}
	for _, dir := range privateDirs {
		v.private = append(v.private, disk.Resolved(dir))
	}
	opened, err := b.opened(v.secret)
	if err != nil {
		return nil, err
	}
	v.writable = slices.Concat(b.Write, opened, []string{b.Cache})
	v.untrusted = slices.Concat(v.writable, v.secret, []string{b.Project})
	v.add(proc.Private, v.private...)
	v.add(proc.Hidden, v.secret...)
	if b.Cache != "" {
		if err := b.lend(ctx, v); err != nil {
			return nil, err
		}
	}
	v.add(proc.Writable, v.writable...)
	v.add(proc.ReadOnly, b.Read...)
	// Git runs the hooks and filters of a project's repository, and copies borrow its objects.
	v.add(proc.ReadOnly, b.Project, filepath.Join(b.Project, ".git"))
	if in(b.State, b.Project) || in(cmp.Or(b.Copies, b.State), b.Project) {
		v.add(proc.ReadOnly, repository(b.Project)) // It is a worker's own clone.
	}
	for path, from := range b.Lent {
		v.mounts = append(v.mounts, proc.Mount{Path: path, From: from, Access: proc.Writable})
	}
	for _, path := range slices.Concat([]string{repository(b.Project)}, b.located(b.Policy.Read), b.located(b.Policy.StoreDirs), v.tools(), v.scripts(spec)) {
		v.reveal(path)
	}
	v.add(proc.Hidden, slices.DeleteFunc(sockets(), func(path string) bool { return !v.shows(path) || inAny(v.writable, path) })...)
	return v, nil
}

// add passes over a path that is missing, or is a link.
func (v *view) add(access proc.Access, paths ...string) {
	for _, path := range paths {
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink == 0 {
			v.mounts = append(v.mounts, proc.Mount{Path: disk.Resolved(path), Access: access})
		}
	}
}

// shows reports whether the command would find the machine's own file at path.
func (v *view) shows(path string) bool {
	governing := proc.Mount{Access: proc.ReadOnly}
	for _, m := range v.mounts {
		if in(m.Path, path) && cmp.Or(cmp.Compare(len(m.Path), len(governing.Path)), cmp.Compare(m.Access, governing.Access)) > 0 {
			governing = m
		}
	}
	return governing.Access != proc.Private && governing.Access != proc.Hidden
}

// reveal brings back, to be read, something that lies in a private folder. It
// follows no link that a command could have made, and uncovers no secret.
func (v *view) reveal(path string) {
	path = filepath.Clean(path)
	target, err := filepath.EvalSymlinks(path)
	if err != nil || !filepath.IsAbs(path) || inAny(v.untrusted, path) || inAny(v.secret, target) || slices.Contains(v.private, target) {
		return
	}
	for _, m := range []proc.Mount{{Path: target, Access: proc.ReadOnly}, {Path: path, From: target, Access: proc.Link}} {
		if !v.shows(m.Path) {
			// It brings the links that were made under it.
			v.mounts = append(slices.DeleteFunc(v.mounts, func(old proc.Mount) bool { return old.Access == proc.Link && in(m.Path, old.Path) }), m)
		}
	}
}

// sockets lists those that are bound now. A read-only mount does not keep a
// command from connecting to one.
func sockets() (paths []string) {
	table, _ := os.ReadFile("/proc/net/unix") // Without /proc, no sandbox starts.
	for line := range strings.Lines(string(table)) {
		if _, path, found := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); found {
			if info, err := os.Stat("/" + path); err == nil && info.Mode()&fs.ModeSocket != 0 && !in("/dev", "/"+path) {
				paths = append(paths, disk.Resolved("/"+path))
			}
		}
	}
	return paths
}

// secrets lists what no command may read: the state, the way into a shared
// store, and the held-out tests with every history and worktree that may hold them.
func (b Box) secrets() []string {
	paths := append([]string{b.State, cmp.Or(b.Copies, b.State)}, b.located([]string{cmp.Or(os.Getenv("PGPASSFILE"), "~/.pgpass")})...)
	for _, dir := range b.Holdouts() {
		paths = append(paths, dir, repository(b.Project))
		if repo := git.Find(dir); repo != nil {
			paths = append(append(paths, repo.Common), repo.Checkouts()...)
		}
	}
	for i, path := range paths {
		paths[i] = disk.Resolved(path)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) || path == os.DevNull })
}

// Holdouts lists the folders of held-out tests, without links.
func (b Box) Holdouts() (dirs []string) {
	if b.On() {
		for _, dir := range b.located(b.Policy.Holdouts) {
			dirs = append(dirs, disk.Resolved(dir))
		}
	}
	return dirs
}

// repository is the git folder of the repository that dir lies in, or "".
func repository(dir string) string {
	if repo := git.Find(dir); repo != nil {
		return repo.Common
	}
	return ""
}

// opened makes the folders that the settings let commands write to. One that
// held a secret or the project would let a command move that from under its mount.
func (b Box) opened(secret []string) (dirs []string, err error) {
	for _, named := range b.located(b.Policy.Write) {
		dir := disk.Resolved(named)
		holds := func(path string) bool { return in(dir, path) }
		if in(b.Project, named) && dir != named || holds(b.Project) || slices.ContainsFunc(secret, holds) || inAny(secret, dir) && !in(b.Project, dir) {
			return nil, fault.New(halt.IsolationUnsatisfiable, "sandbox_too_open", "sandbox.write names %s, which would open the whole project, "+
				"loopproof's state or the held-out tests, or is a link in the project\nName a narrower folder in %s.", named, proof.PolicyFile)
		}
		if _, err := os.Stat(dir); err != nil {
			if err := os.MkdirAll(dir, 0o755); err != nil {
				return nil, fault.Invalid("bad_settings", "cannot make the folder that sandbox.write names: %w", err)
			}
		}
		dirs = append(dirs, dir)
	}
	return dirs, nil
}

// located makes the settings' paths absolute. They start at the project, or at ~.
func (b Box) located(paths []string) (located []string) {
	for _, path := range paths {
		located = append(located, from(b.Project, expanded(path)))
	}
	return located
}

// expanded has the user's home folder in place of ~.
func expanded(path string) string {
	if userHome, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path+"/", "~/") {
		return userHome + path[1:]
	}
	return path
}

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func in(dir, path string) bool { return filepath.IsAbs(dir) && disk.Holds(dir, path) }

func inAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return in(dir, path) })
}
