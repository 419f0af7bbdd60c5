package check

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"loopproof/internal/config"
	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/toolfiles"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
)

// Terms are a project's settings and the flags that add to them.
type Terms struct {
	Settings config.Settings
	Flags    config.Flags
	// Holdout is the folder of held-out tests that a flag names, as an
	// absolute path. It overrides the settings'.
	Holdout string
}

// LoadTerms reads the settings in the project's folder.
func LoadTerms(project string, flags config.Flags, holdout string) (t Terms, err error) {
	t.Flags, t.Holdout = flags, holdout
	if t.Settings, _, err = config.Load(project); err != nil {
		return t, fault.Invalid("bad_settings", "%w", err)
	}
	return t, nil
}

// HoldoutDir is the folder of held-out tests, or "".
func (t Terms) HoldoutDir(project string) string {
	dir := cmp.Or(t.Holdout, t.Settings.Holdout)
	if dir == "" {
		return ""
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(project, dir)
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	return dir
}

// TreeOptions says what joins and what leaves the project's tree.
func (t Terms) TreeOptions(project string) tree.Options {
	o := tree.Options{Include: config.Counted(t.Settings, t.Flags), RunFilters: config.Confinement(t.Settings, t.Flags) == nil}
	if rel, inside := disk.Within(project, t.HoldoutDir(project)); inside {
		o.Exclude = []string{tree.EscapeGlob(rel), tree.EscapeGlob(rel) + "/**"}
	}
	return o
}

// Snapshot freezes the project's ignore rules, and stores its tree.
func (t Terms) Snapshot(ctx context.Context, h *home.Home, project string) (*tree.Tree, *tree.Rules, error) {
	snapshot, rules, err := h.Blobs.Capture(ctx, project, t.TreeOptions(project))
	return snapshot, rules, Unreadable(err)
}

// Unreadable gives the failure to read a project its halt reason. A store that
// cannot take the files is no fault of the project's.
func Unreadable(err error) error {
	if err == nil || errors.Is(err, blob.ErrUnwritable) {
		return err
	}
	return fault.Invalid("tree_unreadable", "%w", err)
}

// Policy freezes the policy for a base tree.
func (t Terms) Policy(ctx context.Context, h *home.Home, project string, base *tree.Tree) (proof.Policy, error) {
	p, err := config.Resolve(t.Settings, t.Flags, h.Blobs.Files(base), project)
	if err != nil {
		return p, fault.Invalid("bad_settings", "%w", err)
	}
	p.Hide(t.Holdout)
	dir := t.HoldoutDir(project)
	if dir == "" {
		return p, nil
	}
	if disk.Holds(dir, project) {
		return p, badHoldout(dir, "holds the project itself")
	}
	p.Holdout, err = StoreHoldout(ctx, h, dir)
	return p, err
}

func badHoldout(dir, why string) error {
	return fault.Invalid("bad_holdout", "the held-out folder %s %s\nName a folder of tests that is laid out like the project.", dir, why)
}

// StoreHoldout stores a folder of held-out tests.
func StoreHoldout(ctx context.Context, h *home.Home, dir string) (proof.TreeID, error) {
	if !disk.IsDir(dir) {
		return "", badHoldout(dir, "does not exist")
	}
	// The folder may well be ignored by the repository around it.
	o := tree.Options{Include: []string{"**"}}
	for _, name := range (toolfiles.Known().BytecodeFolders + all.Ecosystems.DependencyFolders()).List() {
		o.Exclude = append(o.Exclude, "**/"+name+"/**")
	}
	held, _, err := h.Blobs.Capture(ctx, dir, o)
	if err != nil {
		return "", Unreadable(err)
	}
	if held.Len() == 0 {
		return "", badHoldout(dir, "is empty")
	}
	return home.IDOf(held), nil
}

// NoChecks is the error for a policy under which nothing can be proven.
func NoChecks(project string) error {
	return fault.Invalid("no_checks", "no check was found in %s, so nothing could be proven\n"+
		"Name one with --check 'COMMAND', or set proof.test in %s.", project, proof.PolicyFile)
}

// DigestInputs digests the files and $VARIABLES that a policy declares, and
// its sandbox, so that no result from outside that is fresh inside it.
func DigestInputs(project string, p proof.Policy) (string, error) {
	if len(p.Inputs) == 0 && !p.Sandboxed() {
		return "", nil
	}
	digest := sha256.New()
	if box := p.Sandbox; box != nil {
		fmt.Fprintf(digest, "sandbox %t %q %q\n", box.Network, box.Read, box.Write)
	}
	for _, input := range p.Inputs {
		if name, ok := strings.CutPrefix(input, "$"); ok {
			value, set := os.LookupEnv(strings.Trim(name, "{}"))
			fmt.Fprintf(digest, "%q %t %q\n", input, set, value)
			continue
		}
		for _, glob := range []string{input, input + "/**"} {
			paths, err := doublestar.Glob(os.DirFS(project), glob, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
			if err != nil {
				return "", fault.Invalid("bad_settings", "the input %q: %w", input, err)
			}
			for _, path := range slices.Sorted(slices.Values(paths)) {
				fmt.Fprintf(digest, "%q %s\n", path, DigestFile(filepath.Join(project, path)))
			}
		}
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}

// DigestCheckout is DigestInputs for checks that use your own packages. Installing others makes every result stale.
func DigestCheckout(project string, p proof.Policy) (string, error) {
	dirs := []string{""}
	for _, c := range p.Checks {
		dirs = append(dirs, c.Dir)
	}
	inputs, err := DigestInputs(project, p)
	if installed := all.Ecosystems.InstalledIn(project, slices.Compact(slices.Sorted(slices.Values(dirs)))); installed != "" {
		inputs = fmt.Sprintf("%x", sha256.Sum256([]byte(inputs+installed)))
	}
	return inputs, err
}

// DigestFile is a file's SHA-256, or a few words on why it has none: a check
// sees that state too.
func DigestFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "not a file"
	}
	f, err := os.Open(path)
	if err != nil {
		return "unreadable"
	}
	defer f.Close()
	digest := sha256.New()
	if _, err := io.Copy(digest, f); err != nil {
		return "unreadable"
	}
	return hex.EncodeToString(digest.Sum(nil))
}
