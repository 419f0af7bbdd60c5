package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const descriptorsDir = "/proc/self/fd"

// executable names this very binary, even after an upgrade has replaced it.
func executable() (string, error) { return "/proc/self/exe", nil }

// becomeReaper makes orphaned descendants our children, and unblocks every
// signal on this thread, for the child to inherit.
func becomeReaper() error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	return os.NewSyscallError("sigprocmask", unix.PthreadSigmask(unix.SIG_SETMASK, &unix.Sigset_t{}, nil))
}

func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: unix.SIGKILL}
}

// straysRemain reports whether descendants are alive though we have no child left.
// On Linux that cannot be, since orphans become our children.
func straysRemain(int) bool { return false }

// signalDescendants signals everything below us. Errors mean that a process is
// gone, or is not ours to signal.
func signalDescendants(leader int, sig syscall.Signal, spareLeader bool) {
	for _, p := range descendants() {
		if spareLeader && p.pid == leader {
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
		// This reaches forks too quick for the listing. The child has its own
		// session, so every group but ours holds only descendants.
		if sig == unix.SIGKILL && p.group > 1 && p.group != os.Getpid() {
			_ = unix.Kill(-p.group, sig)
		}
	}
}

type process struct {
	pid, parent, group       int
	zombie, ignoresInterrupt bool
}

// descendants lists parents before their children.
func descendants() []process {
	entries, _ := os.ReadDir("/proc") // A partial list is useful, and kill retries.
	children := map[int][]process{}
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, ok := readProcess(pid); ok {
				children[p.parent] = append(children[p.parent], p)
			}
		}
	}
	found := children[os.Getpid()]
	delete(children, os.Getpid())
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
		delete(children, found[i].pid)
	}
	return found
}

func readProcess(pid int) (process, bool) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return process{}, false
	}
	return parseStat(pid, stat)
}

func parseStat(pid int, stat []byte) (process, bool) {
	// The fields follow the program's name, which may hold any character.
	const state, parent, group, ignored = 0, 1, 2, 30
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= ignored {
		return process{}, false
	}
	p := process{pid: pid, zombie: fields[state] == "Z"}
	p.parent, _ = strconv.Atoi(fields[parent])
	p.group, _ = strconv.Atoi(fields[group])
	mask, _ := strconv.ParseUint(fields[ignored], 10, 64)
	p.ignoresInterrupt = mask&(1<<(unix.SIGINT-1)) != 0
	return p, true
}
