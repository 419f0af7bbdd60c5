<?php

declare(strict_types=1);

namespace LoopproofProbe;

/** Writes the record of one start of PHPUnit, as results/record.go reads it. */
final class Record
{
    /** @var string */
    public $path;

    public function __construct()
    {
        $this->path = dirname(__DIR__) . '/records/php-' . sprintf('%.6F', microtime(true)) . '-' . getmypid() . '.jsonl';
        $this->put(['runner' => 'PHPUnit', 'dir' => (string) getcwd()]);
    }

    /** @param array<string, mixed> $entry */
    public function put(array $entry): void
    {
        file_put_contents($this->path, json_encode($entry, JSON_INVALID_UTF8_SUBSTITUTE) . "\n", FILE_APPEND);
    }

    /**
     * Lists the names of the tests to run, as results/only.go writes them. With none, all run.
     *
     * @return list<string>
     */
    public static function only(): array
    {
        $list = dirname(__DIR__) . '/only.txt';
        return is_file($list) ? preg_replace('/^[^\t]*\t/', '', file($list, FILE_IGNORE_NEW_LINES)) : [];
    }

    /** Takes the probe out of the environment, so that runners started by tests are left alone. */
    public static function leave(): void
    {
        $marker = basename(dirname(__DIR__));
        foreach (json_decode((string) file_get_contents(dirname(__DIR__) . '/folders.json'), true)['carriers'] as $carrier) {
            $name = $carrier['variable'];
            $value = (string) getenv($name);
            if (strpos($value, $marker) === false) {
                continue;
            }
            $kept = isset($carrier['option'])
                ? (string) preg_replace("\x01{$carrier['option']}\x01", '', $value)
                : implode(PATH_SEPARATOR, preg_grep("/$marker/", explode(PATH_SEPARATOR, $value), PREG_GREP_INVERT));
            putenv($kept === '' ? $name : "$name=$kept");
            unset($_ENV[$name], $_SERVER[$name]);
            if ($kept !== '') {
                $_SERVER[$name] = $kept;
            }
        }
    }
}
