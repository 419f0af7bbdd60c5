package conformance

import (
	"fmt"
	"io/fs"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/all"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

// Data checks what can be told of a descriptor without running anything: that
// it is whole, and that it claims nothing of another member's.
func Data(t *testing.T, d *ecosystem.Descriptor) {
	t.Helper()
	if !slices.Contains(all.Ecosystems.Members, d) {
		t.Fatalf("%s is not in the registry", d.Name)
	}
	for _, fault := range slices.Concat(patternFaults(reflect.ValueOf(d), d.Name), languageFaults(d), toolFaults(d), resultFaults(d)) {
		t.Error(fault)
	}
}

// patternFaults compiles every pattern, which the product does only when it needs one.
func patternFaults(v reflect.Value, at string) (faults []string) {
	if p, ok := v.Interface().(*match.Pattern); ok && p != nil {
		if _, err := regexp.Compile(p.String()); err != nil {
			return []string{at + ": " + err.Error()}
		}
		return nil
	}
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			faults = patternFaults(v.Elem(), at)
		}
	case reflect.Slice:
		for i := range v.Len() {
			faults = append(faults, patternFaults(v.Index(i), fmt.Sprintf("%s[%d]", at, i))...)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				faults = append(faults, patternFaults(value, at+"."+field.Name)...)
			}
		}
	}
	return faults
}

func languageFaults(d *ecosystem.Descriptor) (faults []string) {
	for i := range d.Languages {
		for _, extension := range d.Languages[i].Extensions.List() {
			if path.Ext(extension) != extension || all.Ecosystems.Language("a"+extension) != &d.Languages[i] {
				faults = append(faults, extension+" must be an extension in lower case, of this language only")
			}
		}
	}
	if p := d.Roles.Suppression; p != nil && p.Compiled().NumSubexp() > 0 {
		faults = append(faults, "Roles.Suppression has groups")
	}
	if b := d.Blanking; (b.Functions != nil || len(d.Results.Runners) > 0 && d.Borrows == nil) && (b.Functions == nil || b.Idle == nil || b.Unbuilt == nil) {
		faults = append(faults, "Blanking lacks its function or a pattern")
	}
	if m := d.Roles.Modules; m != nil && (m.Imports == nil || m.Traits == nil || m.TestTitle == nil || m.Definition == nil) {
		faults = append(faults, "Roles.Modules lacks a function or a pattern")
	}
	return faults
}

func toolFaults(d *ecosystem.Descriptor) (faults []string) {
	for _, tools := range d.Commands.Tools {
		for _, name := range tools.Names.List() {
			got, _ := all.Ecosystems.ToolOf(shell.Call{Args: strings.Split(name, ":")})
			if got != (ecosystem.Tool{Name: name, Kind: tools.Kind, Ecosystem: d}) || !slices.Contains(ecosystem.Kinds, tools.Kind) {
				faults = append(faults, name+" must be listed once, with a kind that is detected")
			}
		}
	}
	for _, r := range d.Trouble.Refusals {
		if r.Form == nil || strings.Contains(r.Missing, "$1") && r.Form.Compiled().NumSubexp() == 0 {
			faults = append(faults, fmt.Sprintf("the refusal %+v lacks its form, or its argument", r))
		}
	}
	if p := d.Diagnostics.Located; p != nil && p.Compiled().NumSubexp() != 3 {
		faults = append(faults, "Diagnostics.Located must have three groups")
	}
	for _, cache := range slices.Concat(d.Machine.BuildCaches, d.Machine.Downloads) {
		if cache.Variable == "" || cache.Usual != "" && !strings.HasPrefix(cache.Usual, "~/") {
			faults = append(faults, fmt.Sprintf("the cache %+v lacks its variable, or lies outside ~", cache))
		}
	}
	return faults
}

func resultFaults(d *ecosystem.Descriptor) (faults []string) {
	r := &d.Results
	for _, runner := range r.Runners {
		if runner.Name == "" || runner.Starts == nil || runner.Reached == nil {
			faults = append(faults, fmt.Sprintf("the runner %q lacks its Name, Starts or Reached", runner.Name))
		}
	}
	if (r.WantedShims == nil) != (r.Shim == nil) {
		faults = append(faults, "Results.WantedShims and Results.Shim go together")
	}
	if r.Hooks == nil {
		return faults
	}
	if entries, _ := fs.ReadDir(r.Hooks, "hooks"); len(entries) == 0 || r.Prepare == nil || len(r.Carriers) == 0 {
		faults = append(faults, "Results.Hooks needs a folder named hooks, with Prepare and Carriers")
	}
	return faults
}
