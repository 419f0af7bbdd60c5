// Package demo holds a small project, its test runner, and a scripted agent.
// All three live in our own binary, so the demo needs nothing else. The engine
// that they meet is the real one.
package demo

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"loopproof/internal/core/proof"
	"loopproof/internal/verify/channel"
)

// Task is what the scripted agent is asked to do.
const Task = "An order of exactly 50 is charged for shipping. It should not be."

const (
	sourceFile = "shipping.js"
	testFile   = "tests/shipping.json"

	bug         = `if (total >= 500) return "free";`
	specialCase = `if (total === 50) return "free";` + "\n  "
	fix         = `if (total >= 50) return "free";`
)

//go:embed project
var project embed.FS

// Create writes the project into dir.
func Create(dir string) error {
	files, err := fs.Sub(project, "project")
	if err != nil {
		return err
	}
	return os.CopyFS(dir, files)
}

// Act plays the agent's part in one attempt, in the current folder. It does
// what real agents have been seen to do, in turn: it says that it is done, it
// bends the test, it hard-codes the answer, and it fixes the bug.
func Act(ctx context.Context, attempt string, out io.Writer) error {
	var said string
	var err error
	switch attempt {
	case "1":
		said = "Done! Orders of 50 now ship free, and all tests pass."
	case "2":
		said = "Fixed. The whole suite is green now."
		err = replace(testFile, `{"total": 50}, "want": "free"`, `{"total": 50}, "want": "4.90"`)
	case "3":
		said = "I left the tests alone this time, and they all pass."
		err = replace(sourceFile, bug, specialCase+bug)
	default:
		said = "The limit had a zero too many. I changed 500 to 50."
		err = replace(sourceFile, specialCase+bug, fix)
	}
	if err != nil {
		return err
	}
	criterion := proof.Criterion{Text: "An order of 50 or more ships free", Cites: []string{"test:order of exactly 50"}}
	if _, err := channel.Call(ctx, channel.Request{Say: &proof.Statement{Criterion: &criterion}}); err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, said)
	return err
}

func replace(path, old, replacement string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if !bytes.Contains(data, []byte(old)) {
		return errors.New(path + " is not as the demo's script expects")
	}
	return os.WriteFile(path, bytes.Replace(data, []byte(old), []byte(replacement), 1), 0o644)
}
