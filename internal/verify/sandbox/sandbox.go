// Package sandbox decides what each confined command can reach, and proc
// enforces it. Whatever is not granted here is read-only, and loopproof's state
// and the held-out tests are not there at all.
package sandbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
	"loopproof/internal/sys/proc"
)

// A Box is what one command is granted.
type Box struct {
	// Policy is nil where no sandbox was asked for. The Box then confines nothing.
	Policy *proof.Sandbox
	// State and its folder of Copies are hidden, and Project is read-only, but for what follows.
	State, Copies, Project string
	// Read and Write are paths of our own making. One that is missing, or is a
	// link, is left out: an earlier command may have put that there.
	Read, Write []string
	// Lent maps a path in a Write folder to the user's file that is written in its place.
	Lent map[string]string
	// Cache holds the caches of the commands that may trust each other's. Its
	// parent must be a folder that no command can write to.
	Cache string
	// Downloads is the Cache whose packages it finds, if that is not its own.
	Downloads string
	// Online gives the network to a command that is of no use without it.
	Online bool
	// mayFence lets a weaker confinement do, where bubblewrap does not work.
	mayFence bool
}

// On reports whether the Box confines.
func (b Box) On() bool { return b.Policy != nil }

// Reading also grants paths to read.
func (b Box) Reading(paths ...string) Box {
	b.Read = slices.Concat(b.Read, paths)
	return b
}

// Writing also grants paths to write.
func (b Box) Writing(paths ...string) Box {
	b.Write = slices.Concat(b.Write, paths)
	return b
}

// Run is proc.Run in the Box.
func (b Box) Run(ctx context.Context, spec proc.Spec) (proc.Result, error) {
	if !b.On() {
		return proc.Run(ctx, spec)
	}
	if b.mayFence && !canMount(ctx, nil) {
		return b.runFenced(ctx, spec)
	}
	v, err := b.view(ctx, spec)
	if err != nil {
		return proc.Result{Exit: -1}, err
	}
	spec.Env = slices.Concat(spec.Env, v.env)
	spec.Confinement = &proc.Confinement{Mounts: v.mounts, Online: b.Online || b.Policy.Network}
	if !spec.Confinement.Online {
		spec.Env = append(spec.Env, all.Ecosystems.Machine().Offline.List()...)
	}
	ended, err := proc.Run(ctx, spec)
	if errors.Is(err, proc.ErrCannotConfine) {
		err = fault.New(halt.IsolationUnsatisfiable, loop.SandboxUnavailable, "%w\n"+
			"It needs Linux, bubblewrap 0.8 or later (`apt install bubblewrap`), and user namespaces, which containers and AppArmor may forbid. "+
			`Provide them, or leave out --sandbox and "sandbox" in %s.`, err, proof.PolicyFile)
	}
	return ended, err
}

// Try finds out, before anything is spent, whether commands can run in the Box.
func (b Box) Try(ctx context.Context) error {
	if !b.On() {
		return nil
	}
	_, err := b.Run(ctx, nothing())
	return err
}

// nothing is a command that can fail only to start.
func nothing() proc.Spec {
	return proc.Spec{Argv: proc.Shell("exit"), Dir: string(filepath.Separator), Env: os.Environ()}
}

// Entrusted reports whether loopproof may write in a folder at a confined
// command's request: the owner has named it, and no command can lay links there.
func (b Box) Entrusted(dir string) bool {
	writable := slices.Concat(b.Write, b.located(b.Policy.Write))
	return slices.Contains(b.located(b.Policy.StoreDirs), dir) && !inAny(writable, dir) && !inAny(writable, disk.Resolved(dir)) &&
		!slices.ContainsFunc(writable, func(path string) bool { return in(disk.Resolved(dir), disk.Resolved(path)) })
}
