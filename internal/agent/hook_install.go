package agent

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"
)

// Patience is how long the host is told to wait for a hook. It takes a hook
// that is slower for consent, so the hook must answer before then.
func Patience(m Moment) time.Duration {
	switch m {
	case Stop:
		return time.Hour
	case Prompt:
		return 2 * time.Minute
	}
	return time.Minute
}

// A layout is how a host's file lists hooks.
type layout struct {
	// flat files list commands right under each event, and carry a version.
	// The others have groups of commands.
	flat bool
	// comments marks a host that reads JSON with comments.
	comments bool
	// timeout names the field, and perSecond gives its unit.
	timeout   string
	perSecond int64
	onStop    object
}

// An installedHook is a command of ours in a host's file.
type installedHook struct {
	event, command string
	timeout        int64
	// group is its place under the event, and index its place in that group.
	group, index int
}

// Found reports whether the host is installed, or has settings in the project.
func (h *Host) Found(project string) bool {
	if _, err := os.Stat(filepath.Join(project, h.folder)); err == nil {
		return true
	}
	return slices.ContainsFunc(h.programs, func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil
	})
}

// command never fails, even where loopproof is missing: Gemini CLI would take
// that for a block, for ever, and the others would say nothing. Claude Code
// quotes the command with every block, so its words must be true there too.
func (h *Host) command(program string, m Moment) string {
	line := program + " hook " + h.Name
	switch {
	case runtime.GOOS == "windows":
		return line
	case m == Stop:
		return line + ` || echo '{"systemMessage":"unproven, unless loopproof can run"}'`
	}
	return line + " || true"
}

func (h *Host) wanted(program string, e hookEvent) installedHook {
	return installedHook{event: e.name, command: h.command(program, e.moment), timeout: int64(Patience(e.moment).Seconds()) * h.layout.perSecond}
}

// installed lists our hooks in a file, those that start program among them.
func (h *Host) installed(d *document, program string) (found []installedHook) {
	ours := regexp.MustCompile(`(?:loopproof[\w.-]*['"]?|^` + regexp.QuoteMeta(program) + `) hook ` + h.Name + `\b`)
	hooks, _ := member(&d.root, "hooks")
	for _, e := range h.events {
		list, _ := member(hooks, e.name)
		groups, _ := items(list)
		for g, group := range groups {
			entries := []item{group}
			if !h.layout.flat {
				inner, _ := member(group.last, "hooks")
				entries, _ = items(inner)
			}
			for i, entry := range entries {
				if command := literalAt(entry.last, "command").String(); ours.MatchString(command) {
					found = append(found, installedHook{e.name, command, literalAt(entry.last, h.layout.timeout).Int(), g, i})
				}
			}
		}
	}
	return found
}

func literalAt(v *hujson.Value, name string) hujson.Literal {
	if value, _ := member(v, name); value != nil {
		if literal, ok := value.Value.(hujson.Literal); ok {
			return literal
		}
	}
	return hujson.Literal("null")
}

// Install returns the host's settings with our hooks in them, which start
// program: a word for the shell. Everything else stays byte for byte, and
// ours go last, since Codex remembers its trust in a hook by its place.
func (h *Host) Install(settings []byte, program string) ([]byte, error) {
	d, err := parseDocument(settings)
	if err != nil {
		return nil, err
	}
	if version, _ := member(&d.root, "version"); h.layout.flat && version == nil {
		if _, err := d.add(&d.root, 1, "version", 1); err != nil {
			return nil, err
		}
	}
	hooks, err := d.container(&d.root, 1, "hooks", object{})
	if err != nil {
		return nil, err
	}
	for _, e := range h.events {
		want := h.wanted(program, e)
		have := slices.DeleteFunc(h.installed(d, program), func(hook installedHook) bool { return hook.event != e.name })
		if len(have) == 1 && have[0].command == want.command && have[0].timeout == want.timeout {
			continue
		}
		list, err := d.container(hooks, 2, e.name, []any{})
		if err != nil {
			return nil, err
		}
		for _, hook := range slices.Backward(have) {
			h.dropHook(d, list, hook)
		}
		if _, err := d.add(list, 3, "", h.entry(want, e.moment)); err != nil {
			return nil, err
		}
	}
	return d.bytes(), nil
}

