package loopexec_test

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"loopproof/internal/core/loop"
	"loopproof/internal/loopexec"
	"loopproof/internal/storage/tree"
	"loopproof/internal/testkit/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Adapters recompute both hashes. The wanted values here come from LoopExec's
// own types and its own walk of the files, run on these fixtures.
func TestConfigHashIsLoopExecs(t *testing.T) {
	for file, want := range map[string]string{
		"full.json":  "dda17a99ec4902bba337084083609233b8eb1421fcdec4fcdbca2f68783329f5",
		"least.json": "aec1d18a3f56606f1de9b6f111da5043219cbd5cb8d8a3f69c8b0724b57c1d71",
	} {
		w, err := loopexec.ReadFile(filepath.Join("testdata", file))
		if must(t, err); w.Hash() != want {
			t.Errorf("%s: %s, want %s", file, w.Hash(), want)
		}
	}
}

func TestCandidateIDIsLoopExecs(t *testing.T) {
	if runtime.GOOS == "windows" {
		testenv.Skip(t, "the id covers POSIX modes and separators")
	}
	plan := loop.Plan{Workspace: t.TempDir(), Workflow: &loop.Workflow{Root: "art", Include: []string{"scene [1].json", "parts", "absent"}, Exclude: []string{"parts/cache"}}}
	for name, mode := range map[string]os.FileMode{
		"art/scene [1].json": 0o600, "art/parts/a-b": 0o644, "art/parts/a/b": 0o755, "art/parts/é&<.bin": 0o640, "art/parts/node_modules/x": 0o644,
		"art/parts/.gitignore": 0o644, "art/parts/cache/left-out": 0o644, "art/left-out": 0o644, "rubric": 0o644,
	} {
		path := filepath.Join(plan.Workspace, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte("*\n"+name), mode))
		must(t, os.Chmod(path, mode))
	}
	rules, err := loopexec.Rules(plan.Workflow, []string{"rubric"})
	must(t, err)
	blobs, err := tree.Open(t.TempDir())
	must(t, err)
	candidate, err := blobs.Snapshot(t.Context(), plan.Workspace, rules)
	must(t, err)

	id, err := loopexec.CandidateID(plan, 1, candidate)
	if must(t, err); id != "684da126a8a5086d0a5432bec690eb9ea4842668dd50435c7b589c874b91b45b" {
		t.Errorf("the id of %v is %s", candidate.Entries(), id)
	}
	if folders := slices.Compact(loopexec.Folders(plan.Workflow, candidate)); !slices.Equal(folders, []string{"art", "art/parts"}) {
		t.Errorf("its folders are %v", folders)
	}
}
