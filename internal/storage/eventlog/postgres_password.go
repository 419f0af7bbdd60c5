package eventlog

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// HidePassword takes an address's password out of this process's environment, so
// that no child inherits it, and returns an address that needs nothing from
// there. Variables that hold another password are left alone.
func HidePassword(address string) string {
	config, err := parseAddress(address)
	if err != nil {
		return address // Opening it says what is wrong.
	}
	secrets := []string{config.Password}
	for _, from := range [][2]string{{"PGPASSWORD", "password"}, {"PGSSLPASSWORD", "sslpassword"}} {
		if value := os.Getenv(from[0]); value != "" && (value == config.Password || from[1] == "sslpassword") {
			address, secrets = withOption(address, from[1], value), append(secrets, value)
		}
	}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		for _, secret := range secrets {
			if reveals(name, value, secret) {
				_ = os.Unsetenv(name) // It fails only on a name that no variable has.
			}
		}
	}
	return address
}

func withOption(address, name, value string) string {
	separator := "?"
	if strings.Contains(address, "?") {
		separator = "&"
	}
	return address + separator + name + "=" + strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}

// reveals reports whether a variable holds the secret. A short password may be a
// common word, such as "postgres", which USER holds by chance. So a short one counts
// only where the variable's name or value shows it to be a password.
func reveals(name, value, secret string) bool {
	const unmistakable = 12
	if secret == "" || filepath.IsAbs(value) {
		return false
	}
	if plain, err := url.PathUnescape(value); err == nil {
		value += "\n" + plain
	}
	if !strings.Contains(value, secret) {
		return false
	}
	return len(secret) >= unmistakable || regexp.MustCompile(`(?i)pass|secret|token|_pwd?$`).MatchString(name) ||
		strings.Contains(value, ":"+secret+"@") || strings.Contains(strings.ToLower(value), "password=")
}
