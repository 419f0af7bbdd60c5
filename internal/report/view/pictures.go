package view

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/report/history"
	"loopproof/internal/storage/journal"
)

// A Picture is a stored image, with what to call it.
type Picture struct {
	SHA256, Caption, Note, Alt string
	Current                    bool // it shows the candidate that the page is about
}

// A Capture is one camera's or page's pictures: its reference, the previous best
// and the candidate, as far as each exists.
type Capture struct {
	ID       string
	Pictures []Picture
}

// thumbnail stands for an attempt or a run by its first capture, if it has one.
func thumbnail(views []loop.View, of string) *Picture {
	if len(views) == 0 {
		return nil
	}
	return &Picture{SHA256: views[0].File.SHA256, Alt: fmt.Sprintf("The view %s of %s", views[0].ID, of)}
}

// A captureSet is all of one candidate's captures.
type captureSet struct {
	caption, note string
	views         []loop.View
	current       bool
}

func captureSetOf(caption string, a *loop.Attempt, target *float64) captureSet {
	s := captureSet{caption: caption, note: fmt.Sprint("attempt ", a.N), views: a.Captured.Views}
	if value := scoreOf(a.Score); value != nil {
		s.note += ", score " + shortScore(*value, target)
	}
	return s
}

// capturesOf shows the retained candidate or, if it has no captures, the last attempt that has.
func capturesOf(run *journal.Run, runs []history.Run) (captures []Capture, others []Picture) {
	subject, caption := run.AttemptOf(run.Outcome()), "This candidate"
	for i := len(run.Attempts) - 1; i >= 0 && (subject == nil || subject.Captured == nil); i-- {
		subject, caption = &run.Attempts[i], "Not retained"
	}
	if subject == nil || subject.Captured == nil {
		return nil, nil
	}
	own := captureSetOf(caption, subject, run.Target())
	own.current = true
	var references []proof.File
	if run.Plan.Critic != nil {
		references = slices.Clone(run.Plan.Critic.References)
	}
	sets := []captureSet{previousBest(run, subject, runs), own}
	for _, view := range own.views {
		c := Capture{ID: view.ID}
		if i := referenceFor(view.ID, references); i >= 0 {
			c.Pictures = append(c.Pictures, referencePicture(references[i]))
			references = slices.Delete(references, i, i+1)
		}
		for _, s := range sets {
			if i := slices.IndexFunc(s.views, func(v loop.View) bool { return v.ID == view.ID }); i >= 0 {
				c.Pictures = append(c.Pictures, Picture{s.views[i].File.SHA256, s.caption, s.note, "The view " + view.ID + ": " + s.note, s.current})
			}
		}
		captures = append(captures, c)
	}
	for _, file := range references {
		others = append(others, referencePicture(file))
	}
	return captures, others
}

func referencePicture(file proof.File) Picture {
	return Picture{SHA256: file.SHA256, Caption: "Reference", Note: path.Base(file.Name), Alt: "The reference " + path.Base(file.Name)}
}

// referenceFor finds the reference that is named for a view, as front.png or
// ref-front.png is, or -1.
func referenceFor(view string, references []proof.File) int {
	stem := func(f proof.File) string { return strings.TrimSuffix(path.Base(f.Name), path.Ext(f.Name)) }
	if i := slices.IndexFunc(references, func(f proof.File) bool { return strings.EqualFold(stem(f), view) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(references, func(f proof.File) bool {
		return slices.Contains(strings.FieldsFunc(stem(f), func(r rune) bool { return strings.ContainsRune("-_. ", r) }), view)
	})
}

// previousBest is the run's best before the subject or, where it had none, what
// the scope's last run before it retained.
func previousBest(run *journal.Run, subject *loop.Attempt, runs []history.Run) captureSet {
	before := run.State
	before.Attempts = run.Attempts[:subject.N-1]
	if best := loop.Retain(&before); best != nil && best.Captured != nil {
		return captureSetOf("Previous best", best, run.Target())
	}
	own := slices.IndexFunc(runs, func(r history.Run) bool { return r.RunID == run.Plan.RunID })
	for _, earlier := range slices.Backward(runs[:max(own, 0)]) {
		if len(earlier.Views) > 0 {
			return captureSet{caption: "Previous run", note: earlier.RunID, views: earlier.Views}
		}
	}
	return captureSet{}
}
