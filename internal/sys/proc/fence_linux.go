package proc

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"
	"unsafe"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// fenceName, as argv[0], makes this binary fence itself in and become the child. The
// writable folders follow it, then "--", the child's path, and its argv.
const fenceName = "child-fence"

// scopedABI is the first Landlock that keeps signals in. It came with Linux 6.12.
const scopedABI = 6

// auditArch is how seccomp names this architecture, or 0 where we have no filter.
func auditArch() uint32 {
	return map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
}

func (j *job) fence(f *Fence) error {
	if abi, err := ll.LandlockGetABIVersion(); err != nil || abi < scopedABI || auditArch() == 0 {
		return fmt.Errorf("%w: it needs Landlock, as Linux 6.12 has it", ErrCannotConfine)
	}
	self, err := executable()
	j.Path, j.Argv = self, slices.Concat([]string{fenceName}, f.Writable, []string{"--", j.Path}, j.Argv)
	return err
}

// init runs on the main thread, which then has the filter and calls exec.
func init() {
	end := slices.Index(os.Args, "--")
	if end < 1 || os.Args[0] != fenceName || len(os.Args) < end+3 {
		return
	}
	err := landlock.V6.Restrict(
		landlock.RODirs("/"),
		landlock.RWFiles(os.DevNull, "/dev/zero").IgnoreIfMissing(),
		landlock.RWDirs(os.Args[1:end]...).WithRefer().IgnoreIfMissing(),
	)
	if err == nil {
		err = forbidSockets()
	}
	if err == nil {
		err = syscall.Exec(os.Args[end+1], os.Args[end+2:], os.Environ())
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", fenceName, err)
	syscall.Exit(126)
}

// forbidSockets covers what this Landlock does not: UDP, and sockets with a path. Only a
// connected pair of streams can still be made, as runtimes do to talk to their children.
func forbidSockets() error {
	const (
		// These are offsets in struct seccomp_data.
		number, arch, secondArgument = 0, 4, 24
		otherABI                     = 0x40000000
		socketTypeMask               = 0xf

		load    = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		equal   = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		atLeast = unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K
		and     = unix.BPF_ALU | unix.BPF_AND | unix.BPF_K
		answer  = unix.BPF_RET | unix.BPF_K
	)
	// Jt and Jf count the instructions to skip. Every jump leads to one of the last two.
	filter := []unix.SockFilter{
		{Code: load, K: arch},
		{Code: equal, K: auditArch(), Jf: 9},
		{Code: load, K: number},
		{Code: atLeast, K: otherABI, Jt: 7},
		{Code: equal, K: unix.SYS_SOCKET, Jt: 6},
		{Code: equal, K: unix.SYS_IO_URING_SETUP, Jt: 5},
		{Code: equal, K: unix.SYS_SOCKETPAIR, Jf: 3},
		{Code: load, K: secondArgument},
		{Code: and, K: socketTypeMask},
		{Code: equal, K: unix.SOCK_DGRAM, Jt: 1},
		{Code: answer, K: unix.SECCOMP_RET_ALLOW},
		{Code: answer, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := syscall.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	return nil
}
