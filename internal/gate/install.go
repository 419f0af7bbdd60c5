package gate

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"loopproof/internal/agent"
	agents "loopproof/internal/agent/all"
	"loopproof/internal/config"
	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/report/text"
	"loopproof/internal/storage/home"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/verify/check"
)

// An Action is what becomes of a file.
type Action string

// The actions.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Removed   Action = "removed"
	Unchanged Action = "unchanged"
)

// An Edit is what init does to one file.
type Edit struct {
	Path   string `json:"path"`
	Action Action `json:"action"`
	// Agent is the host that reads it, if it is for one.
	Agent string `json:"agent,omitempty"`

	content []byte
}

// Install writes the instructions and the hosts' hooks, and returns the checks
// that it found. If any file cannot be understood, it writes none.
func Install(ctx context.Context, h *home.Home, project string, hosts []*agent.Descriptor, version string) ([]Edit, []proof.Check, error) {
	terms, err := check.LoadTerms(project, config.Flags{}, "")
	if err != nil {
		return nil, nil, err
	}
	now, _, err := terms.Snapshot(ctx, h, project)
	if err != nil {
		return nil, nil, err
	}
	policy, err := terms.Policy(ctx, h, project, now)
	if err != nil {
		return nil, nil, err
	}
	instructions, err := planEdit(project, config.InstructionsFile, func(old []byte) ([]byte, error) {
		// A new file would hide advice under the older name, so that is carried over.
		if advice, _ := config.Instructions(project); old == nil && advice != "" {
			old = []byte(advice)
		}
		return text.Instructions(old, policy.Checks, func(c proof.Check) string { return all.Ecosystems.SingleTest(c, h.Blobs.Files(now)) })
	})
	if err != nil {
		return nil, nil, err
	}
	edits, err := planHooks(project, hosts, (*agent.Descriptor).Install)
	if err != nil {
		return nil, nil, err
	}
	if len(hosts) > 0 && UsesKeptCopy() {
		if err := keepCopy(version); err != nil {
			return nil, nil, err
		}
	}
	edits = append([]Edit{instructions}, edits...)
	return edits, policy.Checks, applyEdits(project, edits)
}

// Uninstall takes the hosts' hooks out and, with the last of them, the part of
// the instructions that Install wrote.
func Uninstall(project string, hosts []*agent.Descriptor) ([]Edit, error) {
	edits, err := planHooks(project, hosts, (*agent.Descriptor).Uninstall)
	if err != nil {
		return nil, err
	}
	if err := applyEdits(project, edits); err != nil || slices.ContainsFunc(agents.Hosts(), func(h *agent.Descriptor) bool { return h.HasHooks(project) }) {
		return edits, err
	}
	instructions, err := planEdit(project, config.InstructionsFile, func(old []byte) ([]byte, error) { return text.WithoutInstructions(old), nil })
	if err != nil {
		return edits, err
	}
	return append(edits, instructions), applyEdits(project, []Edit{instructions})
}

func planHooks(project string, hosts []*agent.Descriptor, edit func(*agent.Descriptor, []byte, string) ([]byte, error)) (edits []Edit, err error) {
	for _, host := range hosts {
		e, err := planEdit(project, host.Hooks.File, func(old []byte) ([]byte, error) { return edit(host, old, HookProgram()) })
		if err != nil {
			return nil, err
		}
		e.Agent = host.Name
		edits = append(edits, e)
	}
	return edits, nil
}

// planEdit works out an edit, and writes nothing. Nil content, before or after,
// means that there is no file.
func planEdit(project, name string, edit func(old []byte) ([]byte, error)) (Edit, error) {
	e := Edit{Path: name, Action: Updated}
	old, err := os.ReadFile(filepath.Join(project, name))
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		e.content, err = edit(old)
	}
	switch {
	case err != nil:
		return e, fault.Invalid("bad_agent_settings", "cannot edit %s: %w\nMend that file, and run this again. It was left as it is.", name, err)
	case bytes.Equal(old, e.content):
		e.Action = Unchanged
	case old == nil:
		e.Action = Created
	case e.content == nil:
		e.Action = Removed
	}
	return e, nil
}

func applyEdits(project string, edits []Edit) error {
	for _, e := range edits {
		var err error
		switch file := filepath.Join(project, e.Path); e.Action {
		case Unchanged:
		case Removed:
			err = os.Remove(file)
			// Remove the folders that this leaves empty.
			for dir := filepath.Dir(file); dir != project; dir = filepath.Dir(dir) {
				if info, _ := os.Lstat(dir); info == nil || !info.IsDir() || os.Remove(dir) != nil {
					break
				}
			}
		default:
			err = disk.Replace(file, disk.Bytes(e.content))
		}
		if err != nil {
			return fault.Invalid("project_unwritable", "cannot write %s: %w", e.Path, err)
		}
	}
	return nil
}
