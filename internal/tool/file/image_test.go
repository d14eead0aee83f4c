package file

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"goppi/internal/model"
)

func picture(t *testing.T, encode func(io.Writer, image.Image) error, img image.Image) string {
	t.Helper()
	var out strings.Builder
	if err := encode(&out, img); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func blank(width, height int) image.Image { return image.NewGray(image.Rect(0, 0, width, height)) }

func TestReadImage(t *testing.T) {
	asJPEG := func(w io.Writer, img image.Image) error { return jpeg.Encode(w, img, nil) }
	asGIF := func(w io.Writer, img image.Image) error { return gif.Encode(w, img, nil) }
	webp, _ := base64.StdEncoding.DecodeString("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==")
	noise := image.NewNRGBA(image.Rect(0, 0, 1000, 1000))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)

	for _, c := range []struct{ name, content, want string }{
		{"PNG", picture(t, png.Encode, blank(30, 20)), "image/png png 30x20"},
		{"JPEG", picture(t, asJPEG, blank(30, 20)), "image/jpeg jpeg 30x20"},
		{"GIF", picture(t, asGIF, blank(30, 20)), "image/png png 30x20"},
		{"WebP", string(webp), "image/png png 1x1"},
		{"wide", picture(t, png.Encode, blank(9000, 90)), "image/png png 2000x20"},
		{"tall and thin", picture(t, asJPEG, blank(1, 5000)), "image/jpeg jpeg 1x2000"},
		{"heavy", picture(t, png.Encode, noise), "image/jpeg jpeg 1000x1000"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			f.put("misnamed.txt", c.content)
			block := f.ok(f.read("misnamed.txt", nil)).Content[0]
			data, err := base64.StdEncoding.DecodeString(block.Source.Data)
			f.must(err)
			config, kind, err := image.DecodeConfig(bytes.NewReader(data))
			f.must(err)
			f.equal(fmt.Sprintf("%s %s %dx%d", block.Source.MediaType, kind, config.Width, config.Height), c.want)
			if block.Type != model.TypeImage || block.Alt == "" || len(data) > maxImageSize {
				t.Errorf("a %s block of %d bytes, with Alt %q", block.Type, len(data), block.Alt)
			}
		})
	}
}

func TestBadImagesAreRefused(t *testing.T) {
	f := newFixture(t)
	whole := picture(t, png.Encode, blank(300, 300))
	f.put("cut.png", whole[:len(whole)-30])
	f.contains(f.failure(f.read("cut.png", nil)), "corrupt")
	f.put("vast.gif", "GIF89a\xFF\xFF\xFF\xFF\x00\x00\x00")
	f.contains(f.failure(f.read("vast.gif", nil)), "65535x65535", "limit")
}
