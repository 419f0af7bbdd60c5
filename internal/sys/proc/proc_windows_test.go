package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopproof/internal/sys/shell"
)

// TestMain lets the test binary play a program that prints what it was given.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "show" {
		os.Exit(m.Run())
	}
	fmt.Printf("%s %q\n", os.Getenv("SHOWN_PATH"), os.Args[2:])
	os.Exit(3)
}

func TestALineForAPOSIXShellStarts(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	args := []string{"*test*.py", "my app", `Dir["a/**"].each { |f| load(f) }`, "a&b", `c:\d e\`}
	line := "SHOWN_PATH=src:. " + shell.Join(append([]string{"./" + filepath.Base(self), "show"}, args...))
	res, err := Run(t.Context(), Spec{Argv: Shell(line), Dir: filepath.Dir(self), Env: os.Environ()})
	if want := fmt.Sprintf("src;. %q", args); err != nil || res.Exit != 3 || strings.TrimSpace(res.Tail) != want {
		t.Errorf("got %+v, %v\nwant %s", res, err, want)
	}
}
