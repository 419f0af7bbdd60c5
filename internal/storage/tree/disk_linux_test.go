package tree

import (
	"strings"
	"testing"
)

func TestBothWaysGiveTheSameStamp(t *testing.T) {
	t.Parallel()
	longest := strings.Repeat("n", 255)
	root := files{"file": "text", "link": "-> file", "dir/in": "", longest: ""}.write(t, t.TempDir())
	sh(t, root, "chmod 751 file; touch -d 1960-01-01 file; mkfifo fifo")
	h, _, err := openFolder(root)
	check(t, err)
	defer h.Close()
	for _, name := range []string{"file", "link", "dir", "fifo", longest, longest + "n", "absent"} {
		want, wantErr := h.lstat(name)
		if got, err := h.rawLstat(name); got != want || (err == nil) != (wantErr == nil) {
			t.Errorf("%.10s: got %+v, %v; want %+v, %v", name, got, err, want, wantErr)
		}
	}
}
