package config

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	"loopproof/internal/core/proof"
)

// Proof is the settings' checks, in the order written. Names are unique.
type Proof []CheckSetting

// A CheckSetting adds a check, or changes a detected one. A zero field was not
// set.
type CheckSetting struct {
	Name string
	// Off stands for false, and Required for true. Either comes alone.
	Off, Required bool
	Command       string
	Kind          proof.Kind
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

func (o *browserObject) validate(n node) error {
	if o.given() && (o.Command != "" || o.Kind != "" || o.JUnit != "") {
		return n.fault("mixes a command's settings with those of the built-in browser check", `to have a command serve the pages, write it as "serve", with no "command", "kind" or "junit"`)
	}
	return cmp.Or(o.check(n), checkPages(n, o.Pages...))
}

var builtInChecks = []string{"test", "typecheck", "lint", "browser"}

func (p *Proof) decode(n node) error {
	members, err := n.members(`{"test": "make test"}`)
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

func decodeCheck(m member) (CheckSetting, error) {
	check := CheckSetting{Name: m.name, Line: m.line()}
	if _, err := oneLine(m.name); err != nil || m.name != strings.TrimSpace(m.name) {
		return check, m.errorAt(fmt.Sprintf("%q cannot name a check", m.name), `use a word such as "test", with no space around it`)
	}
	var object browserObject
	var err error
	switch m.value.kind() {
	case 't', 'f':
		check.Required, check.Off = m.value.kind() == 't', m.value.kind() == 'f'
		err = refuseMisspeltCheck(m)
	case '"':
		err = decodeValue(m.value, reflect.ValueOf(&object.Command).Elem(), ruleNamed("command"))
	case '{':
		long := reflect.ValueOf(&object.checkObject)
		if namedForBrowser(m.name) {
			long = reflect.ValueOf(&object)
		}
		err = decodeValue(m.value, long.Elem(), valueRule{})
	default:
		err = m.value.fault("cannot be "+m.value.String(), `write one command in quotes, true to require the check, false to turn it off, or {"command": "..."}`)
	}
	check.Command, check.Kind, check.Dir, check.JUnit = object.Command, object.Kind, object.Dir, object.JUnit
	check.PageCheck = object.PageCheck
	return check, err
}

// refuseMisspeltCheck catches a switch that would silently switch nothing.
func refuseMisspeltCheck(m member) error {
	name, _, _ := strings.Cut(m.name, "@")
	known, distance := nearestWord(name, builtInChecks)
	if name == known || distance > 1 {
		return nil
	}
	return m.errorAt(fmt.Sprintf("there is no check %q to turn on or off", m.name),
		fmt.Sprintf("did you mean %q? To add a check, give it a command", known+m.name[len(name):]))
}
