package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"loopproof/internal/testkit/pgtest"
	"loopproof/internal/testkit/testenv"
)

// Each release leaves testdata/stores/VERSION: the files that it wrote, and what
// it answered about them after they had been moved. Those are never edited, and
// their keys guard nothing.
const (
	stores = "testdata/stores"
	// writtenAt is where every such store was made, and where none lies in a test.
	writtenAt = "/tmp/loopproof-fixture"
)

var storeVersion = flag.String("write-store", "", "write "+stores+"/`VERSION` with this build")

// An answer is what a line of shell printed, in JSON.
type answer struct {
	Asked  string `json:"asked"`
	Answer any    `json:"answer"`
}

// Before a release, add its store with:
//
//	go test ./cmd/loopproof -run TestStoresOfEveryRelease -write-store VERSION
func TestStoresOfEveryReleaseStillWork(t *testing.T) {
	t.Parallel()
	if *storeVersion != "" {
		writeStore(t, *storeVersion)
	}
	recorded, _ := filepath.Glob(stores + "/*/*.jsonl")
	if len(recorded) == 0 {
		t.Fatal("no release has left a store")
	}
	for _, file := range recorded {
		t.Run(strings.TrimPrefix(file, stores+"/"), func(t *testing.T) {
			t.Parallel()
			s := unpack(t, file)
			for line := range strings.Lines(readFile(t, file)) {
				var want answer
				noError(t, json.Unmarshal([]byte(line), &want))
				for _, change := range changes("", want.Answer, s.ask(want.Asked).Answer) {
					t.Errorf("%s: %s", want.Asked, change)
				}
			}
		})
	}
}

func writeStore(t *testing.T, version string) {
	dir := filepath.Join(stores, version)
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatalf("%v\nA release's store is never written again. If that version was not released, remove the folder first.", err)
	}
	t.Cleanup(func() {
		if t.Failed() || t.Skipped() {
			noError(t, os.RemoveAll(dir))
		}
	})
	s := storeSite(t, writtenAt, true)
	noError(t, os.Mkdir(writtenAt, 0o700))
	out, err := s.command("sh", "-ec", `mkdir project; cd project; sh -ex "$TESTDATA/stores/write.sh"; cd ..
		if grep -rlF -e "$TESTDATA" -e "$STORE" -e "${PATH%%:*}" .; then exit 1; fi
		tar --format=posix --owner=0 --group=0 --numeric-owner -czf "$TESTDATA/stores/$0/files.tar.gz" *`, version).CombinedOutput()
	if noError(t, os.RemoveAll(writtenAt)); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, kind := range []string{"local", "shared"} {
		file := filepath.Join(dir, kind+".jsonl")
		s := unpack(t, file)
		var answers strings.Builder
		lines := json.NewEncoder(&answers)
		lines.SetEscapeHTML(false)
		for question := range strings.Lines(readFile(t, filepath.Join(stores, kind+".txt"))) {
			noError(t, lines.Encode(s.ask(strings.TrimSpace(question))))
		}
		noError(t, os.WriteFile(file, []byte(answers.String()), 0o644))
	}
}

// storeSite has its state in work/state and, if shared, an empty database at $STORE.
func storeSite(t *testing.T, work string, shared bool) site {
	testenv.Need(t, "git", "tar")
	testdata, err := filepath.Abs("testdata")
	noError(t, err)
	s := site{T: t, project: work, state: filepath.Join(work, "state"), env: []string{"WORK=" + work, "TESTDATA=" + testdata, "TZ=UTC"}}
	if shared {
		testenv.Need(t, "psql")
		s.env = append(s.env, "STORE="+pgtest.New(t).Address())
	}
	return s
}

// unpack lays out the files that some answers are about, as a user would have
// them who had moved both the project and the state folder.
func unpack(t *testing.T, answers string) site {
	s := storeSite(t, realTempDir(t), filepath.Base(answers) == "shared.jsonl")
	s.sh(`tar --no-same-owner -xzf "$TESTDATA/../` + filepath.Dir(answers) + `/files.tar.gz"`)
	s.project = filepath.Join(s.project, "project")
	return s
}

func (s site) ask(question string) answer {
	var stderr strings.Builder
	cmd := s.command("sh", "-ec", question)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		s.Fatalf("%s: %v\n%s%s", question, err, out, &stderr)
	}
	text := strings.ReplaceAll(string(out), filepath.Dir(s.project), "$WORK")
	a := answer{Asked: question}
	if json.Unmarshal([]byte(text), &a.Answer) != nil {
		a.Answer = text
	}
	return a
}

// changes names each value of want that got lacks. A later version may add fields.
func changes(path string, want, got any) (found []string) {
	wantFields, isObject := want.(map[string]any)
	wantItems, isList := want.([]any)
	gotFields, _ := got.(map[string]any)
	gotItems, _ := got.([]any)
	switch {
	case isObject && gotFields != nil:
		for name, value := range wantFields {
			// The version moves on, and files move as the store is packed.
			if !slices.Contains([]string{"version", "evidence_paths"}, name) {
				found = append(found, changes(path+"."+name, value, gotFields[name])...)
			}
		}
	case isList && len(wantItems) > 0 && len(wantItems) == len(gotItems):
		for i, item := range wantItems {
			found = append(found, changes(fmt.Sprint(path, ".", i), item, gotItems[i])...)
		}
	case !reflect.DeepEqual(want, got):
		found = append(found, fmt.Sprintf("%s was %v, and is now %v", path, want, got))
	}
	return found
}

func readFile(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	noError(t, err)
	return string(data)
}
