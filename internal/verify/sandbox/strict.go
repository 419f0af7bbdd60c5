package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/proc"
)

// Strict is the Box for code that may do harm. It confines even where no sandbox was
// asked for, and takes back the network and the folders that the settings open.
func (b Box) Strict() Box {
	policy := proof.Sandbox{}
	if b.mayFence = !b.On(); b.On() {
		policy.Read, policy.Holdouts = b.Policy.Read, b.Policy.Holdouts
	}
	b.Policy, b.Online = &policy, false
	return b
}

// runFenced stands in for bubblewrap. A fence has no layers, so the build caches start empty.
func (b Box) runFenced(ctx context.Context, spec proc.Spec) (ended proc.Result, err error) {
	var temp string
	if err = os.MkdirAll(b.Cache, 0o700); err == nil {
		temp, err = os.MkdirTemp("", "loopproof-")
	}
	if err != nil {
		return proc.Result{Exit: -1}, fmt.Errorf("cannot make the confined command's folders: %w", err)
	}
	defer func() { err = errors.Join(err, disk.RemoveAll(temp)) }()
	var l loan
	for _, c := range builds() {
		if c.place() != "" || !c.InProject {
			l.move(c, c.own(b.Cache))
		}
	}
	spec.Env = slices.Concat(spec.Env, l.env, all.Ecosystems.Machine().Offline.List(), []string{"TMPDIR=" + temp})
	spec.Fence = &proc.Fence{}
	for _, dir := range slices.Concat(b.Write, []string{b.Cache, temp}) {
		spec.Fence.Writable = append(spec.Fence.Writable, disk.Resolved(dir))
	}
	return proc.Run(ctx, spec)
}
