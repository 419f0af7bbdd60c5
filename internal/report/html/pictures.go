package html

import (
	"bytes"
	"encoding/base64"
	"html/template"
	"image"
	"image/jpeg"
	_ "image/png" // Captures are PNG files.

	"loopproof/internal/report/view"

	"golang.org/x/image/draw"
)

const (
	// A picture within these is shown byte for byte. A larger one is scaled down.
	pictureWidth, pictureBytes = 1280, 400 << 10
	thumbnailWidth             = 320
	// maxPixels bounds the memory that one picture may take to decode.
	maxPixels = 64 << 20
	// maxPagePictureBytes bounds the bytes of all the pictures on a page.
	maxPagePictureBytes = 24 << 20
)

// A picture is embedded in its page. If it has no Data, Missing says why.
type picture struct {
	Alt, Missing  string
	Data          template.URL
	Width, Height int
}

// An embedder loads the pictures of one page, until room bytes are used up.
type embedder struct {
	load Loader
	room int
}

func (e *embedder) embed(stored view.Picture, width int) picture {
	if e.room <= 0 {
		return picture{Missing: "No room on this page"}
	}
	data, err := e.load(stored.SHA256)
	if err != nil {
		return picture{Missing: "Missing from the store"}
	}
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || size.Width*size.Height == 0 || size.Width > maxPixels/size.Height {
		return picture{Missing: "Not a picture that can be shown"}
	}
	p := picture{Alt: stored.Alt, Width: size.Width, Height: size.Height}
	if p.Width > width || len(data) > pictureBytes {
		p.Width = min(p.Width, width)
		p.Height, format = max(1, size.Height*p.Width/size.Width), "jpeg"
		if data, err = scaled(data, p.Width, p.Height); err != nil {
			return picture{Missing: "Not a picture that can be shown"}
		}
	}
	e.room -= len(data)
	p.Data = template.URL("data:image/" + format + ";base64," + base64.StdEncoding.EncodeToString(data))
	return p
}

func scaled(data []byte, width, height int) ([]byte, error) {
	from, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	to := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(to, to.Rect, image.White, image.Point{}, draw.Src)
	draw.BiLinear.Scale(to, to.Rect, from, from.Bounds(), draw.Over, nil)
	var out bytes.Buffer
	err = jpeg.Encode(&out, to, &jpeg.Options{Quality: 85})
	return out.Bytes(), err
}
