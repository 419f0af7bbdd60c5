package turn

import (
	"maps"
	"slices"
)

// A Boundary is one entry in a worktree's log, which holds what all the
// conversations there did, in order.
type Boundary struct {
	Kind         BoundaryKind
	Conversation string
	// Call pairs the start of a call with its end.
	Call string
	// Names lists the files that an edit tool names. ReadOnly marks a call that cannot
	// write. Any other call may change any file.
	Names    []string
	ReadOnly bool
	// Background, if it is known here, says whether the conversation has a command
	// that goes on running.
	Background *bool
	// Looked means that the files were scanned here. Changed lists those that differ
	// from the scan before.
	Looked  bool
	Changed []string
}

// BoundaryKind says what happened at a boundary.
type BoundaryKind int

// The kinds of boundary. A prompt or a stop closes the calls whose ends never came.
const (
	Prompted BoundaryKind = iota
	CallBegan
	CallEnded
	Stopped
)

// An Author is who changed a file, as one conversation sees it. Where several
// did, the first of these counts.
type Author int

// The authors. The zero value is the cautious one.
const (
	ThisAgent Author = iota
	// Unknown is for what changed while only a background command of this agent's ran.
	Unknown
	OtherAgent
	Person
)

// A Write is a change to one file.
type Write struct {
	Path string
	By   Author
	// At is the index of the boundary that showed it.
	At int
}

// Writes are in the order of the log.
type Writes []Write

// Attribute says who made each change in a log, for the conversation me. An edit tool owns
// the files that it names. Any other difference between two scans belongs to the conversations
// with a writing call open, and with none open to the person.
func Attribute(log []Boundary, me string) (writes Writes) {
	type call struct{ conversation, key string }
	open, background := map[call]Boundary{}, false
	// ended holds the calls that have ended since the last scan.
	var ended []Boundary
	for i, b := range log {
		key := call{b.Conversation, b.Call}
		if b.Kind == CallEnded {
			delete(open, key)
			ended = append(ended, b)
			for _, path := range b.Names {
				writes = append(writes, Write{path, authorOf(b, me), i})
			}
		}
		if b.Looked {
			active := slices.AppendSeq(ended, maps.Values(open))
			for _, path := range b.Changed {
				writes = append(writes, Write{path, likeliest(path, active, background, me), i})
			}
			ended = nil
		}
		switch b.Kind {
		case CallBegan:
			open[key] = b
		case Prompted, Stopped:
			maps.DeleteFunc(open, func(c call, _ Boundary) bool { return c.conversation == b.Conversation })
		}
		if b.Background != nil && b.Conversation == me {
			background = *b.Background
		}
	}
	return writes
}

func authorOf(b Boundary, me string) Author {
	if b.Conversation == me {
		return ThisAgent
	}
	return OtherAgent
}

// likeliest finds the author of a file that changed while some calls were active.
func likeliest(path string, active []Boundary, background bool, me string) Author {
	named, running := Person, Person
	for _, b := range active {
		switch {
		case slices.Contains(b.Names, path):
			named = min(named, authorOf(b, me))
		case b.Names == nil && !b.ReadOnly:
			running = min(running, authorOf(b, me))
		}
	}
	switch {
	case named != Person:
		return named
	case running == Person && background:
		return Unknown
	}
	return running
}

// Authors gives each file's author. A file that is not listed is ThisAgent's.
func (all Writes) Authors() map[string]Author {
	authors := map[string]Author{}
	for _, w := range all {
		if before, seen := authors[w.Path]; !seen || w.By < before {
			authors[w.Path] = w.By
		}
	}
	return authors
}

// After keeps what the boundaries after the one at an index showed.
func (all Writes) After(at int) Writes {
	return slices.DeleteFunc(slices.Clone(all), func(w Write) bool { return w.At <= at })
}

// Include reports whether any of the writes is by one of the authors.
func (all Writes) Include(authors ...Author) bool {
	return slices.ContainsFunc(all, func(w Write) bool { return slices.Contains(authors, w.By) })
}

// LastAuthors gives the author of each file's latest change.
func (all Writes) LastAuthors() map[string]Author {
	authors := map[string]Author{}
	for _, w := range all {
		authors[w.Path] = w.By
	}
	return authors
}

// Reassigned gives the writes of some authors to another.
func (all Writes) Reassigned(to Author, from ...Author) Writes {
	all = slices.Clone(all)
	for i, w := range all {
		if slices.Contains(from, w.By) {
			all[i].By = to
		}
	}
	return all
}

// Handovers finds the files that the person changed before an agent did. Each is given
// with the person's last write until then.
func (all Writes) Handovers() (found Writes) {
	last, taken := map[string]Write{}, map[string]bool{}
	for _, w := range all {
		switch before, had := last[w.Path]; {
		case taken[w.Path]:
		case w.By == Person:
			last[w.Path] = w
		case had:
			found = append(found, before)
			fallthrough
		default:
			taken[w.Path] = true
		}
	}
	return found
}
