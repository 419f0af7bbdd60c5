package golang

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

const gotestsum = "gotestsum"

var gotestsumPackage = match.Regexp(`^(?:gotest\.tools/)?gotestsum(?:@.*)?$`)

// gotestsumAt is the index of gotestsum in a command that has it run tests, itself
// or through `go tool` or `go run`. It is -1 for any other command.
func gotestsumAt(c shell.Command) int {
	at := 0
	if c.Name() == "go" && len(c) > 2 && (c[1] == "tool" || c[1] == "run") && gotestsumPackage.Matches(c[2]) {
		at = 2
	} else if c.Name() != gotestsum {
		return -1
	}
	own := c[at:].BeforeDashes()
	if own.Has("--version", "-h", "--help") || len(own) > 1 && (own[1] == "tool" || own[1] == "help") {
		return -1
	}
	return at
}

func gotestsumCommand(s *results.Shim) (int, error) {
	if gotestsumAt(append(shell.Command{gotestsum}, s.Args...)) < 0 {
		return s.HandOver()
	}
	return runGotestsum(s, 0)
}

// runGotestsum reads the events that gotestsum saves, which take in its reruns.
// Its own arguments begin at first.
func runGotestsum(s *results.Shim, first int) (int, error) {
	whole := append(shell.Command{gotestsum}, s.Args[first:]...)
	own := whole.BeforeDashes()
	call, _ := parseGoCall(append([]string{"test"}, whole[min(len(own)+1, len(whole)):]...), s.Env.Get("GOFLAGS"))
	return s.Record(goTestRunner, s.Dir, func(r *results.Run) error {
		folder, err := os.MkdirTemp(s.Folders.Home, gotestsum)
		if err != nil {
			return err
		}
		saved := filepath.Join(folder, "events.json")
		wanted := cmp.Or(append(own.Values("--jsonfile"), s.Env.Get("GOTESTSUM_JSONFILE"))...)
		args := append(append(s.Args[:first:first], "--jsonfile="+saved), results.WithoutArguments(own[1:], "--jsonfile", "--watch")...)
		cmd := s.Command(append(args, whole[len(own):]...)...)
		if only := s.Folders.Selection().Tests(); len(only) > 0 && !call.has("run") {
			// On the command line, it would displace gotestsum's own list of packages.
			call.flags["run"] = runPattern(s.Folders.Roots[0], only)
			cmd.Env = s.Env.With("GOFLAGS", strings.TrimSpace(s.Env.Get("GOFLAGS")+" -run="+call.flags["run"]))
		}
		if r.Exit, err = results.Wait(cmd); err != nil {
			return err
		}
		if wanted != "" {
			err = s.Deliver(saved, wanted)
		}
		return errors.Join(err, readSavedEvents(s, call, saved, r))
	})
}

func readSavedEvents(s *results.Shim, call goCall, saved string, r *results.Run) error {
	file, err := os.Open(saved)
	if err != nil {
		if r.Exit == 0 {
			r.Doubt("gotestsum ended without starting go test")
		}
		return nil // The status tells of a failure.
	}
	defer file.Close()
	events := newGoEvents()
	err = results.EachPiece(file, results.MaxLine, func(piece []byte, start bool) {
		var e goEvent
		if start && json.Unmarshal(piece, &e) == nil {
			events.take(e)
		}
	})
	lister := *s
	lister.Tool, _ = s.Env.LookPath(s.Dir, "go")
	conclude(&lister, call, events, r)
	return err
}
