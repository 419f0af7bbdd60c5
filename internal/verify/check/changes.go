package check

import (
	"cmp"
	"errors"

	"loopproof/internal/config"
	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/storage/home"
	"loopproof/internal/storage/tree"
	"loopproof/internal/sys/match"
	"loopproof/internal/verify/roles"
)

// classify gives the frame its changes, each with the versions of it that the trees need.
func (x *Examiner) classify(f *frame, diff []tree.Change) error {
	if len(diff) == 0 {
		return nil
	}
	paths := make([]string, len(diff))
	for i, d := range diff {
		paths[i] = d.Path
	}
	parts := roles.Classify(f.checks(), f.base, f.candidate, paths)
	for i := range parts {
		parts[i] = x.declared(parts[i])
	}
	carried := roles.Carry(f.base, f.candidate, parts)
	if f.Relocated = carried.Relocated; len(carried.Changes) > 0 {
		f.Notes = append(f.Notes, proof.CarriedNote(carried.Changes))
	}
	unsuppressed, suppressions := all.Ecosystems.Unsuppressed(f.base, f.candidate, paths)
	for i, part := range parts {
		d := diff[i]
		c := change{ChangedFile: x.describe(f.work, d, part), old: d.Old, new: d.New, original: d.Old, probe: d.New}
		var errOriginal, errProbe, errUnsuppressed error
		if part.Mixed {
			c.original, errOriginal = x.variant(d, part.Original)
			c.probe, errProbe = x.variant(d, part.Probe)
		}
		if text, adds := unsuppressed[d.Path]; adds && !c.Allowed && !config.Match(x.Policy.AllowTestChanges, d.Path) {
			c.unsuppressed, errUnsuppressed = x.variant(d, []byte(text))
			f.Suppressions = append(f.Suppressions, match.Filter(suppressions, func(s proof.Suppression) bool { return s.Path == d.Path })...)
		}
		if err := errors.Join(errOriginal, errProbe, errUnsuppressed); err != nil {
			return err
		}
		f.changes, f.Changes = append(f.changes, c), append(f.Changes, c.ChangedFile)
	}
	f.Rewrites = x.rewrites(f.changes)
	return nil
}

// declared lets what the owner has said of a file win over the rules.
func (x *Examiner) declared(part ecosystem.Part) ecosystem.Part {
	switch p := part.Path; {
	case config.Match(x.Policy.CheckFiles, p):
		if part.Role == proof.RoleTest || part.Role == proof.RoleConfig {
			return ecosystem.Part{Path: p, Role: part.Role}
		}
		return ecosystem.Part{Path: p, Role: proof.RoleSupport, Consulted: !all.Ecosystems.IsCode(p)}
	case config.Match(x.Policy.SourceFiles, p), part.Role == proof.RoleUnknown && !part.Consulted && x.Policy.KnowsAsSource(p):
		return ecosystem.Part{Path: p, Role: proof.RoleSource}
	}
	return part
}

func (x *Examiner) describe(w Work, d tree.Change, part ecosystem.Part) proof.ChangedFile {
	c := proof.ChangedFile{Path: d.Path, Edit: home.EditOf(d), Role: part.Role, Consulted: part.Consulted, Protected: config.Match(x.Policy.Protect, d.Path)}
	content := ""
	if d.New != nil {
		content = d.New.Sum.String()
	}
	if d.Path == proof.PolicyFile {
		c.Role = proof.RoleSource // No check reads it: the policy is frozen.
	}
	c.Allowed = w.Approved != nil && w.Approved(d.Path, content) ||
		c.Role.CheckFile() && !c.Protected && config.Match(x.Policy.AllowTestChanges, d.Path)
	return c
}

// variant stores other content for a changed file. Nil content is no file.
func (x *Examiner) variant(d tree.Change, content []byte) (*tree.Entry, error) {
	if content == nil {
		return nil, nil
	}
	sum, err := x.Home.Blobs.Put(content)
	return &tree.Entry{Path: d.Path, Mode: cmp.Or(d.New, d.Old).Mode, Size: int64(len(content)), Sum: sum}, err
}
