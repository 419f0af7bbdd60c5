package agent

import "testing"

// Any line can be read, and none brings back a status that an earlier one hid.
func FuzzShellLines(f *testing.F) {
	f.Add("set -eo pipefail; a | b\nbash -c \"$x\" <<EOF\nc\nEOF")
	f.Add("A=1; cd a && loopproof exec -- sed -n 1p > /dev/null")
	f.Fuzz(func(t *testing.T, line string) {
		onlyOurs(line, "")
		onlyLooks(line)
		if hidesStatus(line) == "" && hidesStatus("a || true\n"+line) == "" {
			t.Errorf("%q undoes what came before it", line)
		}
	})
}
