package report

import (
	"bytes"
	"image"
	"image/png"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"loopproof/internal/core/proof"
	jt "loopproof/internal/testkit/journaltest"
	"loopproof/internal/testkit/testenv"
)

func TestAChartHoldsAnyScores(t *testing.T) {
	score := rapid.Ptr(rapid.OneOf(rapid.Float64Range(0, 10), rapid.Float64(), rapid.SampledFrom([]float64{0, 8.5, math.MaxFloat64, -math.MaxFloat64, 5e-324})), true)
	testenv.Property(t, func(t *rapid.T) {
		c := &chart{}
		for range rapid.IntRange(1, 4).Draw(t, "points") {
			c.Points = append(c.Points, point{Value: score.Draw(t, "value"), Target: score.Draw(t, "target")})
		}
		if c = c.laidOut(); c == nil {
			return
		}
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

func TestAScoreIsNeverRoundedUpToItsTarget(t *testing.T) {
	for score, want := range map[float64]string{8.4999: "8.4999", 8.5: "8.5", 7.333333333: "7.33", 0.00042: "0.00042", 100: "100"} {
		if got := figureOfScore(score, new(8.5)); got != want {
			t.Errorf("%v is shown as %s, want %s", score, got, want)
		}
	}
}

func TestPicturesFitTheirPage(t *testing.T) {
	h := jt.Home(t, t.TempDir())
	stored := func(data []byte) proof.File { return proof.File{SHA256: jt.Must(h.Put(data))(t)} }
	var wide bytes.Buffer
	jt.Check(t, png.Encode(&wide, image.NewGray(image.Rect(0, 0, 2*pictureWidth, 10))))
	a := newAlbum(h)
	if p := a.load(stored(wide.Bytes()), pictureWidth); p.Width != pictureWidth || p.Height != 5 || !strings.HasPrefix(string(p.Data), "data:image/jpeg;") {
		t.Errorf("a wide picture became %d by %d: %.30s", p.Width, p.Height, p.Data)
	}
	for want, file := range map[string]proof.File{"Not a picture": stored([]byte("<svg onload=alert(1)>")), "Missing": {SHA256: strings.Repeat("0", 64)}} {
		if p := a.load(file, pictureWidth); p.Data != "" || !strings.HasPrefix(p.Lack, want) {
			t.Errorf("want %q, got %+v", want, p)
		}
	}
}
