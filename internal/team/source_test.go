package team

import (
	"net/url"
	"strings"
	"testing"
)

// No address in which net/url finds a secret may go on the record.
func FuzzCredentialsInAnAddressAreSeen(f *testing.F) {
	for _, seed := range []string{"https://token@git.invalid/r", "ssh://git:pw@git.invalid/r", "ssh://git@git.invalid:22/r", "git@git.invalid:r", "https://git.invalid/r?key=1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, address string) {
		u, err := url.Parse(address)
		if err != nil || u.Scheme == "file" || u.Scheme == "" || u.Host == "" {
			return
		}
		_, password := u.User.Password()
		token := u.User != nil && !strings.Contains(u.Scheme, "ssh")
		if (password || token || u.RawQuery != "") && !holdsCredentials(address) {
			t.Fatalf("%q was let through", address)
		}
	})
}
