<?php

// Every PHP process of a check runs this first. Only PHPUnit's own goes any further.
if (preg_match('/^phpunit(-[\d.]+)?(\.phar)?$/', basename($_SERVER['argv'][0] ?? ''))) {
    require_once __DIR__ . '/Record.php';
    require_once __DIR__ . '/Watcher.php';
    LoopproofProbe\Watcher::start();
}

// This file has taken the place of any that the machine's own settings name.
(static function (): void {
    $theirs = '';
    foreach (array_merge([(string) php_ini_loaded_file()], explode(',', (string) php_ini_scanned_files())) as $file) {
        $file = trim($file);
        $text = $file === '' || basename($file) === 'loopproof.ini' ? '' : (string) @file_get_contents($file);
        if (preg_match('/^\s*auto_prepend_file\s*=.*/m', $text, $line)) {
            $theirs = @parse_ini_string($line[0])['auto_prepend_file'] ?? '';
        }
    }
    if ($theirs !== '') {
        require_once $theirs;
    }
})();
