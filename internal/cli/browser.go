package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"loopproof/internal/config"
	"loopproof/internal/core/proof"
	"loopproof/internal/report/view"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
	"loopproof/internal/verify/browser"
)

func (a *app) browserCommand() command {
	cmd := &cobra.Command{
		Use:   "browser",
		Short: "Check that pages load in Chromium, or capture views",
		Long: "These are the commands behind the built-in browser check and captures. They read no settings and record no " +
			"evidence, so they also serve to try a flag, or to see a failure again.",
		Example:     "  loopproof browser check --static public",
		Annotations: refuses("run-id"),
	}
	return command{Command: cmd, sub: []command{a.browserCheckCommand(), a.browserCaptureCommand()}}
}

// siteFlags are the flags that both browser commands take.
type siteFlags struct {
	browser.Site
	out string
}

func newSiteFlags(cmd *cobra.Command) *siteFlags {
	s, f := &siteFlags{}, cmd.Flags()
	f.StringVar(&s.Serve, "serve", "", "a shell `command` that serves the pages on $PORT")
	f.StringVar(&s.Static, "static", "", "a `folder` of pages to serve as they are")
	f.StringVar(&s.Ready, "ready", "", "a JavaScript `expression` that is true once a page has loaded")
	f.StringArrayVar(&s.Ignore, "ignore", nil, "a problem that contains this `text` is only a warning; repeatable")
	f.DurationVar(&s.Timeout, "timeout", browser.DefaultTimeout, "the time limit for the server's start and for each page; 0 is off")
	f.StringVar(&s.Chromium, "chromium", "", "the browser's `program` (default: $"+browser.ChromiumVar+", else the first found)")
	f.StringVar(&s.out, "out", "", "the `folder` for the pictures (default: $LOOPPROOF_OUT, else a new temporary one)")
	return s
}

// prepare refuses flags that make no sense, and makes the output folder.
func (s *siteFlags) prepare(workdir string, pages ...string) (err error) {
	switch bad := slices.IndexFunc(pages, func(page string) bool { return !config.ValidPage(page) }); {
	case s.Serve != "" && s.Static != "":
		return usagef("give --serve or --static, not both")
	case s.Timeout < 0:
		return usagef("--timeout cannot be negative; 0 turns it off")
	case bad >= 0:
		return usagef("%q is no page; %s", pages[bad], config.PageForm)
	}
	if err := os.Chdir(cmp.Or(workdir, ".")); err != nil {
		return usagef("--workdir: %w", err)
	}
	if s.out = cmp.Or(s.out, os.Getenv("LOOPPROOF_OUT")); s.out != "" {
		return os.MkdirAll(s.out, 0o755)
	}
	if s.out, err = os.MkdirTemp("", "loopproof-browser-"); err == nil {
		fmt.Fprintln(stderr, "The pictures go to", s.out)
	}
	return err
}

type browserReply struct {
	envelope
	Outcome  proof.Outcome   `json:"outcome"`
	Findings []proof.Finding `json:"findings"`
	Trouble  *proof.Trouble  `json:"trouble,omitempty"`
	Out      string          `json:"out"`
}

func (a *app) browserCheckCommand() command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Fail on a bad status, a page error, a failed request or a blank page",
		Long: "Serve the pages on a free port, open each in Chromium, and keep a screenshot of it.\n\n" +
			"Exits 0 if they all load, 1 if one fails, and 3 if they could not be tried.",
		Example:     "  loopproof browser check --static public\n  loopproof browser check --serve 'npm run dev -- --port $PORT' --page /cart",
		Annotations: refuses("run-id"),
		Args:        cobra.NoArgs,
	}
	site := newSiteFlags(cmd)
	pages := cmd.Flags().StringArray("page", nil, "a `path` to open; repeatable (default: a folder's HTML files, or a server's front page and its links)")
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (reply, error) {
		if err := site.prepare(a.workdir, *pages...); err != nil {
			return nil, err
		}
		log := stdout
		if a.json {
			log = stderr
		}
		var tour proof.Tour
		if err := json.Unmarshal([]byte(cmp.Or(os.Getenv(proof.TourVariable), "{}")), &tour); err != nil {
			return nil, usagef("$%s is loopproof's own, so unset it: %w", proof.TourVariable, err)
		}
		result, err := browser.Check(ctx, site.Site, *pages, tour, site.out, cleaned{log})
		if err != nil {
			return nil, err
		}
		out := &browserReply{Outcome: result.Outcome(), Findings: result.Findings, Trouble: result.Trouble, Out: site.out}
		out.exit = result.Exit
		return out, nil
	}}
}

