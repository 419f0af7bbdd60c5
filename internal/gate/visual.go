package gate

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"loopproof/internal/agent"
	agents "loopproof/internal/agent/all"
	"loopproof/internal/config"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/halt"
	"loopproof/internal/sys/jsonc"
	"loopproof/internal/sys/shell"
	"loopproof/internal/verify/check"
)

// VisualOptions overrule what SetUpVisual would find by itself. Each may be empty.
type VisualOptions struct{ Serve, Static, Page, Critic string }

// VisualSetup is what SetUpVisual did.
type VisualSetup struct {
	Files []Edit `json:"files"`
	// Pictures are the paths of the trial captures.
	Pictures []string `json:"pictures"`
	// Settings are the project's, with what was added.
	Settings config.Settings `json:"-"`
}

// SetUpVisual adds the settings and the rubric that a web page lacks for a critic's review.
// It first captures the page in a copy, as a run would, and writes nothing if that fails.
func SetUpVisual(ctx context.Context, h *home.Home, project string, o VisualOptions) (v VisualSetup, err error) {
	terms, err := check.LoadTerms(project, config.Flags{}, "")
	if err != nil {
		return v, err
	}
	if err := o.conflictWith(terms.Settings); err != nil {
		return v, err
	}
	now, ignore, err := terms.Snapshot(ctx, h, project)
	if err != nil {
		return v, err
	}
	starter, err := o.starter(terms.Settings, h.Blobs.Files(now))
	if err != nil {
		return v, err
	}
	if v.Files, v.Settings, err = planStarter(project, starter); err != nil {
		return v, err
	}
	terms.Settings = v.Settings
	if v.Pictures, err = tryCaptures(ctx, h, project, terms, now, ignore); err != nil {
		return v, err
	}
	return v, applyEdits(project, v.Files)
}

// conflictWith refuses what would need a setting of the owner's to be replaced.
func (o VisualOptions) conflictWith(s config.Settings) error {
	var why string
	switch {
	case s.Captures != nil && s.Captures.Browser == nil:
		why = "captures with a command of your own\nTo use the built-in browser, remove \"captures\""
	case s.Captures != nil && o.Serve+o.Static+o.Page != "":
		why = "already says what to capture\nChange captures.browser there, leave out --serve, --static and --page"
	case s.Critic != nil && o.Critic != "" && o.Critic != s.Critic.Agent:
		why = "already has a critic\nChange it there, leave out --agent"
	case s.Score != nil && s.Score.Command != "":
		why = "has a score.command, and a score comes from either that or a critic\nTo use a critic, remove \"score\""
	default:
		return nil
	}
	return fault.Invalid("bad_settings", "%s %s, and run this again.", proof.PolicyFile, why)
}

func (o VisualOptions) starter(s config.Settings, files ecosystem.Files) (starter config.Starter, err error) {
	starter.Critic = cmp.Or(o.Critic, defaultCritic(s))
	switch {
	case s.Captures != nil:
		return starter, nil
	case o.Serve+o.Static != "":
		starter.Captures.Site = config.Site{Serve: o.Serve, Static: filepath.ToSlash(o.Static)}
	default:
		if starter.Captures.Site, err = findSite(s, files); err != nil {
			return starter, err
		}
	}
	starter.Captures.Page, starter.Captures.FullPage = cmp.Or(o.Page, "/"), true
	// A run needs a check, and a page may have no other.
	starter.BrowserCheck = len(config.BrowserChecks(s, files)) == 0 &&
		!slices.ContainsFunc(s.Proof, func(c config.CheckSetting) bool { return c.Name == string(proof.KindBrowser) })
	return starter, nil
}

// defaultCritic is the settings' agent, else the first on PATH, else the first of all.
func defaultCritic(s config.Settings) string {
	known := agents.Launchable()
	if _, found := known.Lookup(s.Agent); found {
		return s.Agent
	}
	return known[max(0, slices.IndexFunc(known, onPath))].Name
}

func onPath(d *agent.Descriptor) bool {
	_, err := exec.LookPath(d.Program)
	return err == nil
}

