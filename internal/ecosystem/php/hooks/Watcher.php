<?php

declare(strict_types=1);

namespace LoopproofProbe;

use DOMDocument;
use DOMElement;

/**
 * Asks PHPUnit for a JUnit file, which all its versions write alike, and records it as
 * the process ends. PHPUnit writes that file only once every test has run.
 */
final class Watcher
{
    private const ASKS_ONLY = '/^(-h|--(help|version|atleast-version|check-version|list-.*|(generate|migrate)-configuration|warm-coverage-cache))(=|$)/';

    public static function start(): void
    {
        $args = $_SERVER['argv'];
        if (preg_grep(self::ASKS_ONLY, $args) || !class_exists(DOMDocument::class, false)) {
            return;
        }
        $record = new Record();
        Record::leave();
        // Newer versions refuse an option that is given twice.
        $added = [];
        $report = self::option($args, '--log-junit') ?? self::configuredReport($args);
        if ($report === null) {
            $report = __DIR__ . '/' . basename($record->path, '.jsonl') . '.xml';
            $added = ['--log-junit', $report];
        }
        if (Record::only() && self::option($args, '--filter') === null) {
            $methods = preg_replace('/^.*?::([\w\x80-\xff]+).*/', '$1', Record::only());
            array_push($added, '--filter', '/::(?:' . implode('|', array_map('preg_quote', array_unique($methods))) . ')(?: |$)/');
        }
        // An old failure must hide no other.
        $_SERVER['argv'] = array_values(preg_grep('/^--stop-on-/', $args, PREG_GREP_INVERT));
        $stop = self::configuredStop($args);
        array_splice($_SERVER['argv'], 1, 0, $added);
        $_SERVER['argc'] = count($_SERVER['argv']);

        $root = (string) getcwd();
        $report = self::resolve($root, $report);
        if (is_file($report)) {
            unlink($report);
        }
        $pid = getmypid();
        register_shutdown_function(static function () use ($record, $report, $root, $pid, $stop): void {
            // A forked test process must not end its parent's record.
            if (getmypid() === $pid) {
                self::finish($record, $report, $root, $stop);
            }
        });
    }

    /** @param list<string> $args */
    private static function option(array $args, string $name): ?string
    {
        foreach ($args as $i => $arg) {
            if ($arg === $name || strpos($arg, "$name=") === 0) {
                return $arg === $name ? $args[$i + 1] ?? null : substr($arg, strlen($name) + 1);
            }
        }
        return null;
    }

    private static function resolve(string $dir, string $path): string
    {
        return preg_match('~^([/\\\\]|\w:)~', $path) ? $path : "$dir/$path";
    }

    /**
     * Finds the JUnit file that the project's settings ask for, which our option would displace.
     *
     * @param list<string> $args
     */
    private static function configuredReport(array $args): ?string
    {
        $file = self::settingsFile($args);
        $settings = in_array('--no-logging', $args, true) ? null : self::load($file);
        $junit = $settings ? $settings->getElementsByTagName('junit')->item(0) : null;
        return $junit ? self::resolve(dirname($file), $junit->getAttribute('outputFile')) : null;
    }

    /**
     * Finds a setting that ends the run early, which no option turns off.
     *
     * @param list<string> $args
     */
    private static function configuredStop(array $args): ?string
    {
        $settings = self::load(self::settingsFile($args));
        foreach ($settings ? $settings->documentElement->attributes : [] as $name => $setting) {
            if (strpos($name, 'stopOn') === 0 && in_array($setting->nodeValue, ['true', '1'], true)) {
                return $name;
            }
        }
        return null;
    }

    /** @param list<string> $args */
    private static function settingsFile(array $args): string
    {
        $place = self::option($args, '--configuration') ?? self::option($args, '-c') ?? '.';
        $files = array_filter([$place, "$place/phpunit.xml", "$place/phpunit.dist.xml", "$place/phpunit.xml.dist"], 'is_file');
        return in_array('--no-configuration', $args, true) ? '' : (string) reset($files);
    }

    private static function load(string $file): ?DOMDocument
    {
        $document = new DOMDocument();
        $before = libxml_use_internal_errors(true);
        $loaded = is_file($file) && filesize($file) > 0 && $document->loadXML((string) file_get_contents($file), LIBXML_PARSEHUGE);
        libxml_use_internal_errors($before);
        return $loaded ? $document : null;
    }

    private static function finish(Record $record, string $report, string $root, ?string $stop): void
    {
        $error = error_get_last();
        clearstatcache();
        $document = self::load($report);
        if ($document) {
            foreach (iterator_to_array($document->getElementsByTagName('testcase')) as $case) {
                self::add($record, $case);
            }
            if ($stop !== null && $document->getElementsByTagName('failure')->length + $document->getElementsByTagName('error')->length > 0) {
                $record->put(['incomplete' => "PHPUnit may have stopped at a failure. Without $stop in its settings, it goes on"]);
            }
            // PHP does not tell the status. The command's own is checked against the tests.
            $record->put(['exit' => 0]);
            return;
        }
        $loaded = preg_grep('~^' . preg_quote($root, '~') . '/(?!vendor/).*\.php$~', get_included_files());
        if ($error && $error['type'] & (E_ERROR | E_PARSE | E_COMPILE_ERROR | E_CORE_ERROR)) {
            $record->put(['crash' => ['suite' => '(PHP)', 'output' => "{$error['message']} in {$error['file']} on line {$error['line']}"]]);
        } elseif ($loaded && !is_file($report)) {
            $record->put(['crash' => ['suite' => '(loading the tests)', 'output' => 'PHPUnit stopped after it read ' . end($loaded)]]);
        }
    }

    private static function add(Record $record, DOMElement $case): void
    {
        // The case's own file may be that of a parent class.
        $class = $case->parentNode;
        while ($class->parentNode instanceof DOMElement && !$class->hasAttribute('file')) {
            $class = $class->parentNode;
        }
        $file = $class->getAttribute('file') ?: $case->getAttribute('file');
        $owner = $case->getAttribute('class');
        $name = $owner === '' ? $case->getAttribute('name') : preg_replace('/^.*\\\\/', '', $owner) . '::' . $case->getAttribute('name');
        $test = ['suite' => $file, 'file' => $file, 'name' => $name, 'status' => 'passed', 'output' => ''];
        foreach ($case->childNodes as $child) {
            $kind = $child->nodeName;
            // PHPUnit 9 lists a test that asserts nothing as an error, and passes all the same.
            if ($kind === 'failure' || $kind === 'error' && !preg_match('/^PHPUnit\\\\Framework\\\\.*(Risky|Cover|OutputError)/', $child->getAttribute('type'))) {
                $test['status'] = 'failed';
                $test['output'] .= $child->textContent;
            } elseif ($kind === 'skipped' && $test['status'] === 'passed') {
                $test['status'] = 'skipped';
            } elseif ($kind === 'warning' && $case->getAttribute('name') === 'Warning') {
                return; // It stands for a class with no tests.
            }
        }
        // PHPUnit 9 names a test whose data provider failed only by the suite around it.
        if ($case->getAttribute('name') === 'Error') {
            $test['name'] = preg_replace('/^.*\\\\/', '', $case->parentNode->getAttribute('name'));
        }
        if (($at = strpos($name, ' with data set ')) !== false) {
            $test['group'] = substr($name, 0, $at);
        }
        $record->put(['test' => $test]);
    }
}
