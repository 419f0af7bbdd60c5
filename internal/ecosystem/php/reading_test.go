package php_test

import (
	"fmt"
	"strings"
	"testing"

	"loopproof/internal/ecosystem/all"
	"loopproof/internal/ecosystem/php"
	"loopproof/internal/testkit/ecotest"
)

func TestDetect(t *testing.T) {
	t.Parallel()
	composer := func(text string) ecotest.Files { return ecotest.Files{"composer.json": text} }
	for want, changes := range map[string][]ecotest.Files{
		"test: phpunit": {
			composer(`{"scripts": {"test": ["composer install", "phpunit"]}}`),
			composer(`{"scripts": {"test": "echo none"}}`),
			{"vendor/a/b/phpunit.xml": ""},
			{"phpunit.xml.dist": "<testsuite><directory>packages/*/tests</directory></testsuite>", "packages/a/phpunit.xml": ""},
		},
		"test: phpunit; test@api: phpunit": {{"api/phpunit.dist.xml": ""}},
		"test: phpunit tests":              {{"phpunit.xml.dist": ecotest.Removed}},
		"test: composer test":              {composer("\ufeff" + `{"scripts": {"test": ["Composer\\Config::disableProcessTimeout", "@php vendor/bin/phpunit"]}}`)},
		"test: vendor/bin/pest":            {composer(`{"require-dev": {"pestphp/pest": "^3"}}`)},
	} {
		for _, change := range changes {
			ecotest.WantChecks(t, project.With(change), "", want)
		}
	}
	ecotest.WantChecks(t, project, ecotest.OnDisk(t, t.TempDir(), ecotest.Files{"vendor/bin/phpunit": "<?php"}), "test: vendor/bin/phpunit")
	_, err := all.Ecosystems.Detect(composer("{\n,"), "")
	ecotest.Contains(t, "error", fmt.Sprint(err), "composer.json:2")
}

func TestOnlyTheScriptsThatChecksUseJudge(t *testing.T) {
	t.Parallel()
	base := project.With(ecotest.Files{"composer.json": `{"require": {"a/b": "^1"}, "scripts": {"test": "@unit", "unit": "phpunit", "docs": "a"}}`})
	ecotest.WantSplit(t, base, "composer.json", [2]string{`"^1"`, `"^2"`}, [2]string{`"phpunit"`, `"phpunit --filter A"`})
	ecotest.WantSplit(t, base, "composer.json", [2]string{`"a"}`, `"b"}`}, [2]string{`"@unit"`, `"true"`})
}

func TestInstalls(t *testing.T) {
	t.Parallel()
	installed := ecotest.OnDisk(t, t.TempDir(), ecotest.Files{"vendor/composer/installed.json": "{}"})
	base := project.With(ecotest.Files{"composer.json": `{"autoload": {"classmap": ["src/"]}}`, "composer.lock": `{"packages": []}`})
	for want, change := range map[string]ecotest.Files{
		"":                       {"src/Calc.php": "", "composer.lock": `{"packages": [], "content-hash": "1"}`},
		"composer dump-autoload": {"src/New.php": ""},
		"composer install":       {"composer.lock": `{"packages": [{"name": "a/b"}]}`},
		"composer update":        {"composer.lock": ecotest.Removed, "composer.json": `{"require": {"a/b": "1"}}`},
		"it also changes":        {"composer.lock": `{"packages": [{}]}`, "composer.json": `{"repositories": [{"url": "x"}]}`},
	} {
		got := ""
		_, steps := all.Ecosystems.Installs(base, base.With(change), installed)
		for _, step := range steps {
			got += step.Command + step.Reason
		}
		if !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

const code = `<?php
# it's a comment
final class ATest extends Base {
    #[Test] public function marked(): void { $s = <<<EOT
        } it's text
        EOT; }
    /** @requires OS Darwin */
    public function testMac(): ?Thing { return array_map(function ($x) { return Thing::class; }, []); }
    public function testOff(): static { $this->markTestSkipped(); }
    abstract function open();
    private static function make(): Thing { return new Thing; }
}
function free(): int|string { return 1; }
`

func TestFunctionsAndDeclaredTests(t *testing.T) {
	t.Parallel()
	tree := all.Ecosystems.Open(ecotest.Files{"a.php": code})
	var got []string
	for _, fn := range php.Descriptor.Blanking.Functions(tree, "a.php") {
		got = append(got, fn.Name+":"+strings.TrimSpace(fn.Blank))
	}
	ecotest.Equal(t, "functions", strings.Join(got, " "), "ATest.marked:return ; ATest.testMac:return null; ATest.testOff:return $this; ATest.make: free:return 0;")
	ecotest.Equal(t, "tests", fmt.Sprint(php.Descriptor.Roles.Tests(tree, "a.php")), "[{marked false false} {testMac true false} {testOff false true}]")
}

func FuzzCode(f *testing.F) {
	f.Add(code)
	f.Fuzz(func(t *testing.T, text string) {
		tree := all.Ecosystems.Open(ecotest.Files{"a.php": text})
		php.Descriptor.Roles.Tests(tree, "a.php")
		for _, fn := range php.Descriptor.Blanking.Functions(tree, "a.php") {
			if blanked := fn.Blanked(tree.Text("a.php")); !strings.Contains(blanked, fn.Blank) {
				t.Errorf("%s is not blanked", fn.Name)
			}
		}
	})
}
