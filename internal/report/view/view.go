// Package view turns records into what people are shown. It makes every decision
// about a run, a turn, a history or a verdict: its status, its headline, what comes
// first and which commands come next. The packages text, markdown, html and jsonout
// only lay the result out. Nothing here writes to the store or starts a process.
package view

import (
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
	"loopproof/internal/storage/tree"
)

// A Report is the whole account of a run or a turn.
type Report struct {
	Header
	Intro    []Field // what was started, and with which settings
	Progress Progress
	Steps    []Step
	Verdict  Verdict
	Changes  []Change // from the base to the tree that Verdict is about
	Facts    []Field  // what a reader needs to find the same record again
	Data     Data
	Headline string // a turn's outcome in a sentence

	// Only a run has the rest.
	Ending    *Ending // nil if no event can be read
	Items     []Item  // nil but for a plan
	Said      string  // the builder's last words
	Life      journal.Life
	Live      *Live // set only by whoever follows the run
	Review    *Review
	Spending  *Spending
	Decisions []string  // what was accepted and promoted
	Receipt   []Message // how far the record can be trusted, and how to check it
	Untrusted []string  // the events that follow any damage
	run       *journal.Run
}

// A Header is the answer that comes before any detail.
type Header struct {
	Kind                 string // "Run", "Turn" or "History"
	Name, Context        string
	Level                Level
	Title, Summary, Task string
	States               []Badge // retained, converged, accepted and promoted, each by itself
	Figures              []Field
	Warnings             []string
}

// A Level says how good something is. Printers show it as a colour or a sign.
type Level string

// The levels. Their values are also the HTML page's CSS classes.
const (
	Good    Level = "good"
	Bad     Level = "bad"
	Warning Level = "wary"
	Neutral Level = "plain"
)

// levelOf rates a verdict's or a criterion's status, or a check's or a phase's outcome.
func levelOf[S ~string](status S) Level {
	switch string(status) {
	case string(proof.Passed), string(proof.Proven):
		return Good
	case string(proof.Failed), string(proof.Unproven), string(proof.Errored):
		return Bad
	case string(loop.Skipped):
		return Neutral
	}
	return Warning
}

// A Badge is a status in a few words, with an optional explanation.
type Badge struct {
	Level        Level
	Text, Detail string
}

func badgeIf(is bool, yes Badge, no string) Badge {
	if is {
		return yes
	}
	return Badge{Neutral, no, ""}
}

// A Phrase is the sentence Lead+Rest, of which only Lead is coloured.
type Phrase struct {
	Level      Level
	Lead, Rest string
}

// A Field is a labelled value, with an optional note.
type Field struct{ Label, Value, Note string }

// A Change is a changed file.
type Change struct {
	Path   string     `json:"path"`
	Edit   proof.Edit `json:"edit"`
	stored tree.Change
}

// ChangesOf lists changed files.
func ChangesOf(changes []tree.Change) (list []Change) {
	for _, c := range changes {
		list = append(list, Change{c.Path, home.EditOf(c), c})
	}
	return list
}
