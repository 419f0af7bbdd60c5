package php

import (
	"os"
	"path/filepath"
	"strings"

	"loopproof/internal/ecosystem"
	"loopproof/internal/ecosystem/results"
	"loopproof/internal/sys/match"
	"loopproof/internal/sys/shell"
)

const (
	phpunit      = match.Words("phpunit phpunit.phar")
	phpValued    = match.Words("-r -d -c")
	scanVariable = "PHP_INI_SCAN_DIR"
)

// prepare has PHP read one more folder of settings, after its own.
func prepare(l *ecosystem.Launch) results.Env {
	folder := filepath.Join(l.Folders.Home, "php")
	hook := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`).Replace(filepath.Join(folder, "prepend.php"))
	if os.WriteFile(filepath.Join(folder, "loopproof.ini"), []byte(`auto_prepend_file="`+hook+"\"\n"), 0o600) != nil {
		return l.Env // PHPUnit then leaves no record, which fails the check.
	}
	// An empty entry stands for the folder that PHP was built with.
	return l.Env.With(scanVariable, l.Env.Get(scanVariable)+string(os.PathListSeparator)+folder)
}

func startsPHPUnit(c shell.Command) bool { return phpunit.Has(c.Name()) }

var interpreter = match.Regexp(`^php[\d.]*$`)

// beforePHPUnit counts the words of "php -d x=1" in front of PHPUnit's program, or of Composer's.
func beforePHPUnit(c shell.Command) int {
	if !strings.HasPrefix(c.Name(), "php") || !interpreter.Matches(c.Name()) {
		return 0
	}
	i := 1
	for ; i < len(c) && !shell.IsOperand(c[i]); i++ {
		if phpValued.Has(c[i]) {
			i++
		}
	}
	if i >= len(c) || !phpunit.Has(shell.Name(c[i])) && !composer.Has(shell.Name(c[i])) {
		return 0
	}
	return i
}

var displacesHook = match.Regexp(`\b` + scanVariable + `\b|\bauto_prepend_file\b`)

func hookLoads(l *ecosystem.Launch, c shell.Call) bool {
	return !l.Mentions(displacesHook) && (len(c.Launcher) == 0 || !c.Launcher.Has("-n", "--no-php-ini"))
}
