package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"loopproof/internal/report/text"
	"loopproof/internal/report/view"
)

// pageFlags choose the form of a report or a history.
type pageFlags struct {
	html     string
	markdown *bool
}

func (f *pageFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.html, "html", "", "write a page that needs no network to this `file`")
	f.markdown = markdownFlag(cmd)
}

// A pageReply is the part of a reply that can also be a page.
type pageReply struct {
	envelope
	File string `json:"file,omitempty"`
}

// show picks among a reply's forms. A page takes the place of the text.
func (r *pageReply) show(f pageFlags, asText func(*text.Page), asMarkdown func() string, asHTML func(io.Writer) error) (err error) {
	if f.html != "" {
		if r.File, err = writeFile(f.html, asHTML); err != nil {
			return err
		}
		fmt.Fprintln(stderr, "Wrote", view.Clean(r.File))
	}
	if *f.markdown {
		r.raw = asMarkdown()
	} else if f.html == "" {
		r.text = asText
	}
	return nil
}
