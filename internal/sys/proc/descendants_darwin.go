package proc

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const descriptorsDir = "/dev/fd"

func executable() (string, error) { return os.Executable() }

// adoptOrphans reports false, since macOS gives every orphan to launchd.
func adoptOrphans() bool { return false }

func unblockSignals() error { return nil }

func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// processes lists what it can of the system's table.
func processes() (table []process) {
	const zombie = 5 // SZOMB, of sys/proc.h
	rows, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range rows {
		p, e := &rows[i].Proc, &rows[i].Eproc
		table = append(table, process{
			pid: int(p.P_pid), parent: int(e.Ppid), group: int(e.Pgid), started: p.P_starttime.Nano(),
			zombie: p.P_stat == zombie, ignoresInterrupt: p.P_sigignore&(1<<(unix.SIGINT-1)) != 0,
		})
	}
	return table
}

// environmentOf gives the arguments and the environment that a process started with. The
// system withholds those of other users, and the environment of its own programs.
func environmentOf(pid int) []byte {
	text, _ := unix.SysctlRaw("kern.procargs2", pid)
	return text
}
