// Package picture tells a picture that shows something from one that does not.
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image/png"
)

// maxPixels bounds the memory that decoding a small file can take.
const maxPixels = 8192 * 8192

// ErrBlank is Validate's error for a picture that is all one colour.
var ErrBlank = errors.New("is blank: it is all one colour")

// Validate fails unless data is a whole PNG file of more than one colour. Put the
// picture's name before the error, as in "front.png is blank".
func Validate(data []byte) error {
	size, err := png.DecodeConfig(bytes.NewReader(data))
	if err == nil && int64(size.Width)*int64(size.Height) > maxPixels {
		return fmt.Errorf("is too large, at %d by %d pixels", size.Width, size.Height)
	}
	img, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return fmt.Errorf("is not a valid PNG file: %w", err)
	}
	at := func(x, y int) (c [4]uint32) {
		c[0], c[1], c[2], c[3] = img.At(x, y).RGBA()
		return c
	}
	box := img.Bounds()
	corner := at(box.Min.X, box.Min.Y)
	for y := box.Min.Y; y < box.Max.Y; y++ {
		for x := box.Min.X; x < box.Max.X; x++ {
			if at(x, y) != corner {
				return nil
			}
		}
	}
	return ErrBlank
}
