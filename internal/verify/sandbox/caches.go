package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/proc"
)

// A cache is a folder in which a tool keeps what it has built or downloaded.
// What is planted in the user's own would run in their next build, so a command
// writes to a layer above it.
type cache struct{ ecosystem.Cache }

func caches(list []ecosystem.Cache) (wrapped []cache) {
	for _, c := range list {
		wrapped = append(wrapped, cache{c})
	}
	return wrapped
}

// builds are the caches that a command writes to as it goes. Without layers
// they start empty, as do those with no usual place.
func builds() []cache { return caches(all.Ecosystems.Machine().BuildCaches) }

// downloads hold packages and programs, so only what an Online command adds to
// them lasts. Without layers, the user's own are read-only.
func downloads() []cache {
	general := []ecosystem.Cache{{Variable: "XDG_CACHE_HOME", Usual: "~/.cache"}}
	return caches(append(general, all.Ecosystems.Machine().Downloads...))
}

// place is where the user keeps a cache, or "".
func (c cache) place() string {
	dir := os.Getenv(c.Variable)
	if dir == "" && c.Saved != nil {
		dir = c.Saved(c.Variable)
	}
	if rest, cached := strings.CutPrefix(c.Usual, "~/.cache/"); dir == "" && cached {
		dir = filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), "~/.cache"), rest)
	}
	dir, _, _ = strings.Cut(cmp.Or(dir, c.Usual), string(os.PathListSeparator))
	if dir = expanded(dir); !filepath.IsAbs(dir) {
		return ""
	}
	return filepath.Join(dir, c.Within)
}

// own is a cache's folder under one of ours.
func (c cache) own(dir string) string { return filepath.Join(dir, strings.ToLower(c.Variable)) }

// layers holds what is added to the caches. It lies beside the Cache, where no
// command can put a link in a layer's place.
func layers(cacheDir string) string { return cacheDir + "-layers" }

// A loan is how a command gets its caches.
type loan struct {
	layered bool
	mounts  []proc.Mount
	env     []string
}

// layer shows the folders under at path. What is written there is kept in top, if that is set.
func (l *loan) layer(path, top string, under ...string) {
	if l.layered {
		l.mounts = append(l.mounts, proc.Mount{Path: path, Access: proc.Layered, From: top, Under: under})
	}
}

// move points a tool at another folder than the user's.
func (l *loan) move(c cache, dir string) { l.env = append(l.env, c.Variable+"="+dir) }

// lend adds the caches to a view, in layers if this machine can mount them.
func (b Box) lend(ctx context.Context, v *view) error {
	err := os.MkdirAll(b.Cache, 0o700)
	for _, c := range downloads() {
		err = cmp.Or(err, os.MkdirAll(b.added(c), 0o700))
	}
	if err != nil {
		return fmt.Errorf("cannot make the sandbox's caches: %w", err)
	}
	l := b.loan(v, true)
	if !canMount(ctx, l.mounts) {
		l = b.loan(v, false)
	}
	v.mounts, v.env = append(v.mounts, l.mounts...), append(v.env, l.env...)
	return nil
}

// added is the folder of what has been added to a cache of downloads.
func (b Box) added(c cache) string { return c.own(layers(cmp.Or(b.Downloads, b.Cache))) }

func (b Box) loan(v *view, layered bool) loan {
	l := loan{layered: layered}
	for _, c := range builds() {
		switch dir, ok := v.foundation(c.place()); {
		case inAny(v.writable, dir):
		case ok && layered && c.Usual != "":
			l.layer(dir, c.own(layers(b.Cache)), dir)
		case dir != "" || !c.InProject:
			l.move(c, c.own(b.Cache))
		}
	}
	for _, c := range downloads() {
		dir, ok := v.foundation(c.place())
		_, err := os.Lstat(dir)
		lacking := dir != "" && os.IsNotExist(err) && !inAny(v.writable, dir)
		switch added := b.added(c); {
		case ok && b.Online:
			l.layer(dir, added, dir)
		case ok:
			l.layer(dir, "", dir, added)
		case lacking && b.Online:
			l.move(c, added)
			l.mounts = append(l.mounts, proc.Mount{Path: added, Access: proc.Writable})
		case lacking:
			l.move(c, added)
			l.mounts = append(l.mounts, proc.Mount{Path: added, Access: proc.ReadOnly})
			l.layer(added, "", added)
		}
	}
	return l
}

// foundation resolves a folder of the user's, and reports whether a layer may
// lie on it: it must neither uncover nor cover anything that the view settles.
func (v *view) foundation(dir string) (string, bool) {
	target := disk.Resolved(dir)
	info, err := os.Stat(target)
	holds := func(path string) bool { return in(target, path) }
	return target, err == nil && info.IsDir() && !inAny(v.untrusted, dir) && !inAny(v.untrusted, target) &&
		!slices.ContainsFunc(slices.Concat(v.untrusted, v.private), holds)
}

// tried remembers what canMount has found out.
var tried sync.Map

// canMount tries layers out. They need bubblewrap 0.11, Linux 5.11, and file
// systems that allow them.
func canMount(ctx context.Context, mounts []proc.Mount) bool {
	key := fmt.Sprint(mounts)
	if works, known := tried.Load(key); known {
		return works.(bool)
	}
	trial := nothing()
	trial.Confinement = &proc.Confinement{Mounts: mounts}
	ended, err := proc.Run(context.WithoutCancel(ctx), trial)
	works := err == nil && ended.OK()
	tried.Store(key, works)
	return works
}
