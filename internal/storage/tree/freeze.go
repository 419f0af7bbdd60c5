package tree

import (
	"context"
	"path"
	"slices"
	"strings"

	"loopproof/internal/storage/git"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/redact"
)

// Freeze records the rules in force at root now: every .gitignore, those above
// root included; each repository's info/exclude, core.excludesFile and
// core.ignoreCase; and the tracked files that would otherwise be left out.
// It needs neither git nor a repository.
func Freeze(root string, o Options) (*Rules, error) {
	l, err := uncachedLister(root)
	if err != nil {
		return nil, err
	}
	return freeze(context.Background(), l, o, nil)
}

// commitState stands in for the ignore files on disk when rules are frozen at a commit.
type commitState struct {
	// onlyTracked leaves the ignore files to the disk, so that the commit only says what is tracked.
	onlyTracked bool

	ignores map[string]string // by folder, relative to the root
	above   map[string]string // by folder, relative to the repository's top
	repos   map[string]bool   // true for a submodule read at its commit, false for one taken as present
	tracked []trackedList
	// settings holds each repository's, by the top of its work tree.
	settings map[string]git.ScopedSettings
}

// governs reports whether the folder's ignore file is read from the commit, and not
// from the disk.
func (h *commitState) governs(dir string) bool {
	if h == nil || h.onlyTracked {
		return false
	}
	for ; dir != ""; dir = dir[:strings.LastIndexByte(dir[:len(dir)-1], '/')+1] {
		if recorded, ok := h.repos[dir]; ok {
			return recorded
		}
	}
	return true
}

func (h *commitState) settingsOf(r *git.Repo) git.ScopedSettings {
	if h == nil {
		return git.ScopedSettings{}
	}
	return h.settings[r.Top]
}

type freezer struct {
	*Rules
	root  string
	past  *commitState
	lists []trackedList
	memo  *trackedMemo
	// dotenvs are the .env files in the folders whose ignore files are the commit's.
	dotenvs []string
}

// pendingFolder is a folder that waits to be visited.
type pendingFolder struct {
	folderState
	fold     bool
	children []child
}

func freeze(ctx context.Context, l *lister, o Options, past *commitState) (*Rules, error) {
	r, err := newRules(o)
	if err != nil {
		return nil, err
	}
	f := &freezer{Rules: r, root: l.root, past: past, memo: l.loadTrackedMemo(past)}
	if past != nil {
		for _, t := range past.tracked {
			if _, err := f.track(t); err != nil {
				return nil, err
			}
		}
	}
	fold, err := f.addOuterRepo(ctx)
	if err != nil {
		return nil, err
	}
	seen := 0
	for level := []pendingFolder{{fold: fold}}; len(level) > 0; {
		if seen += len(level); seen > MaxFiles || level[0].depth > MaxDepth {
			return nil, tooBig(l.root, &level[0].folderState)
		}
		if err := parallel(ctx, len(level), func(i int) error {
			// A folder that cannot be listed hides nothing: the scan will refuse it.
			level[i].children, _ = l.listForFreeze(level[i].path)
			return nil
		}); err != nil {
			return nil, err
		}
		var next []pendingFolder
		for i := range level {
			if next, err = f.visit(ctx, &level[i], next); err != nil {
				return nil, err
			}
		}
		level = next
	}
	if err := f.keepDotenvsIgnored(ctx, l, o); err != nil {
		return nil, err
	}
	if err := f.keepTracked(fold); err != nil {
		return nil, err
	}
	f.memo.save()
	return r, nil
}

// keepDotenvsIgnored leaves out the .env files that are ignored now, though not by the
// commit's rules. To count one would be to store its secrets.
func (f *freezer) keepDotenvsIgnored(ctx context.Context, l *lister, o Options) error {
	counting := slices.DeleteFunc(f.dotenvs, f.Ignored)
	if len(counting) == 0 {
		return nil
	}
	now, err := freeze(ctx, l, o, nil)
	if err != nil {
		return err
	}
	for _, file := range counting {
		if dir, name := path.Split(file); now.Ignored(file) {
			f.addIgnore(dir, "", "/"+EscapeGlob(name), false)
		}
	}
	return nil
}

