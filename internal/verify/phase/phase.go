// Package phase gives a user's command what every phase is promised: its
// variables, its request file, an output folder, and loopproof on its PATH.
package phase

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"loopproof/internal/core/budget"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/redact"
	"loopproof/internal/verify/sandbox"
)

// A Request tells a command what it is being run for.
type Request struct {
	SchemaVersion int          `json:"schema_version"`
	RunID         string       `json:"run_id,omitempty"`
	Iteration     int          `json:"iteration"`
	Phase         string       `json:"phase"`
	Task          string       `json:"task,omitempty"`
	Candidate     proof.TreeID `json:"candidate_id,omitempty"`
	Check         string       `json:"check,omitempty"`
	Gaps          []proof.Gap  `json:"gaps,omitempty"`
	// CallID names the reservation of a model call, and MaxMoney is what is
	// left of the run's money limit.
	CallID   string       `json:"call_id,omitempty"`
	MaxMoney budget.Money `json:"max_microusd,omitempty"`
	// Views are pictures of the candidate, and Issues what a review found.
	Views      []Picture    `json:"views,omitempty"`
	Issues     []loop.Issue `json:"issues,omitempty"`
	References []Picture    `json:"references,omitempty"`
	// The stage makes the files Rubric and Diff, from RubricHash and Patch.
	Rubric     string `json:"rubric,omitempty"`
	RubricHash string `json:"rubric_hash,omitempty"`
	Diff       string `json:"diff,omitempty"`
	Patch      string `json:"-"`
	// Read returns a stored file by its hash.
	Read func(sha256 string) ([]byte, error) `json:"-"`
	// Meter, if set, is called by End with the usage that the command reported.
	Meter func(Request, Report) error `json:"-"`
}

// A Stage is the private folder and the environment of one command. The folder holds
// its request file, its output folder and its usage report, until End.
type Stage struct {
	// Env is the command's whole environment.
	Env []string
	// Out is kept as evidence. Temp is for our own files.
	Out, Temp string
	// Written has the SHA-256 of each file that Keep stored, as the command wrote it.
	Written map[string]string
	// Box is what Confine has granted the command.
	Box     sandbox.Box
	dir     string
	request Request
}

// hiddenVariables are our secrets, the variables of an enclosing phase, and those
// that would point git at the user's own repository.
var hiddenVariables = []string{
	"LOOPPROOF_ATTEST_KEY", "LOOPPROOF_STORE", "LOOPPROOF_RUN_ID", "LOOPPROOF_ITERATION", "LOOPPROOF_PROMPT_FILE", "LOOPPROOF_CHANNEL",
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "OLDPWD",
}

// Begin creates a Stage under parent, for a command that will run in workdir.
func Begin(parent, workdir string, r Request) (*Stage, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, r.Phase+"-")
	if err != nil {
		return nil, err
	}
	s := &Stage{dir: dir, Out: filepath.Join(dir, "out"), Temp: filepath.Join(dir, "temp")}
	if err := s.populate(r); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot prepare the %s phase: %w", r.Phase, err), s.End())
	}
	s.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(hiddenVariables, name)
	})
	s.Set("PATH", filepath.Join(dir, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	s.Set("PWD", workdir)
	s.Set("LOOPPROOF_REQUEST", filepath.Join(dir, "request.json"))
	s.Set("LOOPPROOF_OUT", s.Out)
	s.Set("LOOPPROOF_USAGE", filepath.Join(dir, "usage.json"))
	if r.RunID != "" {
		s.Set("LOOPPROOF_RUN_ID", r.RunID)
		s.Set("LOOPPROOF_ITERATION", strconv.Itoa(r.Iteration))
	}
	return s, nil
}

func (s *Stage) populate(r Request) error {
	r.SchemaVersion = 1
	if err := s.writeInputs(&r); err != nil {
		return err
	}
	s.request = r
	request, err := json.Marshal(r)
	if err != nil {
		return err
	}
	bin := filepath.Join(s.dir, "bin")
	return errors.Join(
		os.Mkdir(s.Out, 0o700), os.Mkdir(s.Temp, 0o700), os.Mkdir(bin, 0o700),
		os.WriteFile(filepath.Join(s.dir, "request.json"), redact.JSON(request), 0o600),
		linkSelf(bin),
	)
}

// linkSelf puts this very program in bin, whatever its file is called.
func linkSelf(bin string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if runtime.GOOS == "windows" {
		return os.WriteFile(filepath.Join(bin, "loopproof.cmd"), []byte(`@"`+self+`" %*`), 0o700)
	}
	return os.Symlink(self, filepath.Join(bin, "loopproof"))
}

// Set sets a variable.
func (s *Stage) Set(name, value string) {
	s.Env = append(slices.DeleteFunc(s.Env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") }), name+"="+value)
}

// File gives the command a file without its secrets, named by a variable, and returns its path.
func (s *Stage) File(variable, name string, data []byte) (string, error) {
	path := filepath.Join(s.dir, name)
	s.Set(variable, path)
	return path, os.WriteFile(path, redact.Bytes(data), 0o600)
}

// End passes on the command's report of usage, and removes the stage.
func (s *Stage) End() (err error) {
	if s.request.Meter != nil {
		if report := s.Usage(); report != nil {
			err = s.request.Meter(s.request, *report)
		}
	}
	return errors.Join(err, disk.RemoveAll(s.dir), disk.RemoveAll(s.caches()))
}
