package runner

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"loopproof/internal/proof"
)

// memory is a tree held in a map.
type memory map[string]string

func (m memory) Paths() []string { return slices.Sorted(maps.Keys(m)) }

func (m memory) ReadFile(p string) ([]byte, error) {
	text, ok := m[p]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return []byte(text), nil
}

const removed = "<removed>"

func (m memory) with(changes memory) memory {
	out := memory{}
	maps.Copy(out, m)
	maps.Copy(out, changes)
	maps.DeleteFunc(out, func(_, text string) bool { return text == removed })
	return out
}

func detected(t *testing.T, files memory, project string) []string {
	t.Helper()
	checks, err := Detect(files, project)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, c := range checks {
		if c.Why == "" || c.Origin != proof.Detected || !strings.HasPrefix(c.Name, string(c.Kind)) {
			t.Errorf("incomplete check %+v", c)
		}
		lines = append(lines, fmt.Sprintf("%s: %s", c.Name, c.Command))
	}
	return lines
}

func TestDetectGoModule(t *testing.T) {
	got := detected(t, memory{"go.mod": "module m\n", "a_test.go": "package m"}.with(nil), "")
	if want := []string{"test: go test ./...", "lint: go vet ./..."}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
