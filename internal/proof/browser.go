package proof

import "strings"

// The built-in browser check is a command like any other. Its settings are its
// arguments, so they are frozen with the policy and part of its evidence's key.
const (
	// BrowserCommand starts its command line. Alone, it has no pages to open.
	BrowserCommand = "loopproof browser check"
	// BrowserResultFile is the Result that it leaves in $LOOPPROOF_OUT.
	BrowserResultFile = "browser.json"
)

// BuiltIn reports whether c is the built-in browser check.
func (c Check) BuiltIn() bool {
	return c.Kind == KindBrowser && strings.HasPrefix(c.Command+" ", BrowserCommand+" ")
}
