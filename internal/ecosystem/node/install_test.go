package node_test

import (
	"cmp"
	"strings"
	"testing"

	"loopproof/internal/ecosystem/all"
	"loopproof/internal/testkit/ecotest"
)

func TestInstalls(t *testing.T) {
	needs := func(spec string) string { return `{"dependencies": {` + spec + `}}` }
	npm := ecotest.Files{"package.json": needs(`"a": "1"`), "package-lock.json": `{"version": "1", "packages": {"": {"version": "1"}}}`}
	bare := npm.With(ecotest.Files{"package-lock.json": ecotest.Removed})
	local := ecotest.Files{"package.json": needs(`"a": "file:lib"`), "lib/a.js": ""}
	for name, c := range map[string]struct {
		base, change  ecotest.Files
		project, want string
	}{
		"source only":          {npm, ecotest.Files{"a.js": ""}, "", ""},
		"own version":          {npm, ecotest.Files{"package-lock.json": `{"version": "2", "packages": {"": {"version": "2"}}}`}, "", ""},
		"first lockfile":       {bare, npm, "", ""},
		"new dependency":       {npm, ecotest.Files{"package.json": needs(`"a": "1", "b": "1"`)}, "", "npm ci"},
		"lockfile only":        {npm, ecotest.Files{"package-lock.json": `{"packages": {"b": {}}}`}, "", "npm ci"},
		"newer runner":         {npm, ecotest.Files{"package.json": needs(`"vitest": "^4"`)}, "", "npm ci"},
		"replaced runner":      {npm, ecotest.Files{"package.json": needs(`"vitest": "file:fake"`)}, "", "it replaces a test tool: vitest"},
		"overridden matchers":  {npm, ecotest.Files{"package.json": `{"overrides": {"@vitest/expect": "npm:other@1"}}`}, "", "it replaces a test tool"},
		"new install script":   {npm, ecotest.Files{"package.json": scripts(`"postinstall": "node patch.js"`)}, "", "it also changes the scripts"},
		"no lockfile":          {bare, ecotest.Files{"package.json": needs(`"a": "2"`)}, "", "npm install --no-package-lock"},
		"no lockfile, removal": {bare, ecotest.Files{"package.json": "{}"}, "", ""},
		"member": {
			monorepo.With(ecotest.Files{"package.json": "{}", "pnpm-lock.yaml": ""}), ecotest.Files{"packages/a/package.json": needs(`"b": "1"`)}, "", "pnpm install --frozen-lockfile",
		},
		"copied folder": {local.With(ecotest.Files{"yarn.lock": ""}), ecotest.Files{"lib/a.js": "1"}, "", "yarn install --frozen-lockfile"},
		"linked folder": {local.With(ecotest.Files{"package-lock.json": "{}"}), ecotest.Files{"lib/a.js": "1"}, "", ""},
		"modern yarn":   {ecotest.Files{"package.json": "{}", "yarn.lock": "__metadata"}, ecotest.Files{"yarn.lock": "__metadata:"}, "", "yarn install --immutable"},
	} {
		_, steps := all.Ecosystems.Installs(c.base, c.base.With(c.change), c.project)
		got := ""
		for _, step := range steps {
			got += cmp.Or(step.Command, step.Reason)
		}
		if len(steps) > 1 || !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestBaseInstalls(t *testing.T) {
	base := ecotest.Files{"package.json": `{"dependencies": {"a": "1"}}`, "yarn.lock": "a"}
	for name, c := range map[string]struct {
		change             ecotest.Files
		installs, onlyAdds bool
	}{
		"source only":     {ecotest.Files{"a.js": ""}, false, false},
		"upgrade":         {ecotest.Files{"package.json": `{"dependencies": {"a": "2"}}`, "yarn.lock": "b"}, true, false},
		"lockfile only":   {ecotest.Files{"yarn.lock": "b"}, true, false},
		"addition":        {ecotest.Files{"package.json": `{"dependencies": {"a": "1", "b": "1"}}`, "yarn.lock": "ab"}, true, true},
		"another manager": {ecotest.Files{"yarn.lock": ecotest.Removed, "pnpm-lock.yaml": "a"}, true, false},
		"install script":  {ecotest.Files{"package.json": scripts(`"postinstall": "node patch.js"`)}, true, false},
	} {
		_, steps := all.Ecosystems.BaseInstalls(base, base.With(c.change), "")
		if got := len(steps) == 1 && strings.HasPrefix(steps[0].Command, "yarn install"); got != c.installs || !got && len(steps) > 0 {
			t.Errorf("%s: got %v", name, steps)
		}
		if got := all.Ecosystems.OnlyAddsDependencies(base, base.With(c.change), ""); got != c.onlyAdds {
			t.Errorf("%s: only adds is %t", name, got)
		}
	}
}

func TestInstallsKeyFollowsTheDependencies(t *testing.T) {
	base := ecotest.Files{"package.json": "{}", "yarn.lock": ""}
	key := func(change ecotest.Files) string {
		key, _ := all.Ecosystems.Installs(base, base.With(change), "")
		return key
	}
	if a := key(ecotest.Files{"yarn.lock": "a"}); a != key(ecotest.Files{"yarn.lock": "a", "a.js": ""}) || a == key(ecotest.Files{"yarn.lock": "b"}) {
		t.Error("the key must change with the lockfile, and with nothing else")
	}
}