func (h *Host) entry(hook installedHook, m Moment) object {
	entry := object{"type": "command", "command": hook.command, h.layout.timeout: hook.timeout}
	if m == Stop {
		maps.Copy(entry, h.layout.onStop)
	}
	if h.layout.flat {
		return entry
	}
	return object{"hooks": []object{entry}}
}

// container finds the member that is of empty's kind, or adds it.
func (d *document) container(in *hujson.Value, depth int, name string, empty any) (*hujson.Value, error) {
	value, _ := member(in, name)
	if value == nil {
		return d.add(in, depth, name, empty)
	}
	if brackets := strings.TrimSpace(jsonLine(empty)); byte(value.Value.Kind()) != brackets[0] {
		return nil, fmt.Errorf("the value of %q should be in %s", name, brackets)
	}
	return value, nil
}

func (h *Host) dropHook(d *document, list *hujson.Value, hook installedHook) {
	if !h.layout.flat {
		groups, _ := items(list)
		inner, _ := member(groups[hook.group].last, "hooks")
		if d.drop(inner, hook.index); !hollow(inner) {
			return
		}
	}
	d.drop(list, hook.group)
}

// Uninstall is the reverse of Install. It returns nil if nothing else is left.
func (h *Host) Uninstall(settings []byte, program string) ([]byte, error) {
	d, err := parseDocument(settings)
	if err != nil {
		return nil, err
	}
	ours := h.installed(d, program)
	if len(ours) == 0 {
		return settings, nil
	}
	hooks, place := member(&d.root, "hooks")
	for _, hook := range slices.Backward(ours) {
		list, i := member(hooks, hook.event)
		if h.dropHook(d, list, hook); hollow(list) {
			d.drop(hooks, i)
		}
	}
	if hollow(hooks) {
		d.drop(&d.root, place)
	}
	left := d.bytes()
	if bare := string(bytes.Join(bytes.Fields(left), nil)); bare == "{}" || h.layout.flat && bare == `{"version":1}` {
		return nil, nil
	}
	return left, nil
}

// An Obstacle keeps installed hooks from firing.
type Obstacle struct {
	// Code is one of unreadable, incomplete, not_on_path, disabled, untrusted
	// and subdirectory.
	Code    string `json:"code"`
	Problem string `json:"problem"`
	Remedy  string `json:"remedy"`
}

// A site is where a host would be started, with the hooks that it has there.
type site struct {
	project, dir, file string
	env                []string
	hooks              []installedHook
}

// Examine says whether our hooks are in the project, and what would stop them
// if the host were started in dir. It reads settings, and starts nothing.
func (h *Host) Examine(project, dir, program string, env []string) (installed bool, found []Obstacle) {
	s := site{project: project, dir: dir, file: filepath.Join(project, filepath.FromSlash(h.File)), env: env}
	data, err := os.ReadFile(s.file)
	if err != nil {
		return false, nil
	}
	d, err := parseDocument(data)
	if err != nil {
		return bytes.Contains(data, []byte(" hook "+h.Name)), []Obstacle{{"unreadable", h.File + " cannot be read: " + err.Error(), "Mend the file."}}
	}
	if s.hooks = h.installed(d, program); len(s.hooks) == 0 {
		return false, nil
	}
	if !h.layout.comments && !d.root.IsStandard() {
		found = append(found, Obstacle{"unreadable", h.File + " has comments or trailing commas, which " + h.Title + " may not read", "Take them out."})
	}
	for _, e := range h.events {
		want := h.wanted(program, e)
		if !slices.ContainsFunc(s.hooks, func(hook installedHook) bool { return hook.event == e.name && hook.timeout >= want.timeout }) {
			found = append(found, Obstacle{"incomplete", "the hook for " + e.name + " is missing, or is given too little time", "Run `loopproof init` again."})
		}
	}
	started, _, _ := strings.Cut(s.hooks[0].command, " hook ")
	if _, err := exec.LookPath(strings.Trim(started, `'"`)); err != nil {
		found = append(found, Obstacle{"not_on_path", "the hooks start " + started + ", which is not on PATH", "Put it on PATH, or run `loopproof init` again."})
	}
	if h.obstacles != nil {
		found = append(found, h.obstacles(s)...)
	}
	return true, found
}

// readJSON leaves a file that is missing or broken for its owner to explain.
func readJSON(file string, value any) {
	data, _ := os.ReadFile(file)
	standard, _ := hujson.Standardize(bytes.TrimPrefix(data, []byte(byteOrderMark)))
	decode(standard, value)
}