// findSite takes the site that the settings' browser check serves, else the one that the files suggest.
func findSite(s config.Settings, files ecosystem.Files) (config.Site, error) {
	var sites []config.Site
	for _, c := range s.Proof {
		if _, dir, _ := strings.Cut(c.Name, "@"); c.PageCheck.Serve+c.PageCheck.Static != "" {
			sites = append(sites, fromRoot(c.PageCheck.Site, cmp.Or(c.Dir, dir)))
		}
	}
	if sites == nil {
		for _, found := range all.Ecosystems.DetectPages(files, ecosystem.PageSearch{Insist: true, NoScripts: true}) {
			sites = append(sites, fromRoot(config.Site{Serve: found.Serve, Static: found.Static}, found.Dir))
		}
	}
	switch len(sites) {
	case 1:
		return sites[0], nil
	case 0:
		return config.Site{}, fault.Invalid("no_page", "no dev server and no index.html was found\n"+
			"Say how to serve the page: --serve 'COMMAND', which must listen on $PORT, or --static FOLDER.")
	}
	choices := ""
	for _, site := range sites {
		flag := "--serve"
		if site.Serve == "" {
			flag = "--static"
		}
		choices += fmt.Sprintf("\n  %s %s", flag, shell.Quote(site.Serve+site.Static))
	}
	return config.Site{}, fault.Invalid("no_page", "this project has %d sites\nRun this again with one of:%s", len(sites), choices)
}

// fromRoot rewrites a site that starts in dir, since captures start at the project's root.
func fromRoot(site config.Site, dir string) config.Site {
	switch {
	case path.Clean(dir) == ".":
	case site.Serve != "":
		site.Serve = "cd " + shell.Quote(dir) + " && " + site.Serve
	default:
		site.Static = path.Join(dir, site.Static)
	}
	return site
}

// planStarter works out the edits, and the settings that they give. It writes nothing.
func planStarter(project string, starter config.Starter) (edits []Edit, s config.Settings, err error) {
	settings, err := planEdit(project, proof.PolicyFile, func(old []byte) ([]byte, error) {
		if bytes.IndexByte(old, 0) < 0 {
			return starter.AddTo(old)
		}
		// The file is UTF-16, as PowerShell saves it.
		text, err := jsonc.PlainText(old)
		if err != nil {
			return nil, err
		}
		return starter.AddTo(text)
	})
	if err != nil {
		return nil, s, err
	}
	if s, err = config.Parse(settings.content); err != nil {
		return nil, s, fault.Invalid("bad_settings", "nothing was written, since the settings would be wrong: %w", err)
	}
	if s.Critic.Rubric != config.StarterRubricFile {
		return []Edit{settings}, s, nil
	}
	rubric, err := planEdit(project, config.StarterRubricFile, func(old []byte) ([]byte, error) {
		if old != nil {
			return old, nil
		}
		return []byte(config.StarterRubric), nil
	})
	return []Edit{rubric, settings}, s, err
}

// tryCaptures takes the settings' captures of a tree, and returns the pictures' paths.
func tryCaptures(ctx context.Context, h *home.Home, project string, terms check.Terms, t *tree.Tree, ignore *tree.Rules) (pictures []string, err error) {
	policy, err := terms.Policy(ctx, h, project, t)
	if err != nil {
		return nil, err
	}
	s, limits := terms.Settings, loop.DefaultLimits()
	x := check.New(check.Setup{Home: h, Project: project, Ignore: ignore, Policy: policy, Timeout: limits.CommandTimeout, Grace: limits.Grace},
		proof.ChangeRules(), check.BesideCheckout{})
	answer, files, err := x.Ask(ctx, t, "captures", s.Captures.Browser.Command(s.Chromium, s.Captures.Views))
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		file := filepath.Join(h.ScratchDir(project), "captures", f.Name)
		data, err := h.Get(f.SHA256)
		if err != nil {
			return nil, err
		}
		if err := disk.Replace(file, disk.Bytes(data)); err != nil {
			return nil, err
		}
		pictures = append(pictures, file)
	}
	if answer.Fault == nil {
		return pictures, nil
	}
	why := cmp.Or(strings.TrimPrefix(strings.TrimSpace(answer.Stderr), programName+": "), answer.Fault.Error())
	if pictures != nil {
		why += "\nIt looked like this: " + pictures[len(pictures)-1]
	}
	return nil, fault.New(halt.ExecutionFailure, "capture_failed", "%s\n"+
		"Nothing was written. Mend that and run this again, or name the page with --page, and its server with --serve or --static.", why)
}
