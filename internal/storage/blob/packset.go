package blob

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"loopproof/internal/sys/disk"
)

// packSet is the packs of a store as last listed. They stay open, so they can
// still be read after another process has merged them away.
type packSet struct {
	dir     string
	mu      sync.RWMutex
	list    []*pack  // largest first
	broken  []string // packs with no readable index
	damaged sync.Map // of damage
	// anyDamage spares each lookup the map while that is empty.
	anyDamage atomic.Bool
}

// damage names a copy that failed its hash. Its marker on disk keeps every
// process from counting on that copy, so the content gets stored again.
type damage struct {
	sum  Sum
	pack string
}

func (ps *packSet) refresh() error {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	err := ps.relist()
	for attempt := 0; disk.Gone(err) && attempt < 20; attempt++ { // merged away since it was listed
		err = ps.relist()
	}
	if err != nil {
		return fmt.Errorf("cannot read the store: %w", err)
	}
	// Without markers, damage is only found again later.
	markers, _ := os.ReadDir(filepath.Join(ps.dir, damagedDir))
	for _, marker := range markers {
		if d, ok := parseDamage(marker.Name()); ok {
			ps.note(d)
		}
	}
	return nil
}

func parseDamage(marker string) (damage, bool) {
	text, pack, _ := strings.Cut(marker, "-")
	sum, err := ParseSum(text)
	return damage{sum, pack}, err == nil
}

func (ps *packSet) relist() error {
	files, err := os.ReadDir(filepath.Join(ps.dir, packDir))
	if err != nil && !disk.Gone(err) {
		return err
	}
	unopened := map[string]bool{}
	for _, file := range files {
		unopened[file.Name()] = true
	}
	ps.list = slices.DeleteFunc(ps.list, func(p *pack) bool {
		listed := unopened[p.name]
		delete(unopened, p.name)
		if !listed {
			_ = p.close() // it was only read
		}
		return !listed
	})
	ps.broken = nil
	for name := range unopened {
		switch p, err := openPack(filepath.Join(ps.dir, packDir, name)); {
		case errors.Is(err, errBadPack):
			ps.broken = append(ps.broken, name)
		case err != nil:
			return err
		default:
			ps.list = append(ps.list, p)
		}
	}
	slices.SortFunc(ps.list, func(a, b *pack) int { return cmp.Compare(b.size, a.size) })
	return nil
}

func openPack(path string) (*pack, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	var p *pack
	info, err := f.Stat()
	if err == nil {
		p, err = readPack(info.Name(), f, info.Size())
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return p, nil
}

func (p *pack) close() error { return p.file.(io.Closer).Close() }

func (ps *packSet) close() (err error) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	for _, p := range ps.list {
		err = errors.Join(err, p.close())
	}
	ps.list = nil
	return err
}

func (ps *packSet) count() int {
	ps.mu.RLock()
	defer ps.mu.RUnlock()
	return len(ps.list)
}

func (ps *packSet) note(d damage) {
	ps.damaged.Store(d, true)
	ps.anyDamage.Store(true)
}

func (ps *packSet) isDamaged(sum Sum, p *pack) bool {
	if !ps.anyDamage.Load() {
		return false
	}
	_, ok := ps.damaged.Load(damage{sum, p.name})
	return ok
}

// wasDamaged reports whether damage could be why a blob cannot be found.
func (ps *packSet) wasDamaged(sum Sum) (found bool) {
	ps.damaged.Range(func(d, _ any) bool {
		found = d.(damage).sum == sum
		return !found
	})
	ps.mu.RLock()
	defer ps.mu.RUnlock()
	return found || len(ps.broken) > 0
}

func (ps *packSet) has(sum Sum) bool { return ps.holder(sum) != "" }

// holder names the first pack with a copy that is not known to be damaged.
func (ps *packSet) holder(sum Sum) string {
	ps.mu.RLock()
	defer ps.mu.RUnlock()
	for _, p := range ps.list {
		if _, ok := p.find(sum); ok && !ps.isDamaged(sum, p) {
			return p.name
		}
	}
	return ""
}

// sound reports whether a pack is still there, with no damage known.
func (ps *packSet) sound(name string) bool {
	ps.mu.RLock()
	defer ps.mu.RUnlock()
	return !ps.anyDamage.Load() && slices.ContainsFunc(ps.list, func(p *pack) bool { return p.name == name })
}

// get returns the first sound copy of a blob.
func (ps *packSet) get(sum Sum) ([]byte, bool) {
	ps.mu.RLock()
	defer ps.mu.RUnlock()
	for _, p := range ps.list {
		if row, ok := p.find(sum); ok {
			if data, err := p.read(row); err == nil {
				return data, true
			}
			ps.markDamaged(sum, p)
		}
	}
	return nil, false
}

func (ps *packSet) markDamaged(sum Sum, p *pack) {
	ps.note(damage{sum, p.name})
	// A reader may have no right to write, and reports the damage either way.
	_ = os.WriteFile(filepath.Join(ps.dir, damagedDir, sum.String()+"-"+p.name), nil, 0o600)
}
