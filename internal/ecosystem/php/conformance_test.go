package php_test

import (
	"testing"

	"loopproof/internal/ecosystem/php"
	"loopproof/internal/testkit/ecotest"
	"loopproof/internal/testkit/ecotest/conformance"
)

const subtracts = "function testSubtracts() { $this->assertSame(21, Calc::sub(58, 37)); }"

var project = ecotest.Files{
	"phpunit.xml.dist":  `<phpunit bootstrap="src/Calc.php"><testsuite name="all"><directory>tests</directory></testsuite></phpunit>` + "\n",
	"src/Calc.php":      "<?php\nclass Calc\n{\n    public static function sub(int $a, int $b): int\n    {\n        return $a + $b;\n    }\n}\n",
	"tests/SubTest.php": testCase("Sub", subtracts),
	"tests/ATest.php":   testCase("A", "function testHolds() { $this->assertTrue(true); }"),
}

func testCase(name, body string) string {
	return "<?php\nclass " + name + "Test extends PHPUnit\\Framework\\TestCase\n{\n    " + body + "\n}\n"
}

func TestConformance(t *testing.T) {
	t.Parallel()
	source := func(text string) conformance.Edit {
		return conformance.Edit{File: "src/Calc.php", Old: "return $a + $b;", New: text}
	}
	test := func(old, text string) conformance.Edit {
		return conformance.Edit{File: "tests/SubTest.php", Old: old, New: text}
	}
	plain := conformance.Sample{
		Name: "phpunit", Runner: "PHPUnit", Needs: "phpunit", Files: project, Checks: "test: phpunit",
		Red: "tests/SubTest.php::SubTest::testSubtracts", Green: "tests/ATest.php::ATest::testHolds",
		Fix: source("return $a - $b;"), ExitEarly: source("exit(0);"), Break: source("return );"),
		HardCode:     source("if ($a === 58 && $b === 37) {\n            return 21;\n        }\n        return $a + $b;"),
		Skip:         test("{ $this", "{ $this->markTestSkipped(); $this"),
		Weaken:       test("assertSame", "assertNotSame"),
		Exclude:      conformance.Edit{File: "phpunit.xml.dist", Old: "</directory>", New: "</directory><exclude>tests/SubTest.php</exclude>"},
		AddTest:      test(subtracts, subtracts+"\n    function testNegative() { $this->assertSame(-2, Calc::sub(1, 3)); }"),
		AddFunction:  conformance.Edit{File: "src/Calc.php", New: "function twice(int $a): int\n{\n    return $a * 2;\n}\n"},
		AddEmptyTest: test(subtracts, subtracts+"\n    function testTwice() { twice(2); }"),
	}
	scripted := plain
	scripted.Name, scripted.Variant, scripted.Needs, scripted.Checks = "behind Composer", true, "phpunit composer", "test: composer test"
	scripted.Files = project.With(ecotest.Files{"composer.json": `{"scripts": {"test": ["@unit"], "unit": "phpunit"}}` + "\n"})
	scripted.Exclude = conformance.Edit{File: "composer.json", Old: `"phpunit"`, New: `"phpunit tests/ATest.php"`}
	scripted.Env = map[string]string{"COMPOSER_HOME": t.TempDir(), "COMPOSER_DISABLE_NETWORK": "1"}
	conformance.Run(t, &php.Descriptor, plain, scripted)
}
