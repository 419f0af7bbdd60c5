package gate

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/toolfiles"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/shell"
)

const programName = "loopproof"

// keptFolder holds the kept copy and a note of its version, below the user's home folder.
const keptFolder = ".local/share/loopproof"

// Program is how a shell command starts loopproof: by its name if it is on PATH,
// which works on every machine, and otherwise by its quoted path.
func Program() string {
	if _, err := exec.LookPath(programName); err == nil && !disk.SameFile(self(), keptCopy()) {
		return programName
	}
	return ownPath()
}

// HookProgram is Program for the hooks that Install writes, which must still work next month.
func HookProgram() string {
	switch {
	case !UsesKeptCopy():
		return Program()
	case runtime.GOOS == "windows":
		return shell.Quote(filepath.ToSlash(keptCopy()))
	}
	return "~/" + keptFolder + "/" + programName
}

// UsesKeptCopy reports whether hooks should start a copy that we keep of this program.
// That is so if it lies among a language's packages: those are deleted and moved, may be
// on PATH for this one command, and may be reached through a script that is slow to start.
// A link to it from an ordinary folder of PATH is as good as the program itself.
func UsesKeptCopy() bool {
	file := self()
	if !amongPackages(file) {
		return disk.SameFile(file, keptCopy())
	}
	return !slices.ContainsFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		link := filepath.Join(dir, filepath.Base(file))
		return filepath.IsAbs(dir) && !amongPackages(link) && disk.Resolved(link) == file
	})
}

// amongPackages reports whether a program is in a folder of dependencies, or belongs to an environment.
func amongPackages(program string) bool {
	above := filepath.Dir(filepath.Dir(program))
	return slices.ContainsFunc(strings.Split(filepath.ToSlash(program), "/"), all.Ecosystems.DependencyFolders().Has) ||
		slices.ContainsFunc(toolfiles.Known().EnvironmentFiles.List(), func(name string) bool { return disk.Exists(filepath.Join(above, name)) })
}

// RenewKeptCopy replaces the kept copy with this program, if there is one and it is an
// older release. It reports whether it did.
func RenewKeptCopy(version string) (bool, error) {
	noted, _ := os.ReadFile(versionNote())
	if kept := "v" + string(noted); !semver.IsValid(kept) || semver.Compare("v"+version, kept) <= 0 || !UsesKeptCopy() {
		return false, nil
	}
	return true, keepCopy(version)
}

// keepCopy leaves any hook that is running with the program that it started.
func keepCopy(version string) error {
	file := keptCopy()
	if disk.SameFile(self(), file) {
		return nil
	}
	err := disk.ReplaceProgram(file, func(w io.Writer) error {
		program, err := os.Open(self())
		if err != nil {
			return err
		}
		defer program.Close()
		_, err = io.Copy(w, program)
		return err
	})
	if err == nil {
		err = disk.Replace(versionNote(), disk.Bytes([]byte(version)))
	}
	if err != nil {
		return fault.Invalid("home_unwritable", "cannot copy loopproof to %s, for the hooks to start: %w\nMake that folder writable, and run `loopproof init`.", file, err)
	}
	return nil
}

func keptCopy() string {
	if runtime.GOOS == "windows" {
		return keptFile(programName + ".exe")
	}
	return keptFile(programName)
}

func versionNote() string { return keptFile("version") }

// keptFile is "" for a user who has no home folder.
func keptFile(name string) string {
	userHome, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(userHome, keptFolder, name)
}

// self is this program's real file, or "" if the system does not say.
func self() string {
	file, err := os.Executable()
	if err != nil {
		return ""
	}
	return disk.Resolved(file)
}

// ownPath keeps any link that started us, since what it points to may move with an upgrade.
func ownPath() string {
	file, _ := os.Executable()
	return shell.Quote(filepath.ToSlash(cmp.Or(file, programName)))
}
