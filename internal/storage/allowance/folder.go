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

	"loopproof/internal/config"
	"loopproof/internal/core/budget"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
)

// A folder is one scope's store in LoopExec's layout: policy.json, and a file
// for each call, numbered from 1. Whoever creates the next file has that call,
// so it holds among processes that share nothing else.
type folder string

func folderOf(storeDir, scope string) folder { return folder(filepath.Join(storeDir, scope)) }

func (f folder) policyFile() string { return filepath.Join(string(f), "policy.json") }
func (f folder) callsDir() string   { return filepath.Join(string(f), "calls") }
func (f folder) callFile(n int) string {
	return filepath.Join(f.callsDir(), fmt.Sprintf("call-%06d.json", n))
}

// exists tells a scope's folder from any other.
func (f folder) exists() bool {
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
	case folder(dir).exists():
		return fault.Invalid("bad_store_dir", "--store-dir %s is the folder of one scope\nGive the folder above it.", dir)
	}
	return nil
}

// read returns the pinned policy, which is nil in a store not yet begun, and
// the calls after the first skip.
func (f folder) read(skip int) (*budget.Policy, []Entry, error) {
	// Writers make the folder, then the policy, then calls. Reading in the
	// opposite order never mistakes their progress for damage.
	listed := 0
	if skip == 0 {
		var err error
		if listed, err = f.list(); err != nil {
			return nil, nil, f.damaged(err)
		}
	}
	policy, err := config.ReadAllowance(f.policyFile())
	switch {
	case errors.Is(err, fs.ErrNotExist) && listed+skip == 0:
		return nil, nil, nil
	case err != nil:
		return nil, nil, f.damaged(err)
	case !disk.IsDir(f.callsDir()):
		return nil, nil, f.damaged(errors.New("it has a policy, but no folder of calls"))
	}
	var entries []Entry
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
func (f folder) list() (n int, err error) {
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

func (f folder) damaged(cause error) error {
	return anomaly("store_damaged", "the store %s is damaged, so its calls cannot be counted: %w\n"+
		"Restore it from a backup. Or move it aside, and have the owner list its calls in a ledger for `loopproof budget import`.", f, cause)
}

const filedVersion = 1

type filedPolicy struct {
	SchemaVersion int            `json:"schema_version"`
	Scope         string         `json:"scope"`
	MaxCalls      int            `json:"max_calls"`
	PhaseLimits   map[string]int `json:"phase_limits"`
}

type filedCall struct {
	SchemaVersion int    `json:"schema_version"`
	Scope         string `json:"scope"`
	PolicyHash    string `json:"policy_hash"`
	ID            string `json:"call_id"`
	Phase         string `json:"phase"`
}

func (f folder) call(n int) (Entry, error) {
	name := f.callFile(n)
	// A dangling link would read as absent, yet could never be created.
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return Entry{}, cmp.Or(err, fmt.Errorf("%s is not a plain file", name))
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return Entry{}, err
	}
	var c filedCall
	if err := json.Unmarshal(data, &c); err != nil {
		return Entry{}, fmt.Errorf("%s: %w", name, err)
	}
	if c.SchemaVersion > filedVersion {
		return Entry{}, fmt.Errorf("%s has the schema_version %d, which takes a newer loopproof", name, c.SchemaVersion)
	}
	return newEntry(name, c.ID, c.Phase)
}

func encodePolicy(p budget.Policy) ([]byte, error) {
	return json.Marshal(filedPolicy{filedVersion, p.Scope, p.Allowance.MaxCalls, p.Allowance.PhaseLimits})
}

// create begins the store, or fails with fs.ErrExist.
func (f folder) create(p budget.Policy) error {
	data, err := encodePolicy(p)
	if err != nil {
		return err
	}
	if err := cmp.Or(os.MkdirAll(f.callsDir(), 0o777), disk.SyncFolder(filepath.Dir(string(f)))); err != nil {
		return f.unwritable(err)
	}
	return f.publish(f.policyFile(), data)
}

// add files call number n, or fails with fs.ErrExist.
func (f folder) add(n int, p budget.Policy, call budget.Call) error {
	policy, err := encodePolicy(p)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(policy)
	data, err := json.Marshal(filedCall{filedVersion, p.Scope, hex.EncodeToString(sum[:]), call.ID, call.Phase})
	if err != nil {
		return err
	}
	return f.publish(f.callFile(n), data)
}

// publish makes a file appear whole and durable, unless the name is taken.
func (f folder) publish(name string, data []byte) error {
	err := disk.Create(name, string(f), append(data, '\n'), 0o644)
	if err == nil || errors.Is(err, fs.ErrExist) && isFile(name) {
		return err
	}
	return f.unwritable(err)
}

// unwritable does not wrap its cause, which could pass for a lost race.
func (f folder) unwritable(cause error) error {
	return fault.Invalid("bad_store_dir", "cannot file the call in %s: %s\nGive --store-dir a folder that you can write to, on a disk with space and hard links.", f, cause.Error())
}
