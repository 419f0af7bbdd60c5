package probe

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/shell"
)

// installShims links each wanted program that is installed to this executable.
// Where links cannot be made, the runner is out of reach and its text is read instead.
func (p *Probe) installShims() error {
	self, err := os.Executable()
	if err != nil || !results.Exists(self) {
		return nil //nolint:nilerr // the command still runs, without shims
	}
	l := p.launch
	var wanted []string
	for _, d := range p.known.Members {
		if d.Results.WantedShims != nil {
			wanted = append(wanted, d.Results.WantedShims(l)...)
		}
	}
	for _, name := range results.Distinct(wanted) {
		if _, installed := l.Env.LookPath(l.Dir, name); !installed {
			continue
		}
		folder := filepath.Join(l.Folders.Home, "bin", name)
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
		if runtime.GOOS == "windows" {
			name += ".exe"
		}
		if os.Symlink(self, filepath.Join(folder, name)) == nil {
			l.Env = l.Env.Prepend("PATH", folder)
		}
	}
	return nil
}

// ServeShim does a shim's work and exits, if this process was started through
// one's link. Otherwise it returns at once.
func ServeShim(known *ecosystem.Registry) {
	name := shell.Name(os.Args[0])
	leave := func(status int, err error) {
		if err != nil {
			fmt.Fprintf(os.Stderr, "loopproof: %s: %v\n", name, err)
			status = max(status, 1)
		}
		os.Exit(status)
	}
	if name == "sh" && results.InProbe(os.Args[0]) {
		leave(serveShell())
	}
	for _, d := range known.Members {
		if d.Results.Shim != nil && d.Results.Shim(name) != nil {
			leave(serve(name, d.Results.Shim(name)))
		}
	}
}

func serve(name string, act results.ShimFunc) (int, error) {
	dir, err := os.Getwd()
	if err != nil {
		return 1, err
	}
	// The link leaves PATH, or a version manager would find it again for ever.
	own := func(entry string) bool { return results.InProbe(entry) && filepath.Base(entry) == name }
	env := results.Env(os.Environ())
	folders := append([]string{filepath.Dir(os.Args[0])}, env.List("PATH")...)
	s := &results.Shim{Args: os.Args[1:], Dir: dir, Env: env.Drop("PATH", own)}
	var found bool
	if s.Tool, found = s.Env.LookPath(dir, name); !found {
		return 127, errors.New("command not found")
	}
	if i := slices.IndexFunc(folders, own); i >= 0 {
		if s.Folders, err = results.LoadFolders(filepath.Dir(filepath.Dir(folders[i]))); err == nil {
			return act(s)
		}
	}
	return s.HandOver()
}
