package engine

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"loopproof/internal/config"
	"loopproof/internal/core/loop"
	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/fault"
	"loopproof/internal/sys/picture"
)

func badSettings(format string, args ...any) error {
	return fault.Invalid("bad_settings", proof.PolicyFile+": "+format, args...)
}

// planMeasure adds the phases that follow the checks, and readiness.
func (p pinner) planMeasure(s config.Settings) (err error) {
	plan := p.plan
	var phases []string
	if r := s.Readiness; r != nil {
		plan.Readiness, phases = &loop.Readiness{Command: r.Command, Require: r.Require}, append(phases, r.Command)
	}
	if c := s.Captures; c != nil {
		plan.Captures = &loop.Captures{Command: c.Command, Views: c.Views}
		if c.Browser != nil {
			plan.Captures.Command = c.Browser.Command(s.Chromium, c.Views)
		}
		phases = append(phases, c.Command)
	}
	if plan.Score, err = scoring(s, plan.Limits); err != nil {
		return err
	}
	commands := []string{plan.Lists.Failures, plan.Lists.Integrity}
	if s.Critic != nil {
		if plan.Critic, err = p.critic(s.Critic); err != nil {
			return err
		}
	} else if plan.Score != nil {
		commands = append(commands, plan.Score.Command)
	}
	if _, err = p.scripts(all.Ecosystems.Scripts, commands...); err != nil {
		return err
	}
	_, err = p.scripts(phaseScripts, phases...)
	return err
}

func scoring(s config.Settings, l loop.Limits) (*loop.Scoring, error) {
	rule := s.Score
	switch {
	case rule == nil && s.Critic == nil:
		return nil, nil
	case rule == nil:
		return &loop.Scoring{Patience: l.NoProgress}, nil
	case (rule.Command == "") == (s.Critic == nil):
		return nil, badSettings("a score comes from either score.command or a critic\nGive one of the two.")
	case s.Critic != nil && (rule.Direction.Minimize() || rule.Target < 0 || rule.Target > 10):
		return nil, badSettings("a critic scores from 0 to 10, and more is better\nCorrect score.target, and leave out score.direction.")
	}
	return &loop.Scoring{
		Command: rule.Command, Minimize: rule.Direction.Minimize(), Target: &rule.Target, Min: rule.Min, Max: rule.Max,
		Tolerance: rule.Tolerance, MinImprovement: rule.MinImprovement, Patience: *cmp.Or(rule.Patience, &l.NoProgress),
	}, nil
}

func (p pinner) critic(s *config.CriticSettings) (c *loop.Critic, err error) {
	c = &loop.Critic{Command: s.Command, Agent: s.Agent, Model: s.Model, Verifier: s.Verifier}
	if err := cmp.Or(installed(c.Agent), checkMetering(s.Agent, p.plan.Limits)); err != nil {
		return nil, err
	}
	rubric, err := config.ReadRubric(locate(p.plan.Project, s.Rubric))
	if err != nil {
		return nil, fault.Invalid("bad_rubric", "cannot use the rubric: %w", err)
	}
	for _, category := range rubric.Categories {
		c.Categories = append(c.Categories, loop.Category{ID: category.ID, Weight: *cmp.Or(category.Weight, new(1.0)), Floor: category.Floor, Description: category.Description})
	}
	if c.Rubric, err = p.pin(locate(p.plan.Project, s.Rubric)); err != nil {
		return nil, err
	}
	for _, r := range s.References {
		if err := p.reference(c, r); err != nil {
			return nil, err
		}
	}
	// A glob may also match a sample that scores under the target, which is no reference.
	c.References = slices.DeleteFunc(c.References, func(f proof.File) bool {
		target := p.plan.Score.Target
		return target != nil && slices.ContainsFunc(c.Samples, func(s loop.Sample) bool { return s.File == f && s.Max < *target })
	})
	c.Scripts, err = p.scripts(phaseScripts, s.Command, s.Verifier)
	return c, err
}

// reference pins the files that a reference matches, as samples if it has a range.
func (p pinner) reference(c *loop.Critic, r config.Reference) error {
	found, err := doublestar.FilepathGlob(locate(tree.EscapeGlob(filepath.ToSlash(p.plan.Project)), r.File), doublestar.WithFilesOnly())
	if err != nil || len(found) == 0 {
		return badSettings("the reference %q matches no file\nCorrect it. A relative path starts at the project's root.", r.File)
	}
	// The glob is protected, or the builder could add a reference for the next run.
	if glob, inside := disk.Within(p.plan.Project, locate(p.plan.Project, r.File)); inside && strings.Contains(glob, "*") {
		p.plan.Protected, p.plan.Policy.Protect = append(p.plan.Protected, "/"+glob), append(p.plan.Policy.Protect, "/"+glob)
	}
	for _, name := range slices.Sorted(slices.Values(found)) {
		file, err := p.pin(name)
		if err != nil {
			return err
		}
		if err := p.checkPicture(c, file); err != nil {
			return err
		}
		switch {
		case r.Expect != nil:
			view := cmp.Or(r.View, strings.TrimSuffix(path.Base(file.Name), path.Ext(file.Name)))
			c.Samples = append(c.Samples, loop.Sample{File: file, View: view, Min: r.Expect[0], Max: r.Expect[1]})
		case !slices.Contains(c.References, file):
			c.References = append(c.References, file)
		}
	}
	return nil
}

// checkPicture refuses a reference that an agent could not be shown.
func (p pinner) checkPicture(c *loop.Critic, f proof.File) error {
	if c.Agent == "" {
		return nil
	}
	data, err := p.home.Get(f.SHA256)
	if err != nil {
		return err
	}
	if err := picture.Validate(data); err != nil {
		return badSettings("the reference %s %w\nAn agent is shown references as pictures. Put words in the rubric.", f.Name, err)
	}
	return nil
}
