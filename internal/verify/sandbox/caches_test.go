package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/proc"
	"loopproof/internal/testkit/testenv"
)

// withCaches returns a box for a user who has a file in one cache of each kind.
func withCaches(t *testing.T) (b Box, users []string) {
	b = newBox(t)
	b.Cache = filepath.Join(b.State, "cache")
	t.Cleanup(func() { _ = disk.RemoveAll(layers(b.Cache)) }) // TempDir reports what is left.
	t.Setenv("HOME", t.TempDir())
	for _, variable := range []string{"GOCACHE", "CARGO_HOME"} {
		dir := t.TempDir()
		t.Setenv(variable, dir)
		if err := os.WriteFile(filepath.Join(dir, "users"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		users = append(users, dir)
	}
	return b, users
}

func TestCommandsAddToTheUsersCachesInLayersOfTheirOwn(t *testing.T) {
	b, users := withCaches(t)
	if !canMount(t.Context(), []proc.Mount{{Path: users[0], Access: proc.Layered, Under: users[:1], From: layers(b.Cache)}}) {
		testenv.Skip(t, "layers need bubblewrap 0.11, and a temporary folder that is not itself an overlay")
	}
	other := b
	other.Cache = filepath.Join(b.State, "other")
	t.Cleanup(func() { _ = disk.RemoveAll(layers(other.Cache)) })
	online := b
	online.Online = true
	for _, step := range []struct {
		box    Box
		script string
	}{
		{online, `cat "$GOCACHE/users" "$CARGO_HOME/users" && touch "$CARGO_HOME/fetched"`},
		{b, `rm "$CARGO_HOME/fetched" "$CARGO_HOME/users" && mv "$GOCACHE/users" "$GOCACHE/built"`},
		{b, `cat "$CARGO_HOME/fetched" "$CARGO_HOME/users" "$GOCACHE/built"`},
		{other, `cat "$GOCACHE/users" && ! cat "$GOCACHE/built" && ! cat "$CARGO_HOME/fetched"`},
	} {
		if !succeeds(t, step.box, proc.Shell(step.script)...) {
			t.Errorf("%s failed", step.script)
		}
	}
	for _, dir := range users {
		if entries, _ := os.ReadDir(dir); len(entries) != 1 || entries[0].Name() != "users" {
			t.Errorf("the user's cache holds %v", entries)
		}
	}
}

func TestWithoutLayersBuildCachesAreEmptyAndDownloadsReadOnly(t *testing.T) {
	b, _ := withCaches(t)
	bwrap, _ := exec.LookPath("bwrap")
	old := t.TempDir()
	script := "#!/bin/sh\ncase $* in *--overlay-src*) exit 1 ;; esac\nexec " + bwrap + ` "$@"`
	if err := os.WriteFile(filepath.Join(old, "bwrap"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", old+":"+os.Getenv("PATH"))
	b.Online = true
	if !succeeds(t, b, proc.Shell(`mkdir "$GOCACHE" && cat "$CARGO_HOME/users" && ! touch "$CARGO_HOME/new"`)...) {
		t.Error("the caches are not as they should be")
	}
}

func TestNoLayerUncoversTheState(t *testing.T) {
	b, _ := withCaches(t)
	keys := filepath.Join(b.State, "keys")
	if err := os.CopyFS(keys, os.DirFS(os.Getenv("GOCACHE"))); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOCACHE", keys)
	if succeeds(t, b, proc.Shell(`cat "$GOCACHE/users"`)...) {
		t.Error("a file of the state was read")
	}
}
