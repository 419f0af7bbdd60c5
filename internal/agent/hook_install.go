package agent

import (
	"bytes"
	"regexp"
	"runtime"
	"slices"
	"time"

	"loopproof/internal/sys/jsonedit"

	"github.com/tailscale/hujson"
)

// HookTimeout is how long the host is told to wait for a hook. A host goes on
// as if a slower hook had agreed, so the hook must answer before then.
func HookTimeout(m Moment) time.Duration {
	switch m {
	case Stop:
		return time.Hour
	case Prompt:
		return 2 * time.Minute
	}
	return time.Minute
}

// A Layout is how a host's file lists hooks.
type Layout struct {
	// Flat files list commands right under each event, and carry a version.
	// The others have groups of commands.
	Flat bool
	// Comments marks a host that reads JSON with comments.
	Comments bool
	// TimeoutKey names the field for a hook's timeout, which counts in TimeoutUnit.
	TimeoutKey  string
	TimeoutUnit time.Duration
	// StopFields is a JSON object of more fields for the stop hook, or "".
	StopFields string
}

// An InstalledHook is a command of ours in a host's file.
type InstalledHook struct {
	Event, Command string
	Timeout        int64
	// Group is its place under the event, and Index its place in that group.
	Group, Index int
}

// hookCommand is a command line that succeeds even where loopproof is missing.
// Of a failed hook, some hosts say nothing, and some take it for a block at every
// stop. Others show the person the whole command with each block, so the message
// in it is worded to be true there too.
func (d *Descriptor) hookCommand(program string, m Moment) string {
	line := program + " hook " + d.Name
	switch {
	case runtime.GOOS == "windows":
		return line
	case m == Stop:
		return line + ` || echo '{"systemMessage":"unproven, unless loopproof can run"}'`
	}
	return line + " || true"
}

// wantedHook is the hook that Install writes for an event.
func (d *Descriptor) wantedHook(program string, e HookEvent) InstalledHook {
	return InstalledHook{Event: e.Name, Command: d.hookCommand(program, e.Moment), Timeout: int64(HookTimeout(e.Moment) / d.Hooks.Layout.TimeoutUnit)}
}

// installedHooks lists our hooks in a file: those that start program, and those
// that start loopproof from any other path.
func (d *Descriptor) installedHooks(doc *jsonedit.Document, program string) (found []InstalledHook) {
	ours := regexp.MustCompile(`(?:loopproof[\w.-]*['"]?|^` + regexp.QuoteMeta(program) + `) hook ` + d.Name + `\b`)
	layout := d.Hooks.Layout
	hooks, _ := jsonedit.Member(&doc.Root, "hooks")
	for _, e := range d.Hooks.Events {
		list, _ := jsonedit.Member(hooks, e.Name)
		groups, _ := jsonedit.Items(list)
		for g, group := range groups {
			entries := []jsonedit.Item{group}
			if !layout.Flat {
				inner, _ := jsonedit.Member(group.Last, "hooks")
				entries, _ = jsonedit.Items(inner)
			}
			for i, entry := range entries {
				if command := jsonedit.LiteralAt(entry.Last, "command").String(); ours.MatchString(command) {
					found = append(found, InstalledHook{e.Name, command, jsonedit.LiteralAt(entry.Last, layout.TimeoutKey).Int(), g, i})
				}
			}
		}
	}
	return found
}

// Install returns the host's settings with our hooks in them. They start
// program, which is already quoted for the shell. Everything else stays byte for
// byte. Ours go last, since a host may remember its trust in a hook by its place.
func (d *Descriptor) Install(settings []byte, program string) ([]byte, error) {
	doc, err := jsonedit.Parse(settings)
	if err != nil {
		return nil, err
	}
	layout := d.Hooks.Layout
	if version, _ := jsonedit.Member(&doc.Root, "version"); layout.Flat && version == nil {
		if _, err := doc.Add(&doc.Root, 1, "version", 1); err != nil {
			return nil, err
		}
	}
	hooks, err := doc.Container(&doc.Root, 1, "hooks", Object{})
	if err != nil {
		return nil, err
	}
	for _, e := range d.Hooks.Events {
		want := d.wantedHook(program, e)
		have := slices.DeleteFunc(d.installedHooks(doc, program), func(hook InstalledHook) bool { return hook.Event != e.Name })
		if len(have) == 1 && have[0].Command == want.Command && have[0].Timeout == want.Timeout {
			continue
		}
		list, err := doc.Container(hooks, 2, e.Name, []any{})
		if err != nil {
			return nil, err
		}
		for _, hook := range slices.Backward(have) {
			layout.dropHook(doc, list, hook)
		}
		if _, err := doc.Add(list, 3, "", layout.entry(want, e.Moment)); err != nil {
			return nil, err
		}
	}
	return doc.Bytes(), nil
}

func (l Layout) entry(hook InstalledHook, m Moment) Object {
	entry := Object{"type": "command", "command": hook.Command, l.TimeoutKey: hook.Timeout}
	if m == Stop {
		Decode([]byte(l.StopFields), &entry)
	}
	if l.Flat {
		return entry
	}
	return Object{"hooks": []Object{entry}}
}

// dropHook removes a hook from its event's list, with its group if that is left empty.
func (l Layout) dropHook(doc *jsonedit.Document, list *hujson.Value, hook InstalledHook) {
	if !l.Flat {
		groups, _ := jsonedit.Items(list)
		inner, _ := jsonedit.Member(groups[hook.Group].Last, "hooks")
		if doc.Drop(inner, hook.Index); !jsonedit.IsEmpty(inner) {
			return
		}
	}
	doc.Drop(list, hook.Group)
}

// Uninstall is the reverse of Install. It returns nil if nothing else is left.
func (d *Descriptor) Uninstall(settings []byte, program string) ([]byte, error) {
	doc, err := jsonedit.Parse(settings)
	if err != nil {
		return nil, err
	}
	ours := d.installedHooks(doc, program)
	if len(ours) == 0 {
		return settings, nil
	}
	layout := d.Hooks.Layout
	hooks, place := jsonedit.Member(&doc.Root, "hooks")
	for _, hook := range slices.Backward(ours) {
		list, i := jsonedit.Member(hooks, hook.Event)
		if layout.dropHook(doc, list, hook); jsonedit.IsEmpty(list) {
			doc.Drop(hooks, i)
		}
	}
	if jsonedit.IsEmpty(hooks) {
		doc.Drop(&doc.Root, place)
	}
	left := doc.Bytes()
	if bare := string(bytes.Join(bytes.Fields(left), nil)); bare == "{}" || layout.Flat && bare == `{"version":1}` {
		return nil, nil
	}
	return left, nil
}
