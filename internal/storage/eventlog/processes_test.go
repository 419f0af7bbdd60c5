package eventlog

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"loopproof/internal/testkit/pgtest"
)

const limit = 300

var errExhausted = errors.New("exhausted")

// reserve is a read, a decision and two writes, which must act as one.
func reserve(tx *Tx) error {
	used, err := tx.Add("s", "used", 1)
	if err != nil {
		return err
	}
	if used > limit {
		return errExhausted
	}
	return errOf(tx.Append("s", used-1, note("k")))
}

// reservations counts them, and tests that the events and the counter agree.
func reservations(f fixture, s *Store) (n int) {
	f.Helper()
	must(f, s.View(f.Context(), func(tx *Tx) error {
		events, err := tx.Read("s", 0)
		must(f, err)
		used, err := tx.Counter("s", "used")
		n = len(events)
		equal(f, used, int64(n))
		return err
	}))
	return n
}

// roles are what the test binary can do as a separate process. Each prints a
// line for every write that succeeded.
var roles = map[string]func(context.Context, backend, string) error{
	// race opens the store for every reservation, as separate commands would.
	"race": func(ctx context.Context, b backend, address string) error {
		for range 6 {
			s, err := b.open(ctx, address)
			if err != nil {
				return err
			}
			if err := s.Create(ctx, Stream{Name: "s"}); err == nil {
				fmt.Println("created")
			} else if !errors.Is(err, ErrExists) {
				return err
			}
			if err := s.Update(ctx, reserve); err == nil {
				fmt.Println("reserved")
			} else if !errors.Is(err, errExhausted) {
				return err
			}
			if err := s.Close(); err != nil {
				return err
			}
		}
		return nil
	},
	"write": func(ctx context.Context, b backend, address string) error {
		s, err := b.open(ctx, address)
		for err == nil {
			err = s.Update(ctx, func(tx *Tx) error {
				return errors.Join(errOf(tx.Add("s", "used", 2)), errOf(tx.Append("s", Any, bulky(20<<10), note(""))))
			})
			if err == nil {
				fmt.Println("wrote two")
			}
		}
		return err
	},
	// stall writes more than the database keeps in memory, and never commits.
	"stall": func(ctx context.Context, b backend, address string) error {
		s, err := b.open(ctx, address)
		if err != nil {
			return err
		}
		return s.Update(ctx, func(tx *Tx) error {
			if _, err := tx.Append("s", Any, bulky(4<<20)); err != nil {
				return err
			}
			fmt.Println("stalled")
			return errors.Join(errOf(io.ReadAll(os.Stdin)), io.EOF)
		})
	},
}

func bulky(size int) Event {
	return Event{Type: "bulk", Body: json.RawMessage(strconv.Quote(strings.Repeat("x", size)))}
}

func TestMain(m *testing.M) {
	if len(os.Args) != 5 || os.Args[1] != "role" {
		os.Exit(pgtest.Run(m))
	}
	// One byte of input is the starting gun.
	_, err := os.Stdin.Read(make([]byte, 1))
	if err == nil {
		err = roles[os.Args[2]](context.Background(), backends[os.Args[3]], os.Args[4])
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// race starts n processes together, and returns all that they printed.
func race(tb testing.TB, n int, role, backend, address string) string {
	gun, trigger, err := os.Pipe()
	must(tb, err)
	defer gun.Close()
	defer trigger.Close()
	outputs := make([][]byte, n)
	var group errgroup.Group
	for i := range n {
		var out bytes.Buffer
		cmd := exec.Command(os.Args[0], "role", role, backend, address)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = gun, &out, &out
		must(tb, cmd.Start())
		group.Go(func() error {
			err := cmd.Wait()
			if outputs[i] = out.Bytes(); err != nil {
				return fmt.Errorf("%w: %s", err, &out)
			}
			return nil
		})
	}
	must(tb, errOf(trigger.Write(make([]byte, n))))
	must(tb, group.Wait())
	return string(bytes.Join(outputs, nil))
}

func TestRacingProcessesGetExactlyTheLimit(t *testing.T) {
	conform(t, func(f fixture) {
		out := race(f, 64, "race", f.name, f.address)
		equal(f, strings.Count(out, "created"), 1)
		equal(f, strings.Count(out, "reserved"), limit)
		equal(f, reservations(f, f.store()), limit)
	})
}

func TestRacingCreation(t *testing.T) {
	conform(t, func(f fixture) {
		for range 10 {
			address := f.locate(f)
			var group errgroup.Group
			for i := range 8 {
				group.Go(func() error {
					open := f.open
					if i%4 == 3 {
						open = f.openReadOnly
					}
					s, err := open(f.Context(), address)
					if err == nil {
						return errors.Join(errOf(s.Streams(f.Context(), Filter{})), s.Close())
					} else if i%4 == 3 && errors.Is(err, ErrNotFound) {
						return nil
					}
					return err
				})
			}
			must(f, group.Wait())
		}
	})
}

func TestGoroutinesShareAStore(t *testing.T) {
	conform(t, func(f fixture) {
		s := f.store()
		var group errgroup.Group
		for range 32 {
			group.Go(func() error { return errors.Join(s.Update(f.Context(), reserve), errOf(s.Read(f.Context(), "s", 0))) })
		}
		must(f, group.Wait())
		equal(f, reservations(f, s), 32)
	})
}

// kill kills a role after it has printed so many lines, and returns how many
// it got to print.
func kill(f fixture, role string, after int) (lines int) {
	cmd := exec.Command(os.Args[0], "role", role, f.name, f.address)
	in, err := cmd.StdinPipe()
	must(f, err)
	out, err := cmd.StdoutPipe()
	must(f, err)
	must(f, cmd.Start())
	must(f, errOf(in.Write([]byte{0})))
	var last string
	for scanner := bufio.NewScanner(out); scanner.Scan(); {
		last = scanner.Text()
		if lines++; lines == after {
			must(f, cmd.Process.Kill())
		}
	}
	if cmd.Wait() == nil || last != "stalled" && last != "wrote two" {
		f.Fatalf("%s ended with %q", role, last)
	}
	return lines
}

func TestKillingAWriterLosesNothingAndLeavesNoHalf(t *testing.T) {
	conform(t, func(f fixture) {
		must(f, f.store().Close())
		count := func() int {
			s, err := f.openReadOnly(f.Context(), f.address)
			must(f, err)
			defer s.Close()
			return reservations(f, s)
		}
		before := 0
		for round := 1; round <= 6; round++ {
			acknowledged := before + 2*kill(f, "write", round)
			if before = count(); before != acknowledged && before != acknowledged+2 {
				f.Fatalf("%d events were acknowledged, and %d are stored", acknowledged, before)
			}
		}
		kill(f, "stall", 1)
		equal(f, count(), before)
		must(f, errOf(f.store().Append(f.Context(), "s", int64(before), note(""))))
	})
}
