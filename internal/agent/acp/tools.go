package acp

import (
	"cmp"
	"path/filepath"
	"slices"

	"loopproof/internal/agent"
	"loopproof/internal/sys/disk"
	"loopproof/internal/sys/match"
)

const editKinds match.Words = "edit delete move"

func (s *session) onUpdate(u update) {
	switch u.SessionUpdate {
	case "agent_message_chunk":
		if len(s.spoken) < agent.MaxText+agent.SecretMargin {
			s.spoken = append(s.spoken, u.Content.Text...)
		}
	case "tool_call", "tool_call_update":
		s.onToolCall(u.toolCall, u.SessionUpdate == "tool_call")
	case "usage_update":
		if u.Cost != nil && u.Cost.Currency == "USD" {
			s.money = agent.Tally{} // The amount is the whole session's.
			s.money.Add((*agent.Count)(u.Cost.Amount))
		}
	case "agent_thought_chunk", "plan":
	default:
		return
	}
	s.worked = true
}

func (s *session) onToolCall(c toolCall, begins bool) {
	use := s.use(c)
	if begins {
		s.spoken = s.spoken[:0]
		verbs := map[string]string{"execute": "Bash", "edit": "Edit", "read": "Read"}
		s.SetActivity(verbs[c.Kind], cmp.Or(s.Relative(use.Path), c.Title))
	}
	switch c.Status {
	case "completed":
		s.Succeeded(use)
	case "failed":
	default:
		s.pending.Put(c.ToolCallID, use)
	}
}

// use takes what is known of a call, since each message need only say what has changed.
func (s *session) use(c toolCall) agent.ToolUse {
	use := s.pending.Take(c.ToolCallID)
	if c.Kind != "" {
		use.Edit, use.Shell = editKinds.Has(c.Kind), c.Kind == "execute"
	}
	if len(c.Locations) > 0 && !use.Shell {
		use.Path = c.Locations[0].Path
	}
	return use
}

// decide answers a request for permission. All is allowed but a change of mode and an edit outside
// the run's folders. It is allowed for this once, since an agent may save "always" in the user's settings.
func (s *session) decide(m message) agent.Object {
	c := m.Params.ToolCall
	use := s.use(c)
	s.pending.Put(c.ToolCallID, use)
	outside := s.outside(use.Path)
	for _, location := range c.Locations {
		outside = outside || s.outside(location.Path)
	}
	kinds := []string{"allow_once", "reject_once"}
	if c.Kind == "switch_mode" || use.Edit && outside {
		kinds = kinds[1:]
	}
	outcome := agent.Object{"outcome": "cancelled"}
	for _, kind := range kinds {
		if i := slices.IndexFunc(m.Params.Options, func(o option) bool { return o.Kind == kind }); i >= 0 {
			outcome = agent.Object{"outcome": "selected", "optionId": m.Params.Options[i].OptionID}
			if kind == "allow_once" {
				return outcome
			}
		}
	}
	if use.Edit {
		s.EditRefused(use.Path)
	}
	return outcome
}

func (s *session) outside(path string) bool {
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.Launch.Dir, path)
	}
	return !slices.ContainsFunc(append([]string{s.Launch.Dir}, s.Launch.Writable...), func(dir string) bool {
		resolved, err := filepath.EvalSymlinks(dir)
		return disk.Holds(dir, path) || err == nil && disk.Holds(resolved, path)
	})
}
