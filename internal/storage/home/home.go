// Package home lays out loopproof's state, which lives outside every project.
//
//	events.db        the events: the only truth
//	events.lost      marks a state whose events were once lost
//	reserve          room for gc to work on a full disk
//	blobs/           trees, results and prompts, by content
//	blobs/recorded/  the tick of the last event, to notice when events.db is lost
//	shared/KEY/      blobs/ and runs/ again, for a store on PostgreSQL
//	copies           names the folder that holds the rest, if that is not this one
//
//	runs/ID/         a run's workspace and scratch copy
//	scratch/         scratch copies for judging a project where it stands
//	cache/           whatever makes checks faster; safe to delete
//	trash/           what gc has begun to remove
package home

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"loopproof/internal/storage/eventlog"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
)

// A Home is the state, open.
type Home struct {
	// Dir holds the record, and Copies the working copies. They are often one folder.
	Dir, Copies string
	Events      *eventlog.Store
	Blobs       *tree.Store

	// shared and worker are the subfolders, if any, for a shared store's
	// files and for one worker's runs. owned is the run that Own gave it.
	shared, worker, owned string
}

// Locate finds the state's folder: $LOOPPROOF_HOME, else the platform's.
func Locate() (string, error) {
	if dir := os.Getenv("LOOPPROOF_HOME"); dir != "" {
		return resolve(dir)
	}
	base, err := stateDir()
	if err != nil {
		return "", fault.Invalid("no_home", "cannot tell where to keep state: %w\nSet LOOPPROOF_HOME to a folder outside the project.", err)
	}
	return resolve(filepath.Join(base, "loopproof"))
}

func stateDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir()
	case "darwin":
		return os.UserConfigDir()
	}
	dir, err := os.UserHomeDir()
	return filepath.Join(dir, ".local", "state"), err
}

// Open opens the state in dir, and creates it if need be.
func Open(ctx context.Context, dir string) (*Home, error) {
	if err := checkUTF8(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fault.Invalid("home_unwritable", "cannot create the state folder: %w\nSet LOOPPROOF_HOME to a folder that you can write to.", err)
	}
	h, err := open(ctx, dir, eventlog.Open)
	if err != nil {
		return nil, err
	}
	// The event is durable already, so a failure here must not fail the write. The
	// mark then stays where it was, until the next one.
	h.Events.OnAppend(func(from, to eventlog.Tick) { _ = highWaterIn(dir).advance(from, to) })
	return h, nil
}

// OpenReadOnly opens the state for reading. Where there is none yet, the error
// is eventlog.ErrNotFound.
func OpenReadOnly(ctx context.Context, dir string) (*Home, error) {
	return open(ctx, dir, eventlog.OpenReadOnly)
}

func open(ctx context.Context, dir string, openEvents func(context.Context, string) (*eventlog.Store, error)) (*Home, error) {
	events, err := openEvents(ctx, filepath.Join(dir, eventsFileName))
	if err != nil {
		return nil, StoreFault(err)
	}
	blobs, err := tree.Open(filepath.Join(dir, "blobs"))
	if err != nil {
		return nil, errors.Join(StoreFault(err), events.Close())
	}
	events.UseVault(vaultIn(dir))
	return &Home{Dir: dir, Copies: settleCopies(ctx, dir), Events: events, Blobs: blobs}, nil
}

// Close releases the stores.
func (h *Home) Close() error { return errors.Join(h.Events.Close(), h.Blobs.Close()) }

// Relocate turns the recorded path of a run's workspace into its path in this state
// folder, which may have been moved or copied since. A shared run may have run on
// another machine, so its path is kept unless the workspace exists here.
func (h *Home) Relocate(id, recorded string) string {
	_, below, found := strings.Cut(filepath.ToSlash(recorded), "/runs/"+id+"/workspace/")
	here := filepath.Join(h.RunDir(id), "workspace", below)
	if !found || h.Shared() && !disk.IsDir(here) {
		return recorded
	}
	return here
}

// ProjectKey names a checkout by its path.
func ProjectKey(project string) string {
	sum := sha256.Sum256([]byte(project))
	return hex.EncodeToString(sum[:8])
}

// Writable reports whether this process can keep state in dir. Inside an
// agent's sandbox it often cannot.
func Writable(dir string) bool {
	if os.MkdirAll(dir, 0o700) != nil {
		return false
	}
	probe, err := os.CreateTemp(dir, "probe-")
	return err == nil && probe.Close() == nil && os.Remove(probe.Name()) == nil
}

const eventsFileName = "events.db"
