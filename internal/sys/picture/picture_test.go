package picture

import (
	"bytes"
	"errors"
	"image"
	"image/png"
	"testing"
)

func encode(tb testing.TB, lastPixel byte) []byte {
	img := image.NewGray(image.Rect(0, 0, 3, 2))
	img.Pix[len(img.Pix)-1] = lastPixel
	var file bytes.Buffer
	if err := png.Encode(&file, img); err != nil {
		tb.Fatal(err)
	}
	return file.Bytes()
}

func TestOnePixelIsEnoughAndHalfAFileIsNot(t *testing.T) {
	drawn := encode(t, 1)
	if err := Validate(drawn); err != nil {
		t.Error(err)
	}
	if err := Validate(encode(t, 0)); !errors.Is(err, ErrBlank) {
		t.Errorf("a black picture: %v", err)
	}
	if err := Validate(drawn[:len(drawn)-13]); err == nil || errors.Is(err, ErrBlank) {
		t.Errorf("a file that is cut short: %v", err)
	}
}
