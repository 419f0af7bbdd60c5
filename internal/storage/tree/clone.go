package tree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"loopproof/internal/sys/disk"
)

// clonedSettings name the author, and decide what `git status` calls a change.
var clonedSettings = []string{"user.name", "user.email", "core.autocrlf", "core.eol", "core.filemode", "core.ignorecase", "core.symlinks"}

// CloneGit gives dst, created if absent, a repository of its own with the
// project's HEAD, branches, tags, index and author, and does the same for each
// submodule. It has no remotes or hooks, borrows the project's objects through
// alternates, and comes with no work-tree files. A repository already in dst is
// only pointed at the project's objects, which may have moved.
//
// A project that is a subfolder of a repository gets a history of one commit,
// which holds that subfolder as it is in HEAD. With no repository or no git,
// CloneGit does nothing.
func CloneGit(ctx context.Context, project, dst string) (err error) {
	if project, err = realRoot(project); err != nil {
		return err
	}
	source := findRepo(project)
	if _, noGit := exec.LookPath("git"); source == nil || errors.Is(noGit, exec.ErrNotFound) {
		return nil
	}
	if dst, err = makeRoot(dst); err != nil {
		return err
	}
	if disk.Holds(dst, project) {
		return fmt.Errorf("cannot copy the history of %s into %s, which holds it", project, dst)
	}
	if err := cloneRepo(ctx, source, dst); err != nil {
		return fmt.Errorf("cannot copy the git history of %s: %w", project, err)
	}
	return nil
}

func cloneRepo(ctx context.Context, source *repo, dst string) error {
	index, err := source.index()
	if err != nil || source.prefix != "" && len(index) == 0 {
		return err // a repository that tracks nothing here is not this project's
	}
	gitDir := filepath.Join(dst, ".git")
	if st, err := lstat(gitDir); err != nil || st.kind() != kindFolder {
		c := &cloner{source: source, dir: tempBeside(gitDir)}
		if err := c.build(ctx); err != nil {
			return errors.Join(err, os.RemoveAll(c.dir))
		}
		if err := errors.Join(removeIfThere(gitDir), os.Rename(c.dir, gitDir)); err != nil {
			return err
		}
	} else if err := borrowAgain(source, dst); err != nil {
		return err
	}
	dirs := newFolders(dst)
	for _, e := range index {
		if e.submodule && checkPath(e.path) == nil {
			if err := cloneSubmodule(ctx, source, dirs, e.path); err != nil {
				return errors.Join(err, dirs.relock())
			}
		}
	}
	return dirs.relock()
}

const alternatesFile = "objects/info/alternates"

// alternates is the text by which a clone borrows the repository's objects.
func (r *repo) alternates() string {
	return quotePath(filepath.ToSlash(filepath.Join(r.common, "objects"))) + "\n"
}

// borrowAgain writes through no link that a builder may have left, and leaves
// alone a repository that borrows nothing.
func borrowAgain(source *repo, dst string) error {
	root, err := os.OpenRoot(dst)
	if err != nil {
		return err
	}
	defer root.Close()
	name := onDisk(".git", alternatesFile)
	if err := root.Remove(name); gone(err) {
		return nil
	} else if err != nil {
		return err
	}
	return root.WriteFile(name, []byte(source.alternates()), 0o666)
}

func cloneSubmodule(ctx context.Context, source *repo, dirs *folders, path string) error {
	if found, k, err := dirs.reach(path); err != nil || found != "" && k != kindFolder {
		return err
	}
	if _, k, err := newFolders(source.top).reach(source.prefix + path); err != nil || k != kindFolder {
		return err
	}
	if err := dirs.make(path); err != nil {
		return err
	}
	if sub := openRepo(onDisk(source.top, source.prefix+path)); sub != nil {
		return cloneRepo(ctx, sub, onDisk(dirs.root, path))
	}
	return nil
}

// cloner writes a git folder by hand. `git clone` would run the project's
// upload hooks, and leave a remote to push to.
type cloner struct {
	source *repo
	dir    string
	files  map[string]string
}

