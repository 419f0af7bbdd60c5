package rust

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// A cargoCall is a cargo command line, taken apart at its subcommand and at
// the "--" before the test binary's arguments.
type cargoCall struct {
	global       []string
	subcommand   string
	own, harness []string
}

func parseCargoCall(args []string) cargoCall {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--config" || arg == "--color" || arg == "-Z" || arg == "-C":
			i++
		case !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "+"):
			c := cargoCall{global: args[:i], subcommand: arg, own: args[i+1:]}
			if j := slices.Index(c.own, "--"); j >= 0 {
				c.own, c.harness = c.own[:j], c.own[j:]
			}
			return c
		}
	}
	return cargoCall{global: args}
}

func (c cargoCall) isTest() bool { return c.subcommand == "test" || c.subcommand == "t" }

// option gives the value of one of cargo's own options.
func (c cargoCall) option(name string) string { return cmp.Or(shell.Command(c.own).Values(name)...) }

var cargoQuiet = match.Regexp(`^(?:-q|--quiet|--format=terse)$`)

// naming gives the arguments that make cargo name every test and run every
// target, and says whether the user asked for less.
func (c cargoCall) naming() (args []string, quiet bool) {
	args = slices.Concat(c.global, []string{c.subcommand}, c.own, c.harness)
	if !slices.Contains(c.own, "--no-fail-fast") {
		args = slices.Insert(args, len(c.global)+1, "--no-fail-fast")
	}
	all := len(args)
	if i := slices.Index(args, "--format"); i >= 0 && i+1 < len(args) && args[i+1] == "terse" {
		args = slices.Delete(args, i, i+2)
	}
	args = slices.DeleteFunc(args, cargoQuiet.Matches)
	return args, len(args) < all
}

var (
	cargoBuilds = match.Regexp(`^(?:t|test|b|build|c|check|clippy|r|run|nextest)$`)
	cargoAside  = match.Regexp(`^(?:--no-run|--list|-h|--help|(?:--format=)?(?:json|junit))$`)
)

func cargoCommand(s *results.Shim) (int, error) {
	call := parseCargoCall(s.Args)
	if !cargoBuilds.Matches(call.subcommand) {
		return s.HandOver()
	}
	space := readWorkspace(s, call)
	if call.nextestVerb() >= 0 {
		return s.Record(nextestRunner, cmp.Or(space.Root, s.Dir), func(r *results.Run) error {
			return errors.Join(forgetBuilds(s, space, call), nextest(s, call, space, r))
		})
	}
	if !call.isTest() {
		if err := forgetBuilds(s, space, call); err != nil {
			return 1, err
		}
		if call.subcommand == "clippy" {
			return clippy(s, call)
		}
		return s.HandOver()
	}
	return s.Record(cargoTestRunner, cmp.Or(space.Root, s.Dir), func(r *results.Run) (err error) {
		if err := forgetBuilds(s, space, call); err != nil {
			r.Doubt("cargo may have run an old build: " + err.Error())
		}
		if slices.Contains(call.own, "--no-run") || slices.Contains(call.own, "--help") || slices.ContainsFunc(call.harness, cargoAside.Matches) {
			r.Aside = !slices.Contains(call.harness, "--list")
			r.Exit, err = results.Wait(s.Command(s.Args...))
			return err
		}
		return cargoTest(s, call, space, r)
	})
}

var cargoChatter = match.Regexp(`^(?: +(?:Compiling|Finished|Running|Doc-tests|Locking) |test .* \.\.\. ok$)`)

func cargoTest(s *results.Shim, call cargoCall, space *cargoWorkspace, r *results.Run) (err error) {
	if only := s.Folders.Only(); len(only) > 0 {
		call.harness = slices.Concat([]string{"--"}, only, call.harness[min(len(call.harness), 1):])
	}
	args, quiet := call.naming()
	s.Env = s.Env.With("CARGO_TERM_QUIET", "false")
	text := &cargoText{space: space, run: r}
	var printErr error
	out := os.Stderr
	// Only one pipe keeps target names in order with their tests, so the two
	// streams are told apart again by what they say.
	r.Exit, err = results.Stream(s.Command(args...), true, func(piece []byte, start bool) {
		if start {
			line := results.Uncoloured(strings.TrimRight(string(piece), "\r\n"))
			if out = os.Stderr; text.take(line) || strings.HasPrefix(line, `{"`) {
				out = os.Stdout
			}
			if quiet && cargoChatter.Matches(line) {
				return
			}
		}
		if printErr == nil {
			_, printErr = out.Write(piece)
		}
	})
	text.finish()
	return errors.Join(err, printErr)
}

// forgetBuilds makes cargo compile the project's own crates again, once in a
// check: it would trust their modification times. Dependencies and incremental
// state are kept.
func forgetBuilds(s *results.Shim, space *cargoWorkspace, call cargoCall) error {
	profile := call.option("--profile")
	if call.subcommand == "nextest" {
		profile = call.option("--cargo-profile")
	}
	if slices.Contains(call.own, "--release") || slices.Contains(call.own, "-r") || profile == "bench" {
		profile = "release"
	} else if profile == "" || profile == "dev" || profile == "test" {
		profile = "debug"
	}
	done := filepath.Join(s.Folders.Home, fmt.Sprintf("cargo-%.8x", sha256.Sum256([]byte(space.Root+space.Build+profile))))
	if space.Root == "" || results.Exists(done) {
		return nil
	}
	local := space.localPackages()
	var errs []error
	for _, platform := range append(results.Children(space.Build), space.Build) {
		for _, unit := range results.Children(filepath.Join(platform, profile, ".fingerprint")) {
			name := filepath.Base(unit)
			if !local[name[:max(0, strings.LastIndexByte(name, '-'))]] {
				continue
			}
			for _, file := range results.Children(unit) {
				if strings.HasPrefix(filepath.Base(file), "dep-") {
					errs = append(errs, os.RemoveAll(file))
				}
			}
		}
	}
	return errors.Join(append(errs, os.WriteFile(done, nil, 0o600))...)
}
