package proc

import (
	"fmt"
	"os/exec"
	"slices"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// profile denies all that it does not list. The services are those that look up users and keep logs.
const profile = `(version 1)
(deny default)
(allow file-read* sysctl-read process-fork process-exec process-info* ipc-posix-sem user-preference-read)
(allow signal (target same-sandbox))
(allow file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.logd"))
`

func (j *job) fence(f *Fence) error {
	// It fails within another sandbox, such as an agent's.
	if err := exec.Command(sandboxExec, "-p", profile, "/usr/bin/true").Run(); err != nil {
		return fmt.Errorf("%w: %s: %w", ErrCannotConfine, sandboxExec, err)
	}
	argv, rules := []string{sandboxExec}, profile
	for i, dir := range f.Writable {
		argv = append(argv, "-D", fmt.Sprintf("DIR%d=%s", i, dir))
		rules += fmt.Sprintf("(allow file-write* (subpath (param \"DIR%d\")))\n", i)
	}
	j.Path, j.Argv = sandboxExec, slices.Concat(argv, []string{"-p", rules, j.Path}, j.Argv[1:])
	return nil
}
