package agent

import (
	"strings"
	"testing"
)

var typedSettings = []string{
	"{\n  \"a\": 1\n}\n",
	`{"a":1}`,
	"\ufeff{\r\n\t\"a\": 1\r\n}",
	"// Mine.\n{\n    \"a\": 1, // why\n}\n",
	"{ \"a\": 1 // why\n}",
	"{\n  // nothing yet\n}\n",
	"{\n  \"hooks\": {\n    \"Stop\": [\n      {\"hooks\": [{\"command\": \"mine\"}]} /* keep */ ,\n    ]\n  },\n  \"z\": [1,2]\n}\n",
}

func TestInstallingIsUndoneByteForByte(t *testing.T) {
	for _, host := range []*Host{&claudeHost, &geminiHost} {
		for _, typed := range typedSettings {
			installed, err := host.Install([]byte(typed), "loopproof")
			if err != nil {
				t.Fatalf("%q: %v", typed, err)
			}
			if crlf := strings.Count(string(installed), "\r\n"); crlf > 0 && crlf != strings.Count(string(installed), "\n") {
				t.Errorf("mixed line ends in %q", installed)
			}
			if removed, err := host.Uninstall(installed, "loopproof"); err != nil || string(removed) != typed {
				t.Errorf("%q came back as %q: %v", typed, removed, err)
			}
		}
	}
}

func TestAHookOfTheUsersInOurGroupStays(t *testing.T) {
	const before = `{"hooks": {"Stop": [{"hooks": [{"command": "loopproof hook claude"}, {"command": "mine"}]}]}}`
	if after, err := claudeHost.Uninstall([]byte(before), "loopproof"); err != nil || string(after) != `{"hooks": {"Stop": [{"hooks": [ {"command": "mine"}]}]}}` {
		t.Errorf("%s: %v", after, err)
	}
}

func TestSettingsOfAnotherShapeAreRefused(t *testing.T) {
	for _, typed := range []string{"[]", `{"hooks": []}`, `{"hooks": {"Stop": {}}}`, "{", "\xff\xfe{\x00}\x00"} {
		if out, err := claudeHost.Install([]byte(typed), "loopproof"); err == nil {
			t.Errorf("%q became %q", typed, out)
		}
	}
}

func FuzzInstall(f *testing.F) {
	for _, typed := range typedSettings {
		f.Add(typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		for _, host := range []*Host{&claudeHost, &cursorHost} {
			once, err := host.Install([]byte(typed), "loopproof")
			if err != nil {
				return
			}
			if twice, err := host.Install(once, "loopproof"); err != nil || string(twice) != string(once) {
				t.Fatalf("%q, then %q: %v", once, twice, err)
			}
			removed, err := host.Uninstall(once, "loopproof")
			if err != nil {
				t.Fatal(err)
			}
			if d, err := parseDocument(removed); err != nil || len(host.installed(d, "loopproof")) > 0 {
				t.Fatalf("%q is left: %v", removed, err)
			}
		}
	})
}
