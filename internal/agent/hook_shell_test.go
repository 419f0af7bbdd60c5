package agent

import "testing"

func TestWhatHidesAStatus(t *testing.T) {
	for _, line := range []string{
		"go test ./...", "cd web && npm test", "cd web; CI=1 npm test 2>&1", "echo testing\nmake check", "go vet && go test && echo ok",
		"set -e; make; make check", "set -euo pipefail\nmake | tee log\nmake check", "set -o pipefail && make | tail", "time timeout 5 make",
		`grep -q 'a | b || c &' file`, `test "$(./total 2 3)" = 5`, "(cd web && make)", "bash -lc 'make && make check'", "bash -ec 'make; make check'",
		"export A=1; make", "python3 - <<EOF\nprint(1 | 2)\nEOF", "sh tests/total.sh", "[[ -f a ]]",
		"bash -e <<EOF\nmake\nmake check\nEOF", "sh ask.sh <<EOF\nyes\nno\nEOF",
	} {
		if reason := hidesStatus(line); reason != "" {
			t.Errorf("%q: %s", line, reason)
		}
	}
	for _, line := range []string{
		"make | tail", "make |& tee log", "make || true", "make; true", "make\necho $?", "make &", "make & wait", "! make", "make; exit 0",
		"if make; then echo ok; fi", "for f in a b; do test -f $f; done", "echo $(make)", "export OUT=$(make)", "cat <(make)", "(make; true)", "{ make || :; }",
		"make && (lint | cat)", "bash -c 'make | tail'", `env A=1 sh -c "make; true"`, `sh -c "$SCRIPT"`, "loopproof exec -- sh -c 'make || true'",
		"eval 'make; true'", "trap 'exit 0' EXIT; make", "nohup make", "set -e; set +e; make; true", "set -e; make && lint; true",
		"set -e; (make; true) && lint", "(set -o pipefail); make | tail", "find . -exec make {} ;", "make 'unclosed", "t() { make; true; }; t",
		"sh <<'EOF'\nmake\ntrue\nEOF", "bash <<< 'make || true'",
	} {
		if hidesStatus(line) == "" {
			t.Errorf("%q seems to show its status", line)
		}
	}
}

func TestWhatOnlyReads(t *testing.T) {
	for line, want := range map[string]bool{
		"cd web && rg -n total 2>/dev/null | head -5": true, "sed -n 1,9p a.go 2>&1": true, "git log -3; find . -name '*.go'": true,
		"cat a > b": false, "cat a >& b": false, "sed -n -i p a": false, "sed s/a/b/ a": false, "git stash": false, "find . -delete": false,
		"echo $(make)": false, "tail -f log &": false, "ls; make": false, "$EDITOR a": false, "cat 'a": false,
	} {
		if onlyReads(line) != want {
			t.Errorf("%q: want %t", line, want)
		}
	}
}

// Any line can be read, and none brings back a status that an earlier one hid.
func FuzzShellLines(f *testing.F) {
	f.Add("set -eo pipefail; a | b\nbash -c \"$x\" <<EOF\nc\nEOF")
	f.Add("A=1; cd a && loopproof exec -- sed -n 1p > /dev/null")
	f.Fuzz(func(t *testing.T, line string) {
		onlyRunsLoopproof(line, "")
		onlyReads(line)
		if hidesStatus(line) == "" && hidesStatus("a || true\n"+line) == "" {
			t.Errorf("%q undoes what came before it", line)
		}
	})
}
