package allowance

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"loopproof/internal/core/budget"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
)

// An adapterStore is one scope's store in LoopExec's layout: policy.json, and a file
// for each call, numbered from 1. A call belongs to whoever creates the next
// file, so the limit holds even among processes with different state folders.
type adapterStore string

func storeOf(storeDir, scope string) adapterStore {
	return adapterStore(filepath.Join(storeDir, scope))
}

func (f adapterStore) policyFile() string { return filepath.Join(string(f), "policy.json") }
func (f adapterStore) callsDir() string   { return filepath.Join(string(f), "calls") }
func (f adapterStore) callFile(n int) string {
	return filepath.Join(f.callsDir(), fmt.Sprintf("call-%06d.json", n))
}

// exists reports whether the folder holds a scope's store.
func (f adapterStore) exists() bool {
	return isFile(f.callFile(1)) || isFile(f.policyFile()) && disk.IsDir(f.callsDir())
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func checkStoreDir(dir string) error {
	switch {
	case !filepath.IsAbs(dir) || !disk.IsDir(dir):
		return fault.Invalid("bad_store_dir", "--store-dir %q is not the absolute path of a folder that exists\nCreate one outside every workspace, and give its full path.", dir)
	case adapterStore(dir).exists():
		return fault.Invalid("bad_store_dir", "--store-dir %s is the folder of one scope\nGive the folder above it.", dir)
	}
	return nil
}

// read returns the pinned policy, which is nil in a store not yet begun, and
// the calls after the first skip.
func (f adapterStore) read(skip int) (*budget.Policy, []SourceCall, error) {
	// Writers make the folder, then the policy, then calls. Reading in the
	// opposite order never mistakes their progress for damage.
	listed := 0
	if skip == 0 {
		var err error
		if listed, err = f.list(); err != nil {
			return nil, nil, f.damaged(err)
		}
	}
	policy, err := ReadPolicy(f.policyFile())
	switch {
	case errors.Is(err, fs.ErrNotExist) && listed+skip == 0:
		return nil, nil, nil
	case err != nil:
		return nil, nil, f.damaged(err)
	case !disk.IsDir(f.callsDir()):
		return nil, nil, f.damaged(errors.New("it has a policy, but no folder of calls"))
	}
	var entries []SourceCall
	for n := skip + 1; ; n++ {
		e, err := f.call(n)
		if errors.Is(err, fs.ErrNotExist) && n > listed {
			return &policy, entries, nil
		} else if err != nil {
			return nil, nil, f.damaged(err)
		}
		entries = append(entries, e)
	}
}

// list counts the files of calls, less the hidden ones that file managers leave.
func (f adapterStore) list() (n int, err error) {
	files, err := os.ReadDir(f.callsDir())
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), ".") {
			n++
		}
	}
	return n, err
}

func (f adapterStore) damaged(cause error) error {
	return anomaly("store_damaged", "the store %s is damaged, so its calls cannot be counted: %w\n"+
		"Restore it from a backup. Or move it aside, and have the owner list its calls in a ledger for `loopproof budget import`.", f, cause)
}

const storeVersion = 1

type callFile struct {
	SchemaVersion int    `json:"schema_version"`
	Scope         string `json:"scope"`
	PolicyHash    string `json:"policy_hash"`
	ID            string `json:"call_id"`
	Phase         string `json:"phase"`
}

func (f adapterStore) call(n int) (SourceCall, error) {
	name := f.callFile(n)
	// A dangling link would read as absent, yet could never be created.
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return SourceCall{}, cmp.Or(err, fmt.Errorf("%s is not a plain file", name))
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return SourceCall{}, err
	}
	var c callFile
	if err := json.Unmarshal(data, &c); err != nil {
		return SourceCall{}, fmt.Errorf("%s: %w", name, err)
	}
	if c.SchemaVersion > storeVersion {
		return SourceCall{}, fmt.Errorf("%s has the schema_version %d, which takes a newer loopproof", name, c.SchemaVersion)
	}
	return newSourceCall(name, c.ID, c.Phase)
}

func encodePolicy(p budget.Policy) ([]byte, error) {
	return json.Marshal(policyFile{storeVersion, p.Scope, p.Allowance.MaxCalls, p.Allowance.PhaseLimits})
}

// create begins the store, or fails with fs.ErrExist.
func (f adapterStore) create(p budget.Policy) error {
	data, err := encodePolicy(p)
	if err != nil {
		return err
	}
	if err := cmp.Or(os.MkdirAll(f.callsDir(), 0o777), disk.SyncFolder(filepath.Dir(string(f)))); err != nil {
		return f.unwritable(err)
	}
	return f.publish(f.policyFile(), data)
}

// add writes call number n, or fails with fs.ErrExist.
func (f adapterStore) add(n int, p budget.Policy, call budget.Call) error {
	policy, err := encodePolicy(p)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(policy)
	data, err := json.Marshal(callFile{storeVersion, p.Scope, hex.EncodeToString(sum[:]), call.ID, call.Phase})
	if err != nil {
		return err
	}
	return f.publish(f.callFile(n), data)
}

// publish makes a file appear whole and durable, unless the name is taken.
func (f adapterStore) publish(name string, data []byte) error {
	err := disk.Create(name, string(f), append(data, '\n'), 0o644)
	if err == nil || errors.Is(err, fs.ErrExist) && isFile(name) {
		return err
	}
	return f.unwritable(err)
}

// unwritable does not wrap its cause: callers take fs.ErrExist for a lost race, and retry.
func (f adapterStore) unwritable(cause error) error {
	return fault.Invalid("bad_store_dir", "cannot file the call in %s: %s\nGive --store-dir a folder that you can write to, on a disk with space and hard links.", f, cause.Error())
}
