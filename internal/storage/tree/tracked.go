package tree

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"loopproof/internal/storage/blob"
	"loopproof/internal/storage/git"
	"loopproof/internal/sys/codec"
	"loopproof/internal/sys/slash"
)

// A trackedList is the files that a git index or a commit tracks. In a large project
// it takes long to go through, so trackedMemo caches what freezing needs of it.
type trackedList struct {
	// version changes whenever the list does. It is "" if that cannot be told.
	version string
	// list gives paths from the root, sorted.
	list func() ([]git.IndexEntry, error)
}

// trackedByIndex is the index of a repository that lies at dir.
func trackedByIndex(r *git.Repo, dir string) trackedList {
	t := trackedList{list: sync.OnceValues(func() ([]git.IndexEntry, error) {
		index, err := r.Index()
		for i := 0; i < len(index) && dir != ""; i++ {
			index[i].Path = dir + index[i].Path
		}
		return index, err
	})}
	if st, err := lstat(r.IndexFile()); err == nil && st.kind() == kindFile && st.settled(time.Now()) {
		t.version = string(st.append([]byte(dir + "\x00" + r.Prefix + "\x00")))
	}
	return t
}

// track caches its findings as paths, each with one of these prefixes.
const (
	someFile     = "f"
	submoduleAt  = "m"
	sourceFolder = "s"
)

// track notes the submodules, and the folders named like a tool's that hold
// tracked files. It reports whether anything is tracked.
func (f *freezer) track(t trackedList) (bool, error) {
	f.lists = append(f.lists, t)
	names, err := json.Marshal(f.names().Names)
	if err != nil {
		return false, err
	}
	facts, err := f.memo.compute(t, "folders "+string(names), func(index []git.IndexEntry) (facts []string) {
		found, previous := map[string]bool{}, ""
		for _, e := range index {
			if e.Submodule {
				found[submoduleAt+e.Path+"/"] = true
			}
			folder := slash.Dir(e.Path)
			for d := folder; d != "" && d != previous; d = slash.Dir(d) {
				if f.names().mayBeSource(d[strings.LastIndexByte(d, '/')+1:]) {
					found[sourceFolder+d+"/"] = true
				}
			}
			previous = folder
		}
		if len(index) > 0 {
			found[someFile] = true
		}
		return sortedKeys(found)
	})
	for _, fact := range facts {
		if dir, ok := strings.CutPrefix(fact, submoduleAt); ok {
			f.repos[dir] = true
			f.leadTo(dir)
		} else if dir, ok := strings.CutPrefix(fact, sourceFolder); ok {
			f.sources[dir] = true
		}
	}
	return len(facts) > 0, err
}

// keepTracked adds to the rules the tracked files that they would otherwise leave
// out. With fold, it adds them as the disk spells them too.
func (f *freezer) keepTracked(fold bool) error {
	rules, err := json.Marshal(f.Rules)
	if err != nil {
		return err
	}
	var kept []string
	for _, t := range f.lists {
		paths, err := f.memo.compute(t, string(rules), f.leftOut)
		if err != nil {
			return err
		}
		kept = append(kept, paths...)
	}
	if fold {
		s := speller{f.memo.lister, map[string][]string{}}
		for _, path := range slices.Clone(kept) {
			kept = append(kept, s.spell(path))
		}
	}
	for _, path := range kept {
		f.tracked[path] = true
		f.leadTo(path)
	}
	return nil
}

func (r *Rules) leftOut(index []git.IndexEntry) (paths []string) {
	c := cursor{rules: r}
	for _, e := range index {
		in := c.seek(e.Path)
		if e.Submodule || in.path == e.Path {
			continue
		}
		if class := r.fileClass(in, e.Path); class == ignored || class == cache {
			paths = append(paths, e.Path)
		}
	}
	return paths
}

const trackedCache = "tracked"

// A trackedMemo caches results that were computed from trackedLists, from one freeze
// of a root to the next.
type trackedMemo struct {
	*lister
	key       string
	old, used map[string]string
}

// loadTrackedMemo loads the cache. Freezes at a commit have one of their own.
func (l *lister) loadTrackedMemo(past *commitState) *trackedMemo {
	m := &trackedMemo{lister: l, old: map[string]string{}, used: map[string]string{}}
	if past != nil {
		m.key = "commit"
	}
	if l.store != nil {
		for d := (codec.Decoder{Rest: l.store.readCache(trackedCache, l.root, m.key)}); d.More(); {
			question := d.Text()
			m.old[question] = d.Text()
		}
	}
	return m
}

// compute returns the result of work on a list, from the cache if the list has not
// changed. question is the cache key: it must cover everything but the list that the
// result depends on.
func (m *trackedMemo) compute(t trackedList, question string, work func([]git.IndexEntry) []string) (answer []string, err error) {
	key := blob.SumOf(append(codec.AppendString(nil, t.version), question...)).String()
	if record, known := m.old[key]; known {
		for d := (codec.Decoder{Rest: record}); d.More(); {
			answer = append(answer, d.Text())
		}
		m.used[key] = record
		return answer, nil
	}
	index, err := t.list()
	if err != nil {
		return nil, err
	}
	answer = work(index)
	if t.version != "" {
		var record []byte
		for _, item := range answer {
			record = codec.AppendString(record, item)
		}
		m.used[key] = string(record)
	}
	return answer, nil
}

func (m *trackedMemo) save() {
	if m.store == nil || maps.Equal(m.old, m.used) {
		return
	}
	var body []byte
	for question, record := range m.used {
		body = codec.AppendString(codec.AppendString(body, question), record)
	}
	m.store.writeCache(trackedCache, m.root, m.key, body)
}
