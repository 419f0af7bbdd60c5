package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	agents "loopproof/internal/agent/all"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/proc"
)

// toolVars name what any tool may need beside its program.
var toolVars = []string{"HOME", "SSL_CERT_FILE"}

// tools lists what any command may need, wherever it is installed.
func (v *view) tools() []string {
	self, _ := os.Executable() // Without it, the stage could not have been set.
	paths := []string{self, "/etc/resolv.conf"}
	for _, name := range slices.Concat(toolVars, all.Ecosystems.Machine().Homes.List(), agents.StateVariables()) {
		paths = append(paths, os.Getenv(name))
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		paths = append(paths, installation(dir), dir)
		if !inAny(v.private, dir) {
			continue
		}
		entries, _ := os.ReadDir(dir) // What cannot be listed holds no tool.
		for _, entry := range entries {
			if entry.Type()&fs.ModeSymlink != 0 {
				paths = append(paths, v.chain(filepath.Join(dir, entry.Name()))...)
			}
		}
	}
	return paths
}

// chain lists a program and each link on the way to it, with their installations.
func (v *view) chain(program string) (paths []string) {
	const maxLinks = 40
	for range maxLinks {
		if inAny(v.untrusted, program) {
			break
		}
		paths = append(paths, installation(filepath.Dir(program)), program)
		target, err := os.Readlink(program)
		if err != nil {
			break
		}
		program = from(disk.Resolved(filepath.Dir(program)), target)
	}
	return paths
}

// installation is the folder that holds a folder of programs with their libraries.
func installation(dir string) string {
	for _, name := range all.Ecosystems.DependencyFolders().List() {
		if before, _, found := strings.Cut(dir+"/", "/"+name+"/"); found {
			return before + "/" + name
		}
	}
	if filepath.Base(dir) == "bin" {
		return filepath.Dir(dir)
	}
	return dir
}

var absolutePath = match.Regexp(`'/[^']+|"/[^"]+|/[^\s'";&|<>()]+`)

// scripts lists the command's program, and the files that its line names in full.
func (v *view) scripts(spec proc.Spec) (paths []string) {
	if program, err := proc.LookPath(spec.Argv[0], spec.Dir, spec.Env); err == nil {
		paths = v.chain(program)
	}
	for _, word := range spec.Argv {
		for _, path := range append(absolutePath.Compiled().FindAllString(os.ExpandEnv(word), -1), word) {
			path = strings.TrimLeft(path, `'"`)
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
