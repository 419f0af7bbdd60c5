package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"loopproof/internal/core/proof"
	"loopproof/internal/sys/jsonc"
	"loopproof/internal/sys/match"
)

// Proof is the settings' checks, in the order written. Names are unique.
type Proof []CheckSetting

// A CheckSetting adds a check, or changes a detected one. A zero field was not
// set.
type CheckSetting struct {
	Name string
	// Off stands for false, and comes alone. For true, no field is set.
	Off     bool
	Command string
	Kind    proof.Kind
	// Dir is a clean slash path inside the project: "." for its root.
	Dir   string
	JUnit string
	// PageCheck, if any of it is set, asks for the built-in browser check.
	PageCheck PageCheck
	// Line is where Name is written.
	Line int
}

// checkObject is the long way to write a CheckSetting.
type checkObject struct {
	Command string     `json:"command,omitempty" rule:"command" jsonschema:"The shell command. Default: the detected one."`
	Kind    proof.Kind `json:"kind,omitempty" rule:"kind" jsonschema:"What the check examines."`
	Dir     string     `json:"dir,omitempty" rule:"folder" jsonschema:"The folder to run it in, from the project's root."`
	JUnit   string     `json:"junit,omitempty" rule:"files" jsonschema:"A glob, from dir, of the JUnit XML files that it writes."`
}

// browserObject is the long way to write a check that is named for the browser.
type browserObject struct {
	checkObject
	PageCheck
}

// Validate implements jsonc.Validator.
func (o *browserObject) Validate(n jsonc.Node) error {
	if o.given() && (o.Command != "" || o.Kind != "" || o.JUnit != "") {
		return n.Invalid("mixes a command's settings with those of the built-in browser check", `to have a command serve the pages, write it as "serve", with no "command", "kind" or "junit"`)
	}
	return cmp.Or(o.check(n), checkPages(n, o.Pages...))
}

var builtInChecks = []string{"test", "typecheck", "lint", "build", "browser"}

// HintFor implements jsonc.KeyHinter.
func (*Settings) HintFor(key string) string {
	if !slices.Contains(builtInChecks, key) {
		return ""
	}
	return fmt.Sprintf(`a check belongs under "proof", as in {"proof": {%q: ...}}`, key)
}

// DecodeNode implements jsonc.Decoder.
func (p *Proof) DecodeNode(n jsonc.Node) error {
	members, err := n.Members(`{"test": "make test"}`)
	if err != nil {
		return err
	}
	for _, m := range members {
		check, err := decodeCheck(m)
		if err != nil {
			return err
		}
		*p = append(*p, check)
	}
	return nil
}

func decodeCheck(m jsonc.Member) (CheckSetting, error) {
	check := CheckSetting{Name: m.Name, Line: m.Line()}
	if _, err := oneLine(m.Name); err != nil || m.Name != strings.TrimSpace(m.Name) {
		return check, m.ErrorAt(fmt.Sprintf("%q cannot name a check", m.Name), `use a word such as "test", with no space around it`)
	}
	var object browserObject
	var err error
	switch m.Value.Kind() {
	case 't', 'f':
		check.Off = m.Value.Kind() == 'f'
		err = refuseMisspeltCheck(m)
	case '"':
		err = m.Value.Decode(&object.Command, "command")
	case '{':
		var long any = &object.checkObject
		if namedForBrowser(m.Name) {
			long = &object
		}
		err = m.Value.Decode(long, "")
	default:
		err = m.Value.Invalid("cannot be "+m.Value.String(), `write one command in quotes, true to require the check, false to turn it off, or {"command": "..."}`)
	}
	check.Command, check.Kind, check.Dir, check.JUnit = object.Command, object.Kind, object.Dir, object.JUnit
	check.PageCheck = object.PageCheck
	return check, err
}

// refuseMisspeltCheck catches "tets": false, which would silently turn nothing off.
func refuseMisspeltCheck(m jsonc.Member) error {
	name, _, _ := strings.Cut(m.Name, "@")
	known, distance := match.Nearest(jsonc.Excerpt(name), builtInChecks)
	if name == known || distance > 1 {
		return nil
	}
	return m.ErrorAt(fmt.Sprintf("there is no check %q to turn on or off", m.Name),
		fmt.Sprintf("did you mean %q? To add a check, give it a command", known+m.Name[len(name):]))
}
