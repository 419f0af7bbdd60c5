// Package property runs property tests. It is apart from testenv because its library is slow to
// initialise, and some test binaries start thousands of times.
package property

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// Check checks a property on the same cases every time, unless -rapid.seed
// chooses others. It sets that flag, so the test must not be parallel.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}