// cleaned keeps a page's own words from steering the terminal.
type cleaned struct{ io.Writer }

func (c cleaned) Write(b []byte) (int, error) {
	_, err := io.WriteString(c.Writer, strings.TrimRight(view.CleanLines(string(b)), "\n")+"\n")
	return len(b), err
}

type captureReply struct {
	envelope
	browser.Captures
}

func (a *app) browserCaptureCommand() command {
	cmd := &cobra.Command{
		Use:   "capture",
		Short: "Take a picture of each view, the same to the pixel each time",
		Long: "Write a PNG file of each view, and print the JSON that a captures command prints. The page is drawn in software, " +
			"with a fixed clock and fixed random numbers.",
		Example: "  loopproof browser capture --static . --page '/?camera={view}' --view front\n" +
			"  loopproof browser capture --serve 'npm start' --view phone@390x844=/cart",
		Annotations: refuses("run-id"),
		Args:        cobra.NoArgs,
	}
	site, f := newSiteFlags(cmd), cmd.Flags()
	var shoot browser.CaptureSpec
	views := f.StringArray("view", nil, "a view, as `ID[@WxH][=PAGE]`; repeatable (default: one of --page, named page)")
	page := f.String("page", "/", "the `path` of a view that names none; {view} stands for its id")
	viewport := f.String("viewport", fmt.Sprintf("%dx%d", browser.DefaultViewport.Width, browser.DefaultViewport.Height), "the `size` of a view that names none")
	f.BoolVar(&shoot.FullPage, "full-page", false, fmt.Sprintf("go on below the viewport, to the end of the page or %d pixels", browser.MaxPageHeight))
	f.IntVar(&shoot.Warmup, "warmup", browser.DefaultWarmup, "draw `n` frames between the ready signal and the picture")
	f.StringVar(&shoot.Pose, "pose", "", "a JavaScript `expression` for where the camera is")
	f.StringVar(&shoot.Conditions, "conditions", "", "a JavaScript `expression` for what else must stay the same")
	return command{Command: cmd, run: func(ctx context.Context, _ []string) (_ reply, err error) {
		if shoot.Views, err = parseViews(*views, *page, *viewport); err != nil {
			return nil, err
		}
		switch {
		case shoot.Warmup < 1:
			return nil, usagef("--warmup must be at least 1")
		case site.Serve == "" && site.Static == "":
			return nil, usagef("say how to serve the page, with --serve or --static")
		}
		if err := site.prepare(a.workdir); err != nil {
			return nil, err
		}
		captures, err := browser.Capture(ctx, site.Site, shoot, site.out)
		if err != nil {
			return nil, fault.New(halt.ExecutionFailure, "capture_failed", "%w", err)
		}
		text, err := json.MarshalIndent(captures, "", "  ")
		return &captureReply{envelope{raw: string(text) + "\n"}, captures}, err
	}}
}

func parseViews(specs []string, defaultPage, defaultSize string) ([]browser.View, error) {
	if len(specs) == 0 {
		if strings.Contains(defaultPage, "{view}") {
			return nil, usagef("--page has {view} in it, so name at least one --view")
		}
		specs = []string{"page"}
	}
	var views []browser.View
	for _, spec := range specs {
		head, page, _ := strings.Cut(spec, "=")
		id, size, _ := strings.Cut(head, "@")
		view := browser.View{ID: id, Page: strings.ReplaceAll(cmp.Or(page, defaultPage), "{view}", id)}
		var err error
		switch view.Viewport.Width, view.Viewport.Height, err = config.ParseViewport(cmp.Or(size, defaultSize)); {
		case err != nil:
			return nil, usageError{err}
		case !config.ValidViewID(id):
			return nil, usagef("%q cannot name a view; use letters, digits and . _ -", id)
		case !config.ValidPage(view.Page):
			return nil, usagef("%q is no page; %s", view.Page, config.PageForm)
		case slices.ContainsFunc(views, func(v browser.View) bool { return strings.EqualFold(v.ID, id) }):
			return nil, usagef("the view %q is named twice", id)
		}
		views = append(views, view)
	}
	return views, nil
}
