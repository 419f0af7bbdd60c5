package conformance

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"loopproof/internal/agent"
)

// TypedSettings are settings files as people write them. STOP stands for the
// host's name for its stop event.
var TypedSettings = []string{
	"{\n  \"a\": 1\n}\n",
	`{"a":1}`,
	"\ufeff{\r\n\t\"a\": 1\r\n}",
	"// Mine.\n{\n    \"a\": 1, // why\n}\n",
	"{ \"a\": 1 // why\n}",
	"{\n  // nothing yet\n}\n",
	"{\n  \"hooks\": {\n    \"STOP\": [\n      {\"hooks\": [{\"command\": \"mine\"}]} /* keep */ ,\n    ]\n  },\n  \"z\": [1,2]\n}\n",
}

func (m Member) testInstall(t *testing.T) {
	h := m.Descriptor.Hooks
	if !filepath.IsLocal(h.File) || !strings.Contains(h.File, "/") {
		t.Fatalf("the file %q is not in a folder of the project", h.File)
	}
	if h.Layout.TimeoutKey == "" || h.Layout.TimeoutUnit <= 0 {
		t.Fatalf("the layout has no timeout: %+v", h.Layout)
	}
	if fields := h.Layout.StopFields; fields != "" && json.Unmarshal([]byte(fields), new(agent.Object)) != nil {
		t.Errorf("StopFields is not a JSON object: %s", fields)
	}
	if h.TrustAdvice == "" {
		t.Error("there is no TrustAdvice")
	}
	t.Run("undone byte for byte", m.testRoundTrip)
	t.Run("other shapes are refused", m.testOtherShapes)
	t.Run("inspected", m.testInspect)
}

func (m Member) testRoundTrip(t *testing.T) {
	d := m.Descriptor
	for _, typed := range append([]string{""}, TypedSettings...) {
		typed = strings.ReplaceAll(typed, "STOP", m.eventName(t, agent.Stop))
		if d.Hooks.Layout.Flat && typed != "" {
			// Such a file has a version. One that Install had to add would stay.
			if typed = strings.Replace(typed, `"a"`, `"version": 1, "a"`, 1); !strings.Contains(typed, "version") {
				typed = strings.Replace(typed, "{", "{\n  \"version\": 1, \"a\": 1,", 1)
			}
		}
		installed, err := d.Install([]byte(typed), "loopproof")
		if err != nil {
			t.Fatalf("%q: %v", typed, err)
		}
		if n := strings.Count(string(installed), "loopproof hook "+d.Name); n != len(d.Hooks.Events) {
			t.Errorf("%d hooks for %d events in %q", n, len(d.Hooks.Events), installed)
		}
		if crlf := strings.Count(string(installed), "\r\n"); crlf > 0 && crlf != strings.Count(string(installed), "\n") {
			t.Errorf("mixed line ends in %q", installed)
		}
		if again, err := d.Install(installed, "loopproof"); err != nil || string(again) != string(installed) {
			t.Errorf("installed again, %q became %q: %v", installed, again, err)
		}
		if removed, err := d.Uninstall(installed, "loopproof"); err != nil || string(removed) != typed {
			t.Errorf("%q came back as %q: %v", typed, removed, err)
		}
	}
}

func (m Member) testOtherShapes(t *testing.T) {
	stopIsNoList := fmt.Sprintf(`{"hooks": {%q: {}}}`, m.eventName(t, agent.Stop))
	for _, typed := range []string{"[]", `{"hooks": []}`, stopIsNoList, "{", "\xff\xfe{\x00}\x00"} {
		if out, err := m.Descriptor.Install([]byte(typed), "loopproof"); err == nil {
			t.Errorf("%q became %q", typed, out)
		}
	}
}

func (m Member) testInspect(t *testing.T) {
	d, project := m.Descriptor, t.TempDir()
	program, err := os.Executable()
	must(t, err)
	program = filepath.ToSlash(program)
	// The person has not answered any question of trust in this fresh home.
	inspect := func() (installed bool, codes []string) {
		file, found := d.InspectHooks(agent.Installation{Project: project, Main: project, Dir: project, Env: agent.Env{"HOME=" + t.TempDir()}}, program)
		for _, o := range found {
			if codes = append(codes, o.Code); o.Problem == "" || o.Remedy == "" {
				t.Errorf("%+v lacks its cause or the next step", o)
			}
		}
		return file != "", slices.DeleteFunc(codes, func(code string) bool { return code == "untrusted" })
	}
	if installed, _ := inspect(); installed {
		t.Error("hooks were found in an empty project")
	}
	settings, err := d.Install(nil, program)
	must(t, err)
	for text, want := range map[string]string{
		string(settings):       "",
		string(settings) + "}": "unreadable",
		strings.Replace(string(settings), `"`+m.eventName(t, agent.Stop)+`"`, `"Renamed"`, 1): "incomplete",
	} {
		WriteFile(t, filepath.Join(project, d.Hooks.File), text)
		if installed, codes := inspect(); !installed || strings.Join(codes, " ") != want {
			t.Errorf("installed %t with the obstacles %q, want %q, in %s", installed, codes, want, text)
		}
	}
	if !d.InUse(project) {
		t.Error("its settings do not show that it is in use")
	}
}