// addOuterRepo adds the ignore rules of the repository that root lies in. If that
// repository ignores all of root and tracks nothing in it, as a repository of
// dotfiles does, its rules are left out.
func (f *freezer) addOuterRepo(ctx context.Context) (fold bool, err error) {
	repo := git.Find(f.root)
	if repo == nil {
		return false, nil
	}
	tracked, fold, err := f.addRepo(ctx, repo, "")
	if err != nil {
		return false, err
	}
	disowned := false
	for at := 0; at < len(repo.Prefix); {
		dir := repo.Prefix[:at]
		text := ""
		if f.past.governs("") {
			text = f.past.above[dir]
		} else if text, err = readIgnore(repo.Top, dir); err != nil {
			return false, err
		}
		f.addIgnore("", repo.Prefix[at:], text, fold)
		at += strings.IndexByte(repo.Prefix[at:], '/') + 1
		disowned = disowned || ignoresAncestor(f.ignores[""], len(repo.Prefix)-at)
	}
	if disowned && !tracked {
		delete(f.ignores, "")
	}
	return fold, nil
}

// ignoresAncestor reports whether files ignore the folder above the root whose path
// is short bytes shorter than the root's.
func ignoresAncestor(files []*ignoreFile, short int) bool {
	for _, file := range slices.Backward(files) {
		path := file.above[:len(file.above)-short-1]
		fromOwnFolder := *file
		fromOwnFolder.above = ""
		if p := fromOwnFolder.match(path, true); p != nil {
			return !p.negated
		}
	}
	return false
}

// addRepo adds what a repository says of the folder dir, apart from its .gitignore files.
func (f *freezer) addRepo(ctx context.Context, repo *git.Repo, dir string) (tracked, fold bool, err error) {
	var config git.Settings
	governed := f.past.governs(dir)
	if err := both(
		func() (err error) {
			if config = f.past.settingsOf(repo).All; config == nil {
				config, err = repo.Settings(ctx)
			}
			return err
		},
		func() (err error) { tracked, err = f.track(trackedByIndex(repo, dir)); return err },
	); err != nil {
		return false, false, err
	}
	fold = config.On("core.ignorecase")
	info, file := "", repo.ExcludeFile()
	if governed {
		config = f.past.settingsOf(repo).User
	} else if info, err = disk.ReadText(file); err != nil {
		return false, false, unreadable(file, err)
	}
	f.addIgnore(dir, repo.Prefix, config.GlobalExcludes(repo.Top), fold)
	f.addIgnore(dir, repo.Prefix, info, fold)
	return tracked, fold, nil
}

// visit records one folder, and appends to next the subfolders that can count.
func (f *freezer) visit(ctx context.Context, d *pendingFolder, next []pendingFolder) ([]pendingFolder, error) {
	was := d.class
	f.recognise(f.root, &d.folderState, d.children)
	switch {
	case d.class == excluded:
		f.worktrees[d.path] = true
	case d.class != was:
		f.targets[d.path] = true
	case d.class == counted:
		if err := f.addCounted(ctx, d); err != nil {
			return nil, err
		}
	}
	if !f.reaches(&d.folderState) {
		return next, nil
	}
	f.arrive(&d.folderState)
	for _, c := range d.children {
		if c.kind != kindFolder {
			continue
		}
		if p := f.enter(&d.folderState, c.name); f.reaches(&p) {
			next = append(next, pendingFolder{folderState: p, fold: d.fold})
		}
	}
	return next, nil
}

func (f *freezer) addCounted(ctx context.Context, d *pendingFolder) (err error) {
	if d.environment {
		f.environments[d.path] = true
	}
	if len(d.children) > 0 && (f.names().mayBeSource(d.name()) || d.belowBuilder && d.path != "") {
		f.sources[d.path] = true
	}
	fromHistory := f.past.governs(d.path)
	if d.path != "" && holdsAny(d.children, ".git") && (!fromHistory || f.repos[d.path]) {
		if repo := git.Open(disk.Under(f.root, d.path)); repo != nil {
			f.repos[d.path] = true
			f.leadTo(d.path)
			if _, d.fold, err = f.addRepo(ctx, repo, d.path); err != nil {
				return err
			}
		}
	}
	text := ""
	if fromHistory {
		text = f.past.ignores[d.path]
		for _, c := range d.children {
			if c.kind == kindFile && redact.IsDotenv(c.name) {
				f.dotenvs = append(f.dotenvs, d.path+c.name)
			}
		}
	} else if holdsAny(d.children, ".gitignore") {
		text, err = readIgnore(f.root, d.path)
	}
	f.addIgnore(d.path, "", text, d.fold)
	return err
}

// readIgnore reads a folder's .gitignore. Like git, it follows no link.
func readIgnore(root, dir string) (string, error) {
	file := disk.Under(root, dir+".gitignore")
	st, err := lstat(file)
	if disk.Gone(err) || err == nil && st.kind() != kindFile {
		return "", nil
	}
	text, err := disk.ReadText(file)
	if err != nil {
		return "", unreadable(file, err)
	}
	return text, nil
}
