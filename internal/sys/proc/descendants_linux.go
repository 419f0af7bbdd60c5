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

// adoptOrphans makes orphaned descendants our children, and reports whether it could. An
// emulator may refuse.
func adoptOrphans() bool { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil }

// unblockSignals unblocks every signal on this thread, for the child to inherit.
func unblockSignals() error {
	return os.NewSyscallError("sigprocmask", unix.PthreadSigmask(unix.SIG_SETMASK, &unix.Sigset_t{}, nil))
}

func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: unix.SIGKILL}
}

// processes lists what it can of the system's table.
func processes() (table []process) {
	entries, _ := os.ReadDir("/proc") // A partial list is useful, and kill retries.
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, ok := readProcess(pid); ok {
				table = append(table, p)
			}
		}
	}
	return table
}

// environmentOf gives the environment that a process started with, if we may read it.
func environmentOf(pid int) []byte {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return text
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
	const state, parent, group, started, ignored = 0, 1, 2, 19, 30
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= ignored {
		return process{}, false
	}
	p := process{pid: pid, zombie: fields[state] == "Z"}
	p.parent, _ = strconv.Atoi(fields[parent])
	p.group, _ = strconv.Atoi(fields[group])
	p.started, _ = strconv.ParseInt(fields[started], 10, 64)
	mask, _ := strconv.ParseUint(fields[ignored], 10, 64)
	p.ignoresInterrupt = mask&(1<<(unix.SIGINT-1)) != 0
	return p, true
}
