package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestAllOutputGoesThroughAnOutlet(t *testing.T) {
	direct := regexp.MustCompile(`os\.Std(out|err)\b|fmt\.Print`)
	files, _ := filepath.Glob("*.go")
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if found := direct.Find(source); found != nil && file != "output.go" && !strings.HasSuffix(file, "_test.go") {
			t.Errorf("%s uses %s. Print to stdout or stderr, which take out secrets and workflow commands.", file, found)
		}
	}
}
