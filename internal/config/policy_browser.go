package config

import (
	"cmp"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
)

const browserName = string(proof.KindBrowser)

// isBrowser reports whether an entry of the settings is about a browser check.
func (s CheckSetting) isBrowser() bool { return s.Kind == "" && namedForBrowser(s.Name) }

func namedForBrowser(name string) bool { return strings.HasPrefix(name+"@", browserName+"@") }

// decided reports whether a browser entry leaves nothing to detection.
func (s CheckSetting) decided() bool {
	return s.Off || s.Command != "" || s.PageCheck.Serve != "" || s.PageCheck.Static != ""
}

// BrowserChecks applies the settings to the browser checks that the files
// suggest. One that is required and has no way to run is kept, with no Why: it
// says what to set when a change needs it.
func BrowserChecks(s Settings, files ecosystem.Files) []proof.Check {
	// The entry for the whole project goes first, so that a package's overrules it.
	all := CheckSetting{Name: browserName}
	var others []CheckSetting
	for _, setting := range s.Proof {
		if !namedForBrowser(setting.Name) {
			continue
		}
		// An entry with a "kind" is an ordinary check, and turns off the browser check of that name.
		if setting.Off = setting.Off || !setting.isBrowser(); setting.Name == browserName {
			all = setting
		} else {
			others = append(others, setting)
		}
	}
	checks := all.browserChecks(s.Chromium, files)
	for _, setting := range others {
		checks = slices.DeleteFunc(checks, func(c proof.Check) bool { return c.Name == setting.Name })
		checks = append(checks, setting.browserChecks(s.Chromium, files)...)
	}
	return checks
}

func (s CheckSetting) browserChecks(chromium string, files ecosystem.Files) []proof.Check {
	_, place, _ := strings.Cut(s.Name, "@")
	own := proof.Check{
		Name: s.Name, Command: cmp.Or(s.Command, s.PageCheck.command(chromium)), Kind: proof.KindBrowser,
		Dir: cleanDir(cmp.Or(s.Dir, place)), JUnit: s.JUnit, Origin: proof.FromSettings,
	}
	written := s.Line > 0
	switch {
	case s.Off:
		return nil
	case s.decided():
		return []proof.Check{own}
	case !written:
		own.Origin = proof.Detected
	}
	var checks []proof.Check
	for _, found := range all.Ecosystems.DetectPages(files, ecosystem.PageSearch{Insist: written, NoScripts: s.PageCheck.given()}) {
		c, pages := own, s.PageCheck
		pages.Serve, pages.Static = found.Serve, found.Static
		c.Command, c.Dir, c.Why = cmp.Or(found.Script, pages.command(chromium)), found.Dir, found.Why
		if own.Dir == "" && found.Dir != "" {
			c.Name += "@" + found.Dir
		}
		if own.Dir == "" || own.Dir == found.Dir {
			checks = append(checks, c)
		}
	}
	if checks == nil && written {
		return []proof.Check{own}
	}
	return checks
}

// PageChecks are the built-in checks that could join a project's own end-to-end tests.
// There are none where the settings turn the browser off.
func PageChecks(s Settings, files ecosystem.Files) []proof.Check {
	var checks []proof.Check
	for _, found := range all.Ecosystems.DetectPages(files, ecosystem.PageSearch{NoScripts: true}) {
		place := strings.TrimSuffix("@"+found.Dir, "@")
		if slices.ContainsFunc(s.Proof, func(c CheckSetting) bool { return c.Off && (c.Name == browserName || c.Name == browserName+place) }) {
			continue
		}
		pages := PageCheck{Site: Site{Serve: found.Serve, Static: found.Static}}
		checks = append(checks, proof.Check{
			Name: proof.PagesCheck + place, Command: pages.command(s.Chromium), Kind: proof.KindBrowser, Dir: found.Dir, Origin: proof.Detected, Why: found.Why,
		})
	}
	return checks
}
