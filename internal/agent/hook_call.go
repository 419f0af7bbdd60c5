package agent

import (
	"cmp"
	"encoding/base64"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/match"
)

// A Call is one use of a tool.
type Call struct {
	// ID is the host's own, and empty if it has none.
	ID string
	// Line says what was done: a shell command, or a tool and its subject.
	Line string
	// Shell marks a shell command.
	Shell bool
	// ReadOnly marks a tool that cannot change a file.
	ReadOnly bool
	// SeemsReadOnly marks a shell command that looks as if it only reads. Trust
	// that only if the tree is the same afterwards.
	SeemsReadOnly bool
	// Edits lists the files that an edit tool names. What any other tool
	// changes shows only in the tree.
	Edits []string
	// IsEvidence marks a call whose result is worth keeping: a command, a
	// browser's action, or the reading of a screenshot or a log.
	IsEvidence bool

	// The rest is known once the call has ended. Reason explains an outcome
	// that is neither a pass nor a failure.
	Outcome proof.Outcome
	Reason  string
	Exit    int
	Output  string
	Images  [][]byte
	Millis  int64
	// MayStillRun marks a call that may have left something running.
	MayStillRun bool
}

// Tools sorts a host's tools by what they can do. One that is not listed may
// change any file.
type Tools struct {
	// Shell tools run a command, Edit tools change the files that they name,
	// and Read tools show one file.
	Shell, Edit, Read match.Words
	// Passive tools change no file and show no evidence: searches, plans, questions.
	Passive match.Words
}

// callOf describes a call from what is known before it runs.
func (t Tools) callOf(f Fields) Call {
	c := Call{ID: cut(f.CallID, maxID), Millis: f.Millis}
	file := cmp.Or(f.Input.FilePath, f.Input.Notebook, f.Input.Path)
	c.Line = strings.TrimSpace(f.Tool + " " + cmp.Or(file, f.Input.URL))
	switch {
	case t.Shell.Has(f.Tool):
		c.Line, c.Shell = f.Input.Command, true
		c.IsEvidence, c.SeemsReadOnly = strings.TrimSpace(c.Line) != "", onlyReads(c.Line)
	case t.Edit.Has(f.Tool) && file != "":
		c.Edits = []string{file}
	case t.Edit.Has(f.Tool):
		c.Edits = patchedFiles(f.Input.Command)
	case t.Read.Has(f.Tool):
		c.ReadOnly, c.IsEvidence = true, logOrImage(file)
	case t.Passive.Has(f.Tool):
		c.ReadOnly = true
	default:
		c.IsEvidence = drivesBrowser(f.Tool)
	}
	return c
}

// conclude takes a call's outcome from the host's result. The outcome is unknown
// where that result would mislead, as for `make || true`.
func (d *Descriptor) conclude(c *Call, payload Payload, f Fields) {
	c.Outcome, c.Reason, c.Exit = proof.Unknown, d.Title+" gave no result for it", -1
	payload.Conclude(c)
	if !c.Shell {
		return
	}
	background := f.Input.RunInBackground || f.Input.IsBackground
	c.MayStillRun = c.Outcome == proof.Unknown || background || mayDetach(c.Line)
	switch hidden := hidesStatus(c.Line); {
	case onlyRunsLoopproof(c.Line, c.Output):
		c.IsEvidence = false
	case f.Interrupted:
		c.SetUnknown("it was interrupted")
	case background:
		c.SetUnknown(InBackground)
	case hidden != "":
		c.SetUnknown(hidden)
	}
}

// InBackground is the reason for the unknown outcome of a command that had not ended.
const InBackground = "it went on in the background"

// SetUnknown says why the call counts as neither a pass nor a failure.
func (c *Call) SetUnknown(reason string) { c.Outcome, c.Reason = proof.Unknown, reason }

// SetExit concludes a call from its exit code.
func (c *Call) SetExit(code int) {
	c.Outcome, c.Reason, c.Exit = proof.Failed, "", code
	if code == 0 {
		c.Outcome = proof.Passed
	}
}

// SetResult concludes a tool that has no exit code, from its result or its error.
// The output is the text under the keys "text" and "content", and under textKeys.
func (c *Call) SetResult(result any, failure string, textKeys ...string) {
	c.collect(result, append([]string{"text", "content"}, textKeys...))
	fields, _ := result.(Object)
	flagged := fields["isError"] == true || fields["is_error"] == true || fields["error"] != nil
	switch {
	case failure != "" || flagged:
		c.Output += failure
		c.SetExit(1)
	case result != nil:
		c.SetExit(0)
	}
}

// collect takes the texts and images from a result, however they are nested.
func (c *Call) collect(result any, textKeys []string) {
	const maxImages = 4
	switch result := result.(type) {
	case string:
		c.Output += result + "\n"
	case []any:
		for _, item := range result {
			c.collect(item, textKeys)
		}
	case Object:
		for _, key := range slices.Sorted(maps.Keys(result)) {
			text, isText := result[key].(string)
			switch {
			case !isText || slices.Contains(textKeys, key):
				c.collect(result[key], textKeys)
			case match.Words("data base64").Has(key) && len(c.Images) < maxImages:
				if image, err := base64.StdEncoding.DecodeString(text); err == nil && len(image) > 0 {
					c.Images = append(c.Images, image)
				}
			}
		}
	}
}

func logOrImage(file string) bool {
	file = strings.ToLower(filepath.ToSlash(file))
	extension := path.Ext(file)
	if match.Words(".log .out .output .png .jpg .jpeg .webp .gif").Has(extension) || strings.Contains(path.Base(file), ".log.") {
		return true
	}
	inLogFolder := match.Words("log logs").Has(path.Base(path.Dir(file)))
	return inLogFolder && slices.Contains([]string{"", ".", ".txt", ".jsonl"}, extension)
}

func drivesBrowser(tool string) bool {
	return match.ContainsAny(strings.ToLower(tool), "browser", "playwright", "puppeteer", "chrome", "screenshot")
}

// patchedFiles lists the files in a patch of the form that apply_patch takes.
func patchedFiles(patch string) (files []string) {
	for line := range strings.Lines(patch) {
		for _, verb := range []string{"*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "} {
			if file, ok := strings.CutPrefix(line, verb); ok {
				files = append(files, strings.TrimSpace(file))
			}
		}
	}
	return files
}
