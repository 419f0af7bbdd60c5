package report

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/jpeg"
	_ "image/png" // Captures are PNG files.
	"path"
	"slices"
	"strings"

	"golang.org/x/image/draw"

	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/report/history"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/journal"
)

const (
	// A picture within these is shown byte for byte. A larger one is scaled down.
	pictureWidth, pictureBytes = 1280, 400 << 10
	thumbnailWidth             = 320
	// maxPixels bounds the memory that one picture may take to decode.
	maxPixels = 64 << 20
	// roomForPictures bounds the bytes of all the pictures on a page.
	roomForPictures = 24 << 20
)

// A picture is embedded in its page. Without Data, Lack says why.
type picture struct {
	Caption, Note, Alt, Lack string
	Data                     template.URL
	Width, Height            int
	// Shown marks the candidate that the page is about.
	Shown bool
}

// An album loads the pictures of one page.
type album struct {
	home *home.Home
	room int
}

func newAlbum(h *home.Home) *album { return &album{h, roomForPictures} }

func (a *album) thumbnail(view loop.View, of string) *picture {
	p := a.load(view.File, thumbnailWidth)
	p.Alt = fmt.Sprintf("The view %s of %s", view.ID, of)
	return &p
}

func (a *album) load(file proof.File, width int) (p picture) {
	if a.room <= 0 {
		return picture{Lack: "No room on this page"}
	}
	data, err := a.home.Get(file.SHA256)
	if err != nil {
		return picture{Lack: "Missing from the store"}
	}
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || size.Width*size.Height == 0 || size.Width > maxPixels/size.Height {
		return picture{Lack: "Not a picture that can be shown"}
	}
	if p.Width, p.Height = size.Width, size.Height; p.Width > width || len(data) > pictureBytes {
		p.Width = min(p.Width, width)
		p.Height, format = max(1, size.Height*p.Width/size.Width), "jpeg"
		if data, err = scaled(data, p.Width, p.Height); err != nil {
			return picture{Lack: "Not a picture that can be shown"}
		}
	}
	a.room -= len(data)
	p.Data = template.URL("data:image/" + format + ";base64," + base64.StdEncoding.EncodeToString(data))
	return p
}

func scaled(data []byte, width, height int) ([]byte, error) {
	from, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	to := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(to, to.Rect, image.White, image.Point{}, draw.Src)
	draw.BiLinear.Scale(to, to.Rect, from, from.Bounds(), draw.Over, nil)
	var out bytes.Buffer
	err = jpeg.Encode(&out, to, &jpeg.Options{Quality: 85})
	return out.Bytes(), err
}

// A viewSheet sets one view's capture beside its reference and the previous best.
type viewSheet struct {
	ID       string
	Pictures []picture
}

// A shoot is one candidate's captures, with what to call them.
type shoot struct {
	caption, note string
	views         []loop.View
	shown         bool
}

func shootOf(caption string, a *loop.Attempt, target *float64) shoot {
	s := shoot{caption: caption, note: fmt.Sprint("attempt ", a.N), views: a.Captured.Views}
	if a.Score != nil && a.Score.Value != nil {
		s.note += ", score " + figureOfScore(*a.Score.Value, target)
	}
	return s
}

// gallery shows the retained candidate or, if it has no captures, the last that has.
func (a *album) gallery(run *journal.Run, runs []history.Run) (views []viewSheet, others []picture) {
	subject, caption := run.AttemptOf(run.Outcome()), "This candidate"
	for i := len(run.Attempts) - 1; i >= 0 && (subject == nil || subject.Captured == nil); i-- {
		subject, caption = &run.Attempts[i], "Not retained"
	}
	if subject == nil || subject.Captured == nil {
		return nil, nil
	}
	own := shootOf(caption, subject, run.Target())
	own.shown = true
	var references []proof.File
	if run.Plan.Critic != nil {
		references = slices.Clone(run.Plan.Critic.References)
	}
	shoots := []shoot{previousBest(run, subject, runs), own}
	for _, view := range own.views {
		sheet := viewSheet{ID: view.ID}
		if i := referenceFor(view.ID, references); i >= 0 {
			sheet.Pictures, references = append(sheet.Pictures, a.reference(references[i])), slices.Delete(references, i, i+1)
		}
		for _, s := range shoots {
			if i := slices.IndexFunc(s.views, func(v loop.View) bool { return v.ID == view.ID }); i >= 0 {
				p := a.load(s.views[i].File, pictureWidth)
				p.Caption, p.Note, p.Shown, p.Alt = s.caption, s.note, s.shown, fmt.Sprintf("The view %s: %s", view.ID, s.note)
				sheet.Pictures = append(sheet.Pictures, p)
			}
		}
		views = append(views, sheet)
	}
	for _, file := range references {
		others = append(others, a.reference(file))
	}
	return views, others
}

func (a *album) reference(file proof.File) picture {
	p := a.load(file, pictureWidth)
	p.Caption, p.Note, p.Alt = "Reference", path.Base(file.Name), "The reference "+path.Base(file.Name)
	return p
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
func previousBest(run *journal.Run, subject *loop.Attempt, runs []history.Run) shoot {
	before := run.State
	before.Attempts = run.Attempts[:subject.N-1]
	if best := loop.Retain(&before); best != nil && best.Captured != nil {
		return shootOf("Previous best", best, run.Target())
	}
	own := slices.IndexFunc(runs, func(r history.Run) bool { return r.RunID == run.Plan.RunID })
	for _, earlier := range slices.Backward(runs[:max(own, 0)]) {
		if len(earlier.Views) > 0 {
			return shoot{caption: "Previous run", note: earlier.RunID, views: earlier.Views}
		}
	}
	return shoot{}
}
