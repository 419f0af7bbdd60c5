package manual

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var approval = regexp.MustCompile(`accept [0-9a-f]{6}\b`)

// walk PAGE#ANCHOR does as a reader would, up to that heading. It runs each sh
// block, and wants the text block that follows it. A block with none must succeed.
// The folder carries over, and so does the latest approval code. All the output is left in stdout.
func walk(ts *testscript.TestScript, _ bool, args []string) {
	p, last := pageAt(ts, args[0])
	end := slices.IndexFunc(p.blocks, func(b block) bool { return b.anchor == last })
	if end < 1 {
		ts.Fatalf("%s has no blocks before #%s, or none under it", p.name, last)
	}
	blocks, folder, code, transcript := p.blocks[:end], ts.MkAbs("."), "", ""
	for i, b := range blocks {
		if b.language != "sh" {
			continue
		}
		script, want := "set -e\n"+b.text, ""
		if i+1 < len(blocks) && blocks[i+1].language == "text" {
			script, want = b.text, blocks[i+1].text
		}
		ts.Logf("%s", b.text)
		script = "exec 2>&1; cd \"$0\"\n" + approval.ReplaceAllLiteralString(script, code) + `printf %s "$PWD" > "$WORK/folder"`
		ts.Check(ts.Exec("sh", "-c", script, folder))
		output := ts.ReadFile("stdout")
		ts.Check(wantShown(output, want))
		if found := approval.FindString(output); found != "" {
			code = found
		}
		folder, transcript = ts.ReadFile(ts.Getenv("WORK")+"/folder"), transcript+output
	}
	fmt.Fprint(ts.Stdout(), transcript)
}

// shows PAGE#ANCHOR wants the text block under that heading in the last command's output.
func shows(ts *testscript.TestScript, _ bool, args []string) {
	p, anchor := pageAt(ts, args[0])
	i := slices.IndexFunc(p.blocks, func(b block) bool { return b.anchor == anchor && b.language == "text" })
	if i < 0 {
		ts.Fatalf("%s has no text block", args[0])
	}
	ts.Check(wantShown(ts.ReadFile("stderr")+ts.ReadFile("stdout"), p.blocks[i].text))
}

// varying matches what differs between two readers: times, digests and approval codes.
var varying = regexp.MustCompile(`\b(\d+m ?)?\d+(\.\d)?s\b|\b[0-9a-f]{12}\b|` + approval.String())

// wantShown finds a sample's whole lines in the output, in order. They must be
// neighbours, except where a line of three dots stands between them.
func wantShown(output, sample string) error {
	if sample == "" {
		return nil
	}
	rest := "\n" + varying.ReplaceAllString(output, "_")
	for part := range strings.SplitSeq(strings.TrimSuffix(sample, "\n"), "\n...\n") {
		_, after, found := strings.Cut(rest, "\n"+varying.ReplaceAllString(part, "_")+"\n")
		if !found {
			return fmt.Errorf("the page shows this, which was not printed:\n%s", part)
		}
		rest = "\n" + after
	}
	return nil
}

func TestASampleMustBeWhatWasPrinted(t *testing.T) {
	const output = "one 0.3s\ntwo on 6e4b0de4f523\nthree: tests 3/4\n"
	for sample, want := range map[string]bool{
		"one 12s\ntwo on 35f2610a2aea\n":    true,
		"one 0.3s\n...\nthree: tests 3/4\n": true,
		"one 0.3s\nthree: tests 3/4\n":      false,
		"three: tests 3/4\n...\none 0.3s\n": false,
		"three: tests 4/4\n":                false,
		"three\n":                           false,
	} {
		if err := wantShown(output, sample); (err == nil) != want {
			t.Errorf("%q: %v", sample, err)
		}
	}
}

func TestTheReadmeOpensWithTwoCommandsThatNeedOnlyGo(t *testing.T) {
	readme, err := readPage("README.md")
	if err != nil {
		t.Fatal(err)
	}
	commands := regexp.MustCompile(` *#.*`).ReplaceAllString(readme.blocks[0].text, "")
	if commands != "go run ./cmd/loopproof demo\ngo test ./...\n" {
		t.Errorf("the README opens with:\n%s", commands)
	}
}
