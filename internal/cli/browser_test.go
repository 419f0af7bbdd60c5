package cli

import (
	"path/filepath"
	"strings"
	"testing"
)

func FuzzParseViews(f *testing.F) {
	for _, seed := range []string{"front", "phone@390x844=/cart?v={view}", "../a", "a@0x0", "a=cart"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, spec string) {
		views, _ := parseViews([]string{spec}, "/", "1280x720")
		for _, v := range views {
			if file := v.ID + ".png"; filepath.Base(file) != file || !strings.HasPrefix(v.Page, "/") || min(v.Viewport.Width, v.Viewport.Height) <= 0 {
				t.Fatalf("%q was read as %+v", spec, v)
			}
		}
	})
}
