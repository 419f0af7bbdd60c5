package config

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
)

// Flags are the parts of a policy that the command line can give. Checks
// replace all others; the lists add to the settings'. A switch is nil unless it was typed.
type Flags struct {
	Checks           []string `json:"checks,omitempty"`
	Protect          []string `json:"protect,omitempty"`
	AllowTestChanges []string `json:"allow_test_changes,omitempty"`
	Tolerate         []string `json:"tolerate,omitempty"`
	TolerateOld      *bool    `json:"tolerate_old,omitempty"`
	Refactor         *bool    `json:"refactor,omitempty"`
	Sandbox          *bool    `json:"sandbox,omitempty"`
}

// On reports whether a switch is on: as it was typed, else as otherwise says.
func On(typed *bool, otherwise bool) bool { return *cmp.Or(typed, &otherwise) }

// Keep turns a switch on if it was on before, unless it was typed.
func Keep(typed *bool, was bool) *bool {
	if typed == nil && was {
		return &was
	}
	return typed
}

// Clean spells the globs as the settings do, and refuses a malformed one or an
// empty command.
func (f *Flags) Clean() (err error) {
	if slices.ContainsFunc(f.Checks, func(c string) bool { return strings.TrimSpace(c) == "" }) {
		return errors.New("is empty")
	}
	for _, globs := range [][]string{f.Protect, f.AllowTestChanges} {
		for i := range globs {
			if globs[i], err = CleanGlob(globs[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// Counted lists what belongs to the tree even if it is ignored: the settings,
// include_ignored, and protected paths that have no wildcard.
func Counted(s Settings, f Flags) []string {
	counted := append([]string{proof.PolicyFile}, s.Include...)
	for _, glob := range slices.Concat(s.Protect, f.Protect) {
		if !strings.ContainsAny(glob, "*?[{") && !strings.HasSuffix(glob, "/") {
			counted = append(counted, path.Clean(glob))
		}
	}
	return counted
}

// Resolve freezes the policy for the tree in files. It may have no checks.
func Resolve(s Settings, f Flags, files ecosystem.Files, project string) (proof.Policy, error) {
	p, err := resolve(s, f, files, project)
	t := all.Ecosystems.Open(files)
	for i, c := range p.Checks {
		p.Checks[i].Command = all.Ecosystems.Unanchor(c, files, project)
		if t.ReadsNoRunner(p.Checks[i]) {
			p.Unread = append(p.Unread, c.Name)
		}
	}
	for i, c := range p.Building.Own {
		p.Building.Own[i].Command = all.Ecosystems.Unanchor(c, files, project)
	}
	return p, err
}

func resolve(s Settings, f Flags, files ecosystem.Files, project string) (proof.Policy, error) {
	p := proof.Policy{
		Protect:          slices.Concat(s.Protect, f.Protect),
		AllowTestChanges: slices.Concat(s.AllowTestChanges, f.AllowTestChanges),
		Tolerate:         slices.Concat(s.Tolerate, f.Tolerate),
		TolerateOld:      On(f.TolerateOld, s.TolerateOld),
		CheckFiles:       s.CheckFiles,
		SourceFiles:      s.SourceFiles,
		Building:         building(s.Proof),
		Include:          s.Include,
		Inputs:           s.Inputs,
		Refactor:         On(f.Refactor, false),
		MaxFunctions:     s.Strength.maxFunctions(),
		Sandbox:          Confinement(s, f),
	}
	if len(f.Checks) > 0 {
		p.Checks = flagChecks(f.Checks)
		return p, nil
	}
	p.Open = slices.DeleteFunc(slices.Clone(ecosystem.Kinds), func(kind proof.Kind) bool {
		return slices.ContainsFunc(s.Proof, func(c CheckSetting) bool { return c.Name == string(kind) && (c.Off || c.Command != "") })
	})
	var err error
	if len(p.Open) > 0 {
		if p.Checks, err = all.Ecosystems.Detect(files, project); err != nil {
			return p, err
		}
	}
	for _, setting := range slices.DeleteFunc(slices.Clone(s.Proof), CheckSetting.isBrowser) {
		if p.Checks, err = override(p.Checks, setting); err != nil {
			return p, err
		}
	}
	p.Checks = append(p.Checks, BrowserChecks(s, files)...)
	if !slices.ContainsFunc(s.Proof, func(c CheckSetting) bool { return c.Name == browserName && c.decided() }) {
		p.Open = append(p.Open, proof.KindBrowser)
	}
	return p, nil
}

// building gathers the settings' entries that are about builds.
func building(entries Proof) (b proof.Building) {
	for _, s := range entries {
		family, dir, _ := strings.Cut(s.Name, "@")
		named := family == string(proof.KindBuild)
		if named && (s.Off || s.Command != "") {
			b.Off = append(b.Off, s.Name)
		} else if named {
			b.Required = append(b.Required, s.Name)
		}
		if s.Command != "" && (s.Kind == proof.KindBuild || named && s.Kind == "") {
			b.Own = append(b.Own, proof.Check{Name: s.Name, Command: s.Command, Kind: proof.KindBuild, Dir: cleanDir(cmp.Or(s.Dir, dir)), JUnit: s.JUnit, Origin: proof.FromSettings})
		}
	}
	return b
}

func flagChecks(commands []string) []proof.Check {
	var checks []proof.Check
	seen := map[proof.Kind]int{}
	for _, command := range commands {
		kind := all.Ecosystems.KindOf(command)
		name := string(kind)
		if seen[kind]++; seen[kind] > 1 {
			name = fmt.Sprint(name, "-", seen[kind])
		}
		checks = append(checks, proof.Check{Name: name, Command: command, Kind: kind, Origin: proof.FromFlag})
	}
	return checks
}

// override applies one entry of the settings. A kind's name stands for every
// detected check of that kind, so that one line covers all of a monorepo's packages.
func override(checks []proof.Check, s CheckSetting) ([]proof.Check, error) {
	named := func(c proof.Check) bool {
		return c.Origin == proof.Detected && (c.Name == s.Name || string(c.Kind) == s.Name)
	}
	first := slices.IndexFunc(checks, named)
	switch {
	case s.Off:
		return slices.DeleteFunc(checks, named), nil
	case s.Command == "" && first < 0:
		return nil, fmt.Errorf("%s:%d: the check %q is required, but none was detected. Give its command in place of true", proof.PolicyFile, s.Line, s.Name)
	case s.Command == "":
		for i, c := range checks {
			if named(c) {
				checks[i].Kind, checks[i].Dir, checks[i].JUnit = cmp.Or(s.Kind, c.Kind), cmp.Or(cleanDir(s.Dir), c.Dir), s.JUnit
			}
		}
		return checks, nil
	}
	c := proof.Check{Name: s.Name, Command: s.Command, Kind: s.Kind, Dir: cleanDir(s.Dir), JUnit: s.JUnit, Origin: proof.FromSettings}
	switch own := building(Proof{s}).Own; {
	case own != nil:
		c = own[0]
	case slices.Contains(ecosystem.Kinds, proof.Kind(s.Name)):
		c.Kind = cmp.Or(c.Kind, proof.Kind(s.Name))
	case first >= 0:
		c.Kind, c.Dir = cmp.Or(c.Kind, checks[first].Kind), cmp.Or(c.Dir, checks[first].Dir)
	default:
		c.Kind = cmp.Or(c.Kind, all.Ecosystems.KindOf(s.Command))
	}
	return append(slices.DeleteFunc(checks, named), c), nil
}

func cleanDir(dir string) string {
	if dir = path.Clean(dir); dir == "." {
		return ""
	}
	return dir
}

// Match reports whether one of the globs covers a path. As in .gitignore, a
// glob with no slash matches at any depth, and a folder covers what is in it.
// An accent matches whether or not it is a character of its own, as on macOS.
func Match(globs []string, name string) bool {
	name = norm.NFC.String(name)
	return slices.ContainsFunc(globs, func(glob string) bool {
		glob = norm.NFC.String(glob)
		anchored := strings.Contains(strings.TrimSuffix(glob, "/"), "/")
		if glob = strings.TrimPrefix(path.Clean(glob), "/"); glob == "." {
			return true
		}
		if !anchored {
			glob = "**/" + glob
		}
		return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name)
	})
}
