package html

import (
	"bytes"
	"image"
	"image/png"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"loopproof/internal/report/view"
	jt "loopproof/internal/testkit/journaltest"
	"loopproof/internal/testkit/property"
)

func TestAChartHoldsAnyScores(t *testing.T) {
	score := rapid.Ptr(rapid.OneOf(rapid.Float64Range(0, 10), rapid.Float64(), rapid.SampledFrom([]float64{0, 8.5, math.MaxFloat64, -math.MaxFloat64, 5e-324})), true)
	property.Check(t, func(t *rapid.T) {
		values := &view.Chart{Points: []view.Point{{Value: score.Filter(func(v *float64) bool { return v != nil }).Draw(t, "first")}}}
		for range rapid.IntRange(0, 3).Draw(t, "points") {
			values.Points = append(values.Points, view.Point{Value: score.Draw(t, "value"), Target: score.Draw(t, "target")})
		}
		c := layOut(values)
		for _, p := range c.Points {
			if inside := p.Y >= chartTop && p.Y <= chartBottom; inside != (p.Value != nil) {
				t.Fatalf("a point lies at %v", p.Y)
			}
		}
		if n := len(c.Ticks); n < 2 || n > 7 {
			t.Fatalf("%d ticks", n)
		}
	})
}

func TestPicturesFitTheirPage(t *testing.T) {
	h := jt.Home(t, t.TempDir())
	stored := func(data []byte) view.Picture { return view.Picture{SHA256: jt.Must(h.Put(data))(t)} }
	var wide bytes.Buffer
	jt.Check(t, png.Encode(&wide, image.NewGray(image.Rect(0, 0, 2*pictureWidth, 10))))
	a := embedder{h.Get, maxPagePictureBytes}
	if p := a.embed(stored(wide.Bytes()), pictureWidth); p.Width != pictureWidth || p.Height != 5 || !strings.HasPrefix(string(p.Data), "data:image/jpeg;") {
		t.Errorf("a wide picture became %d by %d: %.30s", p.Width, p.Height, p.Data)
	}
	for want, file := range map[string]view.Picture{"Not a picture": stored([]byte("<svg onload=alert(1)>")), "Missing": {SHA256: strings.Repeat("0", 64)}} {
		if p := a.embed(file, pictureWidth); p.Data != "" || !strings.HasPrefix(p.Missing, want) {
			t.Errorf("want %q, got %+v", want, p)
		}
	}
}
