package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/git"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
)

// A Copy is a working copy of a project, in which its commands work as they do
// at home and from which nothing reaches it.
type Copy struct {
	Home      *home.Home
	Project   string
	Rules     *tree.Rules
	Root      string
	NoHistory bool
	// Without lists folders that are left out of the neighbours' copies.
	Without []string
}

// CopyRoot says where under dir a copy of the project goes. It keeps the
// project's name, and lies deep enough for "../.." in a manifest to stay in dir.
func CopyRoot(dir, project string, files ecosystem.Files) string {
	depth := 1
	for _, rel := range all.Ecosystems.Outside(files) {
		depth = max(depth, strings.Count(rel+"/", "../"))
	}
	names := strings.Split(filepath.ToSlash(strings.TrimPrefix(project, filepath.VolumeName(project))), "/")
	root := dir
	for i := len(names) - depth; i < len(names); i++ {
		if i < 0 || names[i] == "" {
			root = filepath.Join(root, "_")
		} else {
			root = filepath.Join(root, names[i])
		}
	}
	return root
}

// Create gives the copy the project's present history, and copies of the
// neighbouring folders that the manifests in files depend on.
func (c *Copy) Create(ctx context.Context, files ecosystem.Files) error {
	if err := os.MkdirAll(c.Root, 0o755); err != nil {
		return err
	}
	if err := disk.RemoveAll(filepath.Join(c.Root, ".git")); err != nil {
		return err
	}
	if !c.NoHistory {
		if err := tree.CloneGit(ctx, c.Project, c.Root); err != nil {
			return fmt.Errorf("cannot copy the project's history: %w", err)
		}
	}
	for _, rel := range all.Ecosystems.Outside(files) {
		if err := c.bring(ctx, filepath.FromSlash(rel)); err != nil {
			return fmt.Errorf("cannot copy %s, which the project depends on: %w", rel, err)
		}
	}
	for _, d := range all.Ecosystems.Members {
		if name := d.Dependencies.Inherited; name != "" && name != filepath.Base(c.Root) && slices.ContainsFunc(d.Layout.Manifests.List(), all.Ecosystems.Open(files).Has) {
			if err := c.inherit(ctx, name); err != nil {
				return fmt.Errorf("cannot copy the %s above the project: %w", name, err)
			}
		}
	}
	return nil
}

// inherit puts a folder of packages above the copy, if the project has none and uses one above
// itself, as a worktree does that lies within its main checkout.
func (c *Copy) inherit(ctx context.Context, name string) error {
	for dir := c.Project; !disk.Holds(dir, c.Root) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		// A tool's cache, such as .vite, is no package.
		if entries, _ := os.ReadDir(filepath.Join(dir, name)); !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name()[0] != '.' }) {
			continue
		} else if dir == c.Project {
			break
		}
		copies, err := c.Home.Blobs.SyncFolder(ctx, dir, filepath.Dir(c.Root), name, c.Rules)
		if err != nil || git.MainCheckout(c.Project) != dir {
			return err
		}
		return c.adoptLinks(dir, name, copies.Links)
	}
	return disk.RemoveAll(filepath.Join(filepath.Dir(c.Root), name))
}

// adoptLinks points a workspace's links, copied from the main checkout's folder of packages, at this copy's code.
func (c *Copy) adoptLinks(main, packages string, links []string) (err error) {
	for _, link := range links {
		if own, inside := disk.Within(main, disk.Resolved(disk.Under(main, link))); inside && !strings.Contains(own, packages) {
			copied := disk.Under(filepath.Dir(c.Root), link)
			err = errors.Join(err, os.Remove(copied), os.Symlink(disk.Under(c.Root, own), copied))
		}
	}
	return err
}

func (c *Copy) bring(ctx context.Context, rel string) error {
	from, to := filepath.Join(c.Project, rel), filepath.Join(c.Root, rel)
	_, above := disk.Within(from, c.Project)
	if info, err := os.Stat(from); err != nil || !info.IsDir() || above {
		return nil //nolint:nilerr // The checks say, in their own words, what they miss.
	}
	t, rules, err := c.Home.Blobs.Capture(ctx, from, tree.Options{})
	if err != nil {
		return err
	}
	if _, err := c.Home.Blobs.SyncIgnored(ctx, from, to, rules); err != nil {
		return err
	}
	if err := c.Home.Blobs.Checkout(ctx, to, rules, t); err != nil {
		return err
	}
	for _, dir := range c.Without {
		if under, inside := disk.Within(from, dir); inside {
			err = errors.Join(err, disk.RemoveAll(filepath.Join(to, under)))
		}
	}
	return err
}

// Fill makes the copy hold exactly t, and the ignored files of the folder
// ignored, pointed at the copy's own code.
func (c *Copy) Fill(ctx context.Context, t *tree.Tree, ignored string) error {
	return c.fillWithout(ctx, t, ignored, nil)
}

// fillWithout is Fill, but for the ignored files and folders that without picks.
func (c *Copy) fillWithout(ctx context.Context, t *tree.Tree, ignored string, without func(path string) bool) error {
	copies, err := c.Home.Blobs.SyncWithout(ctx, ignored, c.Root, c.Rules, without)
	if err != nil {
		return fmt.Errorf("cannot copy the project's ignored files: %w", err)
	}
	if err := c.Home.Blobs.Checkout(ctx, c.Root, c.Rules, t); err != nil {
		return err
	}
	if err := all.Ecosystems.Relocate(c.Project, c.Root, copies.Files, copies.Links); err != nil {
		return fmt.Errorf("cannot point the installed dependencies at the copy: %w", err)
	}
	return nil
}
