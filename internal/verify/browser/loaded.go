package browser

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/profiler"
	"github.com/chromedp/chromedp"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/sys/slash"
)

// countCalls has the page count the calls of its functions, from now on.
func countCalls(ctx context.Context) error {
	if _, err := chromedp.Call(ctx, profiler.Enable, cdp.Empty{}); err != nil {
		return err
	}
	_, err := chromedp.Call(ctx, profiler.StartPreciseCoverage, profiler.StartPreciseCoverageParams{CallCount: new(true)})
	return err
}

// loadedFiles lists the project's files that the tab's pages have loaded. A router imports
// the components of all its routes, so one that was never called is left out.
func (t *tab) loadedFiles(ctx context.Context, s *sources, tour proof.Tour) ([]string, error) {
	calls, err := chromedp.Call(ctx, profiler.TakePreciseCoverage, cdp.Empty{})
	if err != nil {
		return nil, err
	}
	var files, idle []string
	for _, script := range calls.Result {
		p := s.fileAt(script.URL)
		if p == "" && !strings.HasPrefix(script.URL, "http") {
			p = s.fileNamed(script.URL)
		}
		if files = append(files, p); all.Ecosystems.IsComponent(p) && neverCalled(script) {
			idle = append(idle, p)
		}
	}
	for _, r := range t.state().served {
		files = append(files, s.filesBehind(ctx, r)...)
		if r.own {
			files = append(files, renderedFor(ctx, r, tour)...)
		}
	}
	// A click may have led to another route without loading a document.
	address, err := evaluate[string](ctx, "location.href")
	files = append(files, rendersOf(address, tour)...)
	return slices.DeleteFunc(files, func(p string) bool { return p == "" || slices.Contains(idle, p) }), err
}

// neverCalled reports whether a script has functions of its own, none of which ran.
func neverCalled(script *profiler.ScriptCoverage) bool {
	own := slices.DeleteFunc(slices.Clone(script.Functions), func(f *profiler.FunctionCoverage) bool {
		return f.FunctionName == "" || strings.HasPrefix(f.FunctionName, "$Refresh")
	})
	return len(own) > 0 && !slices.ContainsFunc(own, func(f *profiler.FunctionCoverage) bool { return len(f.Ranges) > 0 && f.Ranges[0].Count > 0 })
}

// filesBehind lists the files that the answer to a request was made from.
func (s *sources) filesBehind(ctx context.Context, r request) []string {
	switch p := s.fileAt(r.address); {
	case p != "":
		return []string{p}
	case r.own:
		// A single-page app answers every route with its one document.
		return []string{s.fileAt(s.server.origin.String() + "/")}
	case slices.ContainsFunc(all.Ecosystems.DependencyFolders().List(), func(name string) bool { return strings.Contains(slash.Dir(r.address), name) }):
		return nil
	case r.kind == network.ResourceTypeScript || r.kind == network.ResourceTypeStylesheet:
		return s.bundledIn(ctx, r.address)
	}
	return nil
}

// renderedFor lists the changed files from which the server made a document.
func renderedFor(ctx context.Context, r request, tour proof.Tour) []string {
	files := rendersOf(r.address, tour)
	if len(tour.Marks) == 0 {
		return files
	}
	// The browser forgets a document that it has left, which then shows nothing.
	answer, _ := chromedp.Call(ctx, network.GetResponseBody, network.GetResponseBodyParams{RequestID: r.id})
	for p, mark := range tour.Marks {
		if strings.Contains(string(answer.Body), mark) {
			files = append(files, p)
		}
	}
	return files
}

func rendersOf(address string, tour proof.Tour) (files []string) {
	u, err := url.Parse(address)
	for _, route := range tour.Routes {
		if err == nil && isOn(u.Path, route) {
			files = append(files, route.Renders...)
		}
	}
	return files
}

// isOn reports whether a page is one of a route's.
func isOn(page string, route proof.Route) bool {
	return slices.EqualFunc(strings.Split(strings.Trim(page, "/"), "/"), strings.Split(strings.Trim(route.Path, "/"), "/"), func(have, want string) bool {
		return have == want || want == "*" && have != ""
	})
}
