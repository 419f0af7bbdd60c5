package agent

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"loopproof/internal/sys/match"
)

// A State describes the folder in which a CLI keeps its settings, login and sessions.
type State struct {
	// Folder is its name in the home folder.
	Folder string
	// Variable moves it elsewhere. With ReplacesHome, the variable names the
	// folder that holds Folder, and otherwise the state folder itself.
	Variable     string
	ReplacesHome bool
	// Settings are the files and folders in it that the user configures.
	Settings match.Words
	// HomeSettings are more of them. See HomeFile for where they lie.
	HomeSettings match.Words
	// Login is the file that the CLI rewrites whenever its token is renewed, if there is one.
	Login string
}

// Dir is the state folder in an environment, or "" if that names no home.
func (s *State) Dir(env Env) string {
	moved := env.Get(s.Variable)
	if moved != "" && s.ReplacesHome {
		return filepath.Join(moved, s.Folder)
	}
	return cmp.Or(moved, env.UnderHome(s.Folder))
}

// HomeFile is the path of a file that the CLI keeps right in the home folder
// or, if Variable is set, in the folder that it names.
func (s *State) HomeFile(env Env, name string) string {
	return filepath.Join(cmp.Or(env.Get(s.Variable), env.UnderHome("")), name)
}

// CopyInto makes a throw-away state in an empty folder, with copies of the
// user's settings files and links to their folders. It returns the environment
// that selects it. A renewed token must outlast the session, so the login is
// not copied: mounts maps its place in the copy to the user's own file.
func (s *State) CopyInto(dir string, env Env) (moved Env, mounts map[string]string, err error) {
	moved = env.With(s.Variable, dir)
	from, to := s.Dir(env), s.Dir(moved)
	if err := os.MkdirAll(to, 0o700); err != nil || from == "" {
		return moved, nil, err
	}
	var settings []string
	for _, name := range s.HomeSettings.List() {
		settings = append(settings, s.HomeFile(env, name))
	}
	for _, name := range s.Settings.List() {
		settings = append(settings, filepath.Join(from, name))
	}
	for _, path := range settings {
		if err := copyOrLink(path, filepath.Join(to, filepath.Base(path))); err != nil {
			return nil, nil, fmt.Errorf("cannot give the agent your settings: %w", err)
		}
	}
	if login, err := filepath.EvalSymlinks(filepath.Join(from, s.Login)); err == nil && s.Login != "" {
		mounts = map[string]string{filepath.Join(to, s.Login): login}
	}
	return moved, mounts, nil
}

// copyOrLink copies a file, links to a folder, and passes over what is missing.
func copyOrLink(from, to string) error {
	info, err := os.Stat(from)
	switch {
	case os.IsNotExist(err):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return os.Symlink(from, to)
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o600)
}
