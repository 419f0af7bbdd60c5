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
	// ReadOnly marks a tool that cannot change a file.
	ReadOnly bool
	// Looks marks a command that seems only to read. The tree must bear that out.
	Looks bool
	// Edits lists the files that an edit tool names. What any other tool
	// changes shows only in the tree.
	Edits []string
	// Shows marks evidence: a command, a browser's action, a screenshot or a log.
	Shows bool

	// The rest is known once the call has ended. Reason explains an outcome
	// that is neither a pass nor a failure.
	Outcome proof.Outcome
	Reason  string
	Exit    int
	Output  string
	Images  [][]byte
	Millis  int64
	// Lingers marks a call that may have left something running.
	Lingers bool

	shell bool
}

// toolNames sorts a host's tools by what they can do.
type toolNames struct{ shell, edit, read, inert match.Words }

func (h *Host) call(p *payload, moment Moment, env []string) Call {
	c := Call{ID: cut(p.CallID, 200), Millis: p.Millis}
	file := cmp.Or(p.Input.FilePath, p.Input.Notebook, p.Input.Path)
	c.Line = strings.TrimSpace(p.Tool + " " + cmp.Or(file, p.Input.URL))
	switch t := h.tools; {
	case t.shell.Has(p.Tool):
		c.Line, c.Shows, c.shell = p.Input.Command, strings.TrimSpace(p.Input.Command) != "", true
		c.Looks = onlyLooks(c.Line)
	case t.edit.Has(p.Tool) && file != "":
		c.Edits = []string{file}
	case t.edit.Has(p.Tool):
		c.Edits = patchedFiles(p.Input.Command)
	case t.read.Has(p.Tool):
		c.ReadOnly, c.Shows = true, logOrImage(file)
	case t.inert.Has(p.Tool):
		c.ReadOnly = true
	default:
		c.Shows = drivesBrowser(p.Tool)
	}
	if moment == AfterTool && c.Shows {
		h.conclude(p, &c)
	}
	c.Line, c.Output = head(c.Line, maxCommand, env), tail(c.Output, maxOutput, env)
	return c
}

// conclude takes the outcome from the host's result, unless the command itself
// keeps its status from the host.
func (h *Host) conclude(p *payload, c *Call) {
	c.Outcome, c.Reason, c.Exit = proof.Unknown, h.Title+" gave no result for it", -1
	h.finish(p, c)
	if !c.shell {
		return
	}
	c.Lingers = c.Outcome == proof.Unknown || p.Input.RunInBackground || p.Input.IsBackground || detaches(c.Line)
	switch hidden := hidesStatus(c.Line); {
	case onlyOurs(c.Line, c.Output):
		c.Shows = false
	case p.Interrupted:
		c.unknown("it was interrupted")
	case p.Input.RunInBackground || p.Input.IsBackground:
		c.unknown(inBackground)
	case hidden != "":
		c.unknown(hidden)
	}
}

const inBackground = "it went on in the background"

func (c *Call) unknown(reason string) { c.Outcome, c.Reason = proof.Unknown, reason }

func (c *Call) exited(code int) {
	c.Outcome, c.Reason, c.Exit = proof.Failed, "", code
	if code == 0 {
		c.Outcome = proof.Passed
	}
}

// returned concludes a tool that has no exit code, from its result or its error.
func (c *Call) returned(result any, failure string) {
	c.gather(result)
	switch fields, _ := result.(object); {
	case failure != "" || fields["isError"] == true || fields["is_error"] == true || fields["error"] != nil:
		c.Output += failure
		c.exited(1)
	case result != nil:
		c.exited(0)
	}
}

// gather collects the texts and images in a result, however they are nested.
func (c *Call) gather(result any) {
	const maxImages = 4
	switch result := result.(type) {
	case string:
		c.Output += result + "\n"
	case []any:
		for _, item := range result {
			c.gather(item)
		}
	case object:
		for _, key := range slices.Sorted(maps.Keys(result)) {
			text, isText := result[key].(string)
			switch {
			case !isText || match.Words("text content llmContent text_result_for_llm").Has(key):
				c.gather(result[key])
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
	return match.Words(".log .out .output .png .jpg .jpeg .webp .gif").Has(path.Ext(file)) ||
		strings.Contains(path.Base(file), ".log.") || match.Words("log logs").Has(path.Base(path.Dir(file))) && match.Words(". .txt .jsonl").Has(cmp.Or(path.Ext(file), "."))
}

func drivesBrowser(tool string) bool {
	return slices.ContainsFunc([]string{"browser", "playwright", "puppeteer", "chrome", "screenshot"}, func(word string) bool {
		return strings.Contains(strings.ToLower(tool), word)
	})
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