func (c *cloner) build(ctx context.Context) error {
	config, err := readSettings(ctx, c.source.top)
	if err != nil {
		return err
	}
	head, err := peel(ctx, c.source.top, "HEAD")
	if err != nil {
		return err
	}
	c.files = map[string]string{
		"config":       c.config(config),
		alternatesFile: c.source.alternates(),
	}
	switch branch, err := git(ctx, c.source.top, "symbolic-ref", "--quiet", "HEAD"); {
	case err == nil:
		c.files["HEAD"] = "ref: " + branch + "\n"
	case saidNo(err):
		c.files["HEAD"] = head + "\n"
	default:
		return err
	}
	if c.source.prefix == "" {
		return errors.Join(c.addHistory(ctx), c.writeFiles())
	}
	if err := errors.Join(c.addOuterIgnores(), c.writeFiles()); err != nil || head == "" {
		return err
	}
	return c.commitSubfolder(ctx, head)
}

func (c *cloner) config(from settings) string {
	text := "[core]\n\trepositoryformatversion = 0\n"
	if c.source.usesSHA256() {
		text = "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256\n"
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	set := func(key, value string) {
		section, name, _ := strings.Cut(key, ".")
		text += fmt.Sprintf("[%s]\n\t%s = \"%s\"\n", section, name, quote.Replace(value))
	}
	set("core.bare", "false")
	set("core.hooksPath", os.DevNull)
	set("core.fsmonitor", "false")
	set("gc.auto", "0")
	set("maintenance.auto", "false")
	for _, key := range clonedSettings {
		if value, ok := from[key]; ok {
			set(key, value)
		}
	}
	return text
}

func (c *cloner) addHistory(ctx context.Context) error {
	refs, err := git(ctx, c.source.top, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags")
	if err != nil {
		return err
	}
	if refs != "" {
		c.files["packed-refs"] = refs + "\n"
	}
	wanted := map[string]string{"shallow": c.source.common, "info/exclude": c.source.common, "info/attributes": c.source.common}
	own, err := readFolder(c.source.gitDir)
	if err != nil {
		return err
	}
	for _, file := range own {
		if file.name == "index" || strings.HasPrefix(file.name, "sharedindex.") {
			wanted[file.name] = c.source.gitDir
		}
	}
	for name, dir := range wanted {
		if c.files[name], err = readText(onDisk(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// addOuterIgnores carries over the patterns from above a subfolder that mean the same at any depth.
func (c *cloner) addOuterIgnores() error {
	text, err := readText(onDisk(c.source.common, "info/exclude"))
	dir := ""
	for name := range strings.SplitSeq(strings.TrimSuffix(c.source.prefix, "/"), "/") {
		more, readErr := readIgnore(c.source.top, dir)
		text, dir, err = text+"\n"+more, dir+name+"/", errors.Join(err, readErr)
	}
	for line := range strings.SplitSeq(text, "\n") {
		if p, ok := parsePattern(line, false); ok && (!p.anchored || p.segments[0].deep()) {
			c.files["info/exclude"] += line + "\n"
		}
	}
	return err
}

func (c *cloner) writeFiles() error {
	if err := os.RemoveAll(c.dir); err != nil {
		return err
	}
	for _, dir := range []string{"objects/info", "objects/pack", "refs/heads", "refs/tags", "info"} {
		if err := os.MkdirAll(onDisk(c.dir, dir), 0o777); err != nil {
			return err
		}
	}
	for name, text := range c.files {
		if text != "" {
			if err := os.WriteFile(onDisk(c.dir, name), []byte(text), 0o666); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *cloner) commitSubfolder(ctx context.Context, head string) error {
	tree, err := git(ctx, c.source.top, "rev-parse", "--verify", "--quiet", head+":"+strings.TrimSuffix(c.source.prefix, "/"))
	if saidNo(err) {
		return nil
	} else if err != nil {
		return err
	}
	inClone := func(input string, args ...string) (string, error) {
		return gitWithInput(ctx, filepath.Dir(c.dir), input, append([]string{"--git-dir=" + c.dir}, args...)...)
	}
	signatures, err := git(ctx, c.source.top, "cat-file", "commit", head)
	if err != nil {
		return err
	}
	object := "tree " + tree + "\n"
	header, _, _ := strings.Cut(signatures, "\n\n")
	for line := range strings.SplitSeq(header, "\n") {
		if strings.HasPrefix(line, "author ") || strings.HasPrefix(line, "committer ") {
			object += line + "\n"
		}
	}
	commit, err := inClone(fmt.Sprintf("%s\n%s as of %s\n", object, c.source.prefix, head), "hash-object", "-w", "-t", "commit", "--stdin")
	if err != nil {
		return err
	}
	if _, err := inClone("", "update-ref", "HEAD", commit); err != nil {
		return err
	}
	_, err = inClone("", "read-tree", commit)
	return err
}
