// Package html prints views as pages that need no network and no script.
package html

import (
	"embed"
	"fmt"
	"html"
	"html/template"
	"io"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/report/view"
)

// A Loader reads a stored picture by its SHA-256.
type Loader func(sum string) ([]byte, error)

// Report writes the page of a run or a turn.
func Report(w io.Writer, r *view.Report, details view.Details, load Loader) error {
	gaps, more := view.First(r.Verdict.Gaps, 50)
	if more > 0 {
		gaps = append(slices.Clip(gaps), view.Gap{Message: fmt.Sprintf("and %d more; `loopproof report --json` lists them all", more)})
	}
	return render(w, "report.html", load, struct {
		*view.Report
		view.Details
		Gaps []view.Gap
	}{r, details, gaps})
}

// History writes the page of a history.
func History(w io.Writer, h *view.History, load Loader) error {
	return render(w, "history.html", load, h)
}

// sign goes with each level's colour, so that nothing is told by colour alone.
func sign(level view.Level) string {
	return map[view.Level]string{view.Good: "✓", view.Bad: "✕", view.Warning: "!", view.Neutral: "–"}[level]
}

//go:embed *.html *.css
var files embed.FS

// render writes one page. html/template keeps text from becoming markup, and
// cleanPage keeps it from reordering what is around it, or showing a secret.
func render(w io.Writer, name string, load Loader, data any) error {
	pictures := &embedder{load, maxPagePictureBytes}
	templates := template.Must(template.New("").Funcs(template.FuncMap{
		"sign": sign, "sentence": view.Sentence, "plural": proof.Plural, "layOut": layOut,
		"fullSize":  func(p view.Picture) picture { return pictures.embed(p, pictureWidth) },
		"thumbnail": func(p view.Picture) picture { return pictures.embed(p, thumbnailWidth) },
	}).ParseFS(files, "*"))
	var page strings.Builder
	err := templates.ExecuteTemplate(&page, name, data)
	if err == nil {
		_, err = io.WriteString(w, cleanPage(page.String()))
	}
	return err
}

// cleanPage passes each text and attribute through CleanLines as it was before the
// template escaped it. It leaves the pictures alone.
func cleanPage(page string) string {
	var out strings.Builder
	for page != "" {
		end := strings.IndexAny(page, `<>"`)
		if end < 0 {
			end = len(page)
		}
		piece, next := page[:end], min(end+1, len(page))
		if text := html.UnescapeString(piece); !strings.HasPrefix(piece, "data:image/") || !strings.HasSuffix(out.String(), `src="`) {
			if clean := view.CleanLines(text); clean != text {
				piece = html.EscapeString(clean)
			}
		}
		out.WriteString(piece + page[end:next])
		page = page[next:]
	}
	return out.String()
}
