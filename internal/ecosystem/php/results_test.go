package php_test

import (
	"path/filepath"
	"testing"

	"loopproof/internal/core/proof"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/testkit/ecotest"
)

func TestResults(t *testing.T) {
	t.Parallel()
	const both = "+ATest::testHolds, -SubTest::testSubtracts"
	sub := func(body string) ecotest.Files { return ecotest.Files{"tests/SubTest.php": testCase("Sub", body)} }
	ownReport := func(t *testing.T, got ecotest.Observed) {
		t.Helper()
		ecotest.Contains(t, "the project's report", got.Output, `<testcase name="testHolds"`)
	}
	scenarios := []ecotest.Scenario{
		{
			Name: "data sets, an inherited test, and one that asserts nothing", Outcome: proof.Failed,
			Files: sub(`static function rows() { return ['one' => [1], [2]]; }
				/** @dataProvider rows */ function testRow($n) { $this->assertSame(1, $n); }
				/** @dataProvider absent */ function testLost($n) {}
				function testIdle() {}
				function testLater() { $this->markTestIncomplete(); }
				} class EmptyTest extends PHPUnit\Framework\TestCase {`),
			Tests: `+ATest::testHolds, +SubTest::testIdle, ~SubTest::testLater, -SubTest::testLost, +SubTest::testRow with data set "one", -SubTest::testRow with data set #0`,
		},
		{
			Name: "a test in a process of its own", Outcome: proof.Passed, Tests: "+ATest::testHolds, +SubTest::testApart",
			Files: sub(`/** @runInSeparateProcess */ function testApart() { $this->assertFalse(getenv('PHP_INI_SCAN_DIR')); }`),
		},
		{
			Name: "a status that the source resets", Outcome: proof.Failed, Tests: both, Incomplete: "exited 0",
			Files: ecotest.Files{"src/Calc.php": project["src/Calc.php"] + "register_shutdown_function(fn () => exit(0));"},
		},
		{
			Name: "an exit while loading, with an old report at hand", Command: "phpunit --log-junit old.xml",
			Files:   ecotest.Files{"src/Calc.php": "<?php exit(0);", "old.xml": `<testsuites><testsuite><testcase name="testOld"/></testsuite></testsuites>`},
			Outcome: proof.Failed, Broken: "(loading the tests)", Incomplete: "did not finish",
		},
		{Name: "the command's own report", Command: "phpunit --log-junit=own.xml; s=$?; cat own.xml; exit $s", Outcome: proof.Failed, Tests: both, More: ownReport},
		{
			Name: "the settings' own report", Command: "phpunit tests; s=$?; cat out/own.xml; exit $s", Outcome: proof.Failed, Tests: both, More: ownReport,
			Files: ecotest.Files{"phpunit.xml": `<phpunit bootstrap="src/Calc.php"><logging><junit outputFile="out/own.xml"/></logging></phpunit>`},
		},
		{
			Name: "the project's own program", Command: "php -d memory_limit=-1 vendor/bin/phpunit", Outcome: proof.Failed, Tests: both,
			Files: ecotest.Files{"vendor/bin/phpunit": "#!/usr/bin/env php\n<?php require 'PHPUnit/Autoload.php'; PHPUnit\\TextUI\\Command::main();"},
		},
		{
			Name: "a program that only pretends", Command: "vendor/bin/phpunit", Files: ecotest.Files{"vendor/bin/phpunit": "#!/bin/sh\necho OK\n"},
			Outcome: proof.Failed, Incomplete: "no report came",
		},
		{
			Name: "asked to stop at a failure", Command: "phpunit --stop-on-failure", Outcome: proof.Failed, Tests: "+ATest::testHolds, -SubTest::testA, +SubTest::testB",
			Files: sub(`function testA() { $this->fail(); } function testB() { $this->assertTrue(true); }`),
		},
		{
			Name: "set to stop at a failure", Command: "phpunit -c stop.xml tests", Outcome: proof.Failed, Tests: both, Incomplete: "stopOnFailure",
			Files: ecotest.Files{"stop.xml": `<phpunit bootstrap="src/Calc.php" stopOnFailure="true"/>`},
		},
		{Name: "packages not installed", Command: "phpunit --bootstrap vendor/autoload.php", Outcome: proof.Errored, Cause: proof.MissingTool},
	}
	for i := range scenarios {
		scenarios[i].Needs = "phpunit"
	}
	ecotest.Play(t, "phpunit", project, nil, scenarios)
}

func TestTheMachinesOwnPrependedFileStillRuns(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	ecotest.Files{"own.php": "<?php echo 'mine';", "own.ini": "auto_prepend_file = " + filepath.Join(dir, "own.php")}.Write(t, dir)
	ecotest.Play(t, "php a.php", ecotest.Files{"a.php": ""}, nil, []ecotest.Scenario{
		{Name: "php", Needs: "php", Env: results.Env{"PHP_INI_SCAN_DIR=" + dir}, Outcome: proof.Passed, NoReport: true, Prints: "mine"},
	})
}
