package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/sys/disk"
)

// clonedSettings name the author, and decide what `git status` calls a change.
var clonedSettings = []string{
	"user.name", "user.email", "core.attributesfile", "core.autocrlf", "core.eol", "core.excludesfile", "core.filemode", "core.ignorecase",
	"core.precomposeunicode", "core.symlinks",
}

// outerAttributesFile holds what a subfolder's clone knows of the attributes above it.
// Named by core.attributesFile, it yields to the subfolder's own.
const outerAttributesFile = "info/outer-attributes"

// Clone writes a new git folder at gitDir, with r's HEAD, branches, tags, index,
// author and filters. It has no remotes or hooks, and borrows r's objects through
// alternates. Whatever was at gitDir is removed.
//
// If r was found from a subfolder, the clone gets a history of one commit, which
// holds that subfolder as it is in HEAD, and subfolderExcludes as its info/exclude.
func (r *Repo) Clone(ctx context.Context, gitDir, subfolderExcludes string) error {
	c := &cloner{source: r, dir: gitDir}
	if err := c.build(ctx, subfolderExcludes); err != nil {
		return errors.Join(err, os.RemoveAll(gitDir))
	}
	return nil
}

const alternatesFile = "objects/info/alternates"

// alternates is the text by which a clone borrows the repository's objects.
func (r *Repo) alternates() string {
	return QuotePath(filepath.ToSlash(filepath.Join(r.Common, "objects"))) + "\n"
}

// RelinkClone points the clone whose work tree is dst at r's objects, which may
// have moved. It writes through no link, and leaves alone a repository that
// borrows nothing.
func (r *Repo) RelinkClone(dst string) error {
	root, err := os.OpenRoot(dst)
	if err != nil {
		return err
	}
	defer root.Close()
	name := disk.Under(".git", alternatesFile)
	if err := root.Remove(name); disk.Gone(err) {
		return nil
	} else if err != nil {
		return err
	}
	return root.WriteFile(name, []byte(r.alternates()), 0o666)
}

// cloner writes a git folder by hand. `git clone` would run the project's
// upload hooks, and leave a remote to push to.
type cloner struct {
	source *Repo
	dir    string
	files  map[string]string
}

func (c *cloner) build(ctx context.Context, subfolderExcludes string) error {
	config, err := c.source.Settings(ctx)
	if err != nil {
		return err
	}
	head, err := peel(ctx, c.source.Top, "HEAD")
	if err != nil {
		return err
	}
	c.files = map[string]string{alternatesFile: c.source.alternates()}
	if c.source.Prefix != "" {
		if c.files[outerAttributesFile], err = c.source.outerAttributes(); err != nil {
			return err
		} else if c.files[outerAttributesFile] != "" {
			config["core.attributesfile"] = ".git/" + outerAttributesFile
		}
	}
	c.files["config"] = c.config(config)
	switch branch, err := run(ctx, c.source.Top, "symbolic-ref", "--quiet", "HEAD"); {
	case err == nil:
		c.files["HEAD"] = "ref: " + branch + "\n"
	case saidNo(err):
		c.files["HEAD"] = head + "\n"
	default:
		return err
	}
	if c.source.Prefix == "" {
		return errors.Join(c.addHistory(ctx), c.writeFiles(), c.copyFilterFiles(config))
	}
	c.files["info/exclude"] = subfolderExcludes
	if err := errors.Join(c.writeFiles(), c.copyFilterFiles(config)); err != nil || head == "" {
		return err
	}
	return c.commitSubfolder(ctx, head)
}

func (c *cloner) config(from Settings) string {
	text := "[core]\n\trepositoryformatversion = 0\n"
	if c.source.usesSHA256() {
		text = "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256\n"
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	set := func(key, value string) {
		section, name, _ := strings.Cut(key, ".")
		if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
			section, name = fmt.Sprintf(`%s "%s"`, section, quote.Replace(name[:dot])), name[dot+1:]
		}
		text += fmt.Sprintf("[%s]\n\t%s = \"%s\"\n", section, name, quote.Replace(value))
	}
	set("core.bare", "false")
	set("core.hooksPath", os.DevNull)
	set("core.fsmonitor", "false")
	set("gc.auto", "0")
	set("maintenance.auto", "false")
	for _, key := range slices.Concat(clonedSettings, from.driverKeys()) {
		if value, ok := from[key]; ok {
			set(key, value)
		}
	}
	// LFS finds a store in its usual place through the alternates. One that was put elsewhere is shared.
	if store := from["lfs.storage"]; filepath.IsAbs(store) {
		set("lfs.storage", store)
	} else if store != "" {
		set("lfs.storage", filepath.Join(c.source.Common, store))
	}
	return text
}

func (c *cloner) addHistory(ctx context.Context) error {
	refs, err := run(ctx, c.source.Top, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags")
	if err != nil {
		return err
	}
	if refs != "" {
		c.files["packed-refs"] = refs + "\n"
	}
	wanted := map[string]string{"shallow": c.source.Common, "info/exclude": c.source.Common, "info/attributes": c.source.Common}
	own, err := os.ReadDir(c.source.gitDir)
	if err != nil {
		return err
	}
	for _, file := range own {
		if file.Name() == "index" || strings.HasPrefix(file.Name(), "sharedindex.") {
			wanted[file.Name()] = c.source.gitDir
		}
	}
	for name, dir := range wanted {
		if c.files[name], err = disk.ReadText(disk.Under(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func (c *cloner) writeFiles() error {
	if err := os.RemoveAll(c.dir); err != nil {
		return err
	}
	for _, dir := range []string{"objects/info", "objects/pack", "refs/heads", "refs/tags", "info"} {
		if err := os.MkdirAll(disk.Under(c.dir, dir), 0o777); err != nil {
			return err
		}
	}
	for name, text := range c.files {
		if text != "" {
			if err := os.WriteFile(disk.Under(c.dir, name), []byte(text), 0o666); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *cloner) commitSubfolder(ctx context.Context, head string) error {
	tree, err := run(ctx, c.source.Top, "rev-parse", "--verify", "--quiet", head+":"+strings.TrimSuffix(c.source.Prefix, "/"))
	if saidNo(err) {
		return nil
	} else if err != nil {
		return err
	}
	inClone := func(input string, args ...string) (string, error) {
		return runWithInput(ctx, filepath.Dir(c.dir), input, append([]string{"--git-dir=" + c.dir}, args...)...)
	}
	signatures, err := run(ctx, c.source.Top, "cat-file", "commit", head)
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
	commit, err := inClone(fmt.Sprintf("%s\n%s as of %s\n", object, c.source.Prefix, head), "hash-object", "-w", "-t", "commit", "--stdin")
	if err != nil {
		return err
	}
	if _, err := inClone("", "update-ref", "HEAD", commit); err != nil {
		return err
	}
	_, err = inClone("", "read-tree", commit)
	return err
}
