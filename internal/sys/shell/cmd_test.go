package shell

import "testing"

func TestForCmd(t *testing.T) {
	for line, want := range map[string]string{
		`PYTHONPATH=. pytest`: `(set "PYTHONPATH=." && pytest)`,
		`PYTHONPATH=src:.:$PYTHONPATH .venv/Scripts/python -m pytest`: `(set "PYTHONPATH=src;.;%PYTHONPATH%" && .venv\Scripts\python -m pytest)`,
		`GOWORK=off go build -o /dev/null ./...`:                      `(set "GOWORK=off" && go build -o NUL ./...)`,
		`env -u A B=true poetry install --x=y`:                        `(set "A=" && set "B=true" && poetry install --x=y)`,
		`python -m unittest -p '*test*.py'`:                           `python -m unittest -p *test*.py`,
		`tsc -p 'my app' && ./gradlew test`:                           `tsc -p ^"my app^" && .\gradlew test`,
		`ruby -e 'a["b"] { |c| 5% }'`:                                 `ruby -e ^"a[\^"b\^"] { ^|c^| 5^% }^"`,
		`'my tools/run' 'C:\a b\' ''`:                                 `"my tools\run" ^"C:\a b\\^" ^"^"`,
		`PATH=C:/bin tool`:                                            `(set "PATH=C:/bin" && tool)`,
	} {
		if got := ForCmd(line); got != want {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
	}
	for _, line := range []string{
		`npm test`, `set A=1&& npm test`, `.venv\Scripts\python -c 'a'`, `echo %PATH% 'a'`, `python -c "print('a')"`, `dir /b > out.txt`,
		`powershell -c "echo $x"`, `A=1 one && two`, `A=1`, `env -i 'a'`, `if exist a (echo b)`, ``,
	} {
		if got := ForCmd(line); got != line {
			t.Errorf("%s became %s", line, got)
		}
	}
}

func FuzzForCmd(f *testing.F) {
	f.Add(`A=$B env -u C ./d 'e' && f`)
	f.Fuzz(func(t *testing.T, line string) {
		if got := ForCmd(line); got == "" && line != "" {
			t.Errorf("%q became nothing", line)
		}
	})
}
