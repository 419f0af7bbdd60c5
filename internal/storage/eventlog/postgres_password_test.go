package eventlog

import (
	"os"
	"testing"
)

func TestHidePasswordTakesOnlyThePassword(t *testing.T) {
	gone := map[string]string{"PGPASSWORD": "a b&c", "DB_PASS": "a b&c", "DATABASE_URL": "postgres://me:a%20b%26c@db.invalid/d", "DSN": "host=h password=a b&c"}
	kept := map[string]string{"OTHER_PASSWORD": "another", "TEST_URL": "postgres://me:another@db.invalid/d", "MOTTO": "a b&c"}
	for _, variables := range []map[string]string{gone, kept} {
		for name, value := range variables {
			t.Setenv(name, value)
		}
	}
	config, err := parseAddress(HidePassword("postgres://me@db.invalid/d?sslmode=disable"))
	must(t, err)
	equal(t, config.Password, "a b&c")
	for name := range gone {
		equal(t, os.Getenv(name), "")
	}
	for name, value := range kept {
		equal(t, os.Getenv(name), value)
	}
}

// Whatever a password holds, no part of it is taken for the rest of the address.
func FuzzAPasswordStaysOutOfTheName(f *testing.F) {
	for _, seed := range []string{"secret", "a/b", "a@b", "1234/x?", "a%40b", "a#b", "a:b,c", "%", " "} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, password string) {
		s, _, err := openServer("postgres://me:"+password+"@db.invalid:5432/d?sslmode=disable", true)
		if err != nil {
			equal(t, err.Error(), errOf(parseAddress("")).Error())
			return
		}
		equal(t, s.Name(), "the store postgres://me@db.invalid:5432/d")
		must(t, s.Close())
	})
}
