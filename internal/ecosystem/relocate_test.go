package ecosystem

import (
	"strings"
	"testing"
)

func FuzzRelocating(f *testing.F) {
	f.Add("#!/app/bin/python3 -E\n/app2 /app/copy /app")
	f.Fuzz(func(t *testing.T, text string) {
		m := move{homes: []string{"/app"}, copy: "/a copy"}
		if got := m.translate(text); got != text && !strings.Contains(text, "/app") {
			t.Errorf("got %q", got)
		}
	})
}
