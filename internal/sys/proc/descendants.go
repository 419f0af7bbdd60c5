//go:build linux || darwin

package proc

import (
	"bytes"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A process is a row of the system's table.
type process struct {
	pid, parent, group int
	// started tells apart two processes that have had one pid.
	started                  int64
	zombie, ignoresInterrupt bool
}

type processID struct {
	pid     int
	started int64
}

func (p process) id() processID { return processID{p.pid, p.started} }

// pollInterval is how often a family that does not adopt looks for new members.
const pollInterval = 100 * time.Millisecond

// A family is the descendants of this process.
//
// Where we adopt orphans, they are simply all that is below us. Elsewhere an orphan goes
// to init, and may have left our child's group and session, as the commands of an agent's
// CLI do. So a process is also a member if it was one when we last looked, if it is in a
// member's group, or if its environment has our mark.
type family struct {
	// mark is a variable that the child is given, or "" where we adopt.
	mark string

	mu sync.Mutex
	// known says of each process that we last saw whether it is a member.
	known  map[processID]bool
	groups map[int]bool
}

// follow keeps track of a child that leads its own group, for as long as this process lives.
func (f *family) follow(child int) {
	if f.mark == "" {
		return
	}
	f.groups = map[int]bool{child: true}
	go func() {
		for range time.Tick(pollInterval) {
			f.members()
		}
	}()
}

// members lists the family. A process that forks meanwhile may be missed, until the next call.
func (f *family) members() []process {
	f.mu.Lock()
	defer f.mu.Unlock()
	self, table := os.Getpid(), processes()
	var found []process
	children, inGroup := map[int][]process{}, map[int][]process{}
	known, groups := make(map[processID]bool, len(table)), map[int]bool{}
	admit := func(candidates ...process) {
		for _, p := range candidates {
			if !known[p.id()] && p.pid != self {
				known[p.id()], found = true, append(found, p)
			}
		}
	}
	for _, p := range table {
		children[p.parent], inGroup[p.group] = append(children[p.parent], p), append(inGroup[p.group], p)
		was, seen := f.known[p.id()]
		if known[p.id()] = false; p.parent == self || was || f.groups[p.group] || !seen && f.marks(p) {
			admit(p)
		}
	}
	for i := 0; i < len(found); i++ {
		admit(children[found[i].pid]...)
		// The child has its own session, so every group but ours holds only descendants.
		if group := found[i].group; group > 1 && group != self && !groups[group] {
			groups[group] = true
			admit(inGroup[group]...)
		}
	}
	if f.mark != "" && len(table) > 0 {
		f.known, f.groups = known, groups
	}
	return found
}

func (f *family) marks(p process) bool {
	return f.mark != "" && bytes.Contains(environmentOf(p.pid), []byte(f.mark))
}

// straysRemain reports whether members are alive though we have no child left.
func (f *family) straysRemain() bool {
	return f.mark != "" && slices.ContainsFunc(f.members(), func(p process) bool { return !p.zombie })
}

// signal signals every member but spared. Errors mean that a process is gone, or is not
// ours to signal.
func (f *family) signal(sig syscall.Signal, spared int) {
	for _, p := range f.members() {
		if p.pid == spared {
			continue
		}
		send := sig
		// A shell makes its background jobs ignore SIGINT.
		if sig == unix.SIGINT && p.ignoresInterrupt {
			send = unix.SIGTERM
		}
		_ = unix.Kill(p.pid, send)
		// A stopped process acts on a polite signal only once it is continued.
		if sig != unix.SIGKILL {
			_ = unix.Kill(p.pid, unix.SIGCONT)
		}
		// This reaches forks too quick for the listing.
		if sig == unix.SIGKILL && p.group > 1 && p.group != os.Getpid() {
			_ = unix.Kill(-p.group, sig)
		}
	}
}
