package file

import (
	"bytes"
	"fmt"
	"image"
	_ "image/gif" // decoder
	"image/jpeg"
	"image/png"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // decoder

	"goppi/internal/model"
	"goppi/internal/tool"
)

const (
	// An image beyond these would make every later request fail.
	maxImageSide = 2000
	maxImageSize = 3_500_000

	// An image beyond these is not decoded.
	maxSourcePixels = 100_000_000
	maxSourceSize   = 64 << 20
)

type imageData struct {
	Base64       string     `json:"base64"`
	Type         string     `json:"type"`
	OriginalSize int64      `json:"originalSize"`
	Dimensions   dimensions `json:"dimensions"`
}

type dimensions struct {
	OriginalWidth  int `json:"originalWidth"`
	OriginalHeight int `json:"originalHeight"`
	DisplayWidth   int `json:"displayWidth"`
	DisplayHeight  int `json:"displayHeight"`
}

func (r reading) image() (tool.Result, error) {
	data, err := readAll(r.file, r.size, maxSourceSize)
	if err != nil {
		return tool.Result{}, err
	}
	block, d, err := imageBlock(data)
	if err != nil {
		return tool.Result{}, err
	}
	content := model.Content{block}
	if d.DisplayWidth != d.OriginalWidth || d.DisplayHeight != d.OriginalHeight {
		content = append(content, model.Text(fmt.Sprintf("[Shrunk from %dx%d to %dx%d.]",
			d.OriginalWidth, d.OriginalHeight, d.DisplayWidth, d.DisplayHeight)))
	}
	return tool.Result{
		Content: content,
		Data:    readData{"image", imageData{block.Source.Data, block.Source.MediaType, r.size, d}},
	}, nil
}

// imageBlock returns data as an image that every provider accepts: a PNG or
// JPEG within the limits. It decodes all of it, because one corrupt image in a
// history is refused with every request that follows.
func imageBlock(data []byte) (model.Block, dimensions, error) {
	img, kind, err := decodeImage(data)
	if err != nil {
		return model.Block{}, dimensions{}, err
	}
	original := img.Bounds().Size()
	size := original
	if max(size.X, size.Y) > maxImageSide || len(data) > maxImageSize || kind != "png" && kind != "jpeg" {
		for side := maxImageSide; ; side = side * 3 / 4 {
			small := shrink(img, side)
			if data, kind, err = encodeImage(small, kind == "jpeg"); err != nil {
				return model.Block{}, dimensions{}, err
			}
			if size = small.Bounds().Size(); len(data) <= maxImageSize {
				break
			}
		}
	}
	alt := fmt.Sprintf("[An image of %dx%d pixels, which this model cannot see.]", original.X, original.Y)
	return mediaBlock(model.TypeImage, "image/"+kind, data, alt), dimensions{original.X, original.Y, size.X, size.Y}, nil
}

func decodeImage(data []byte) (img image.Image, kind string, err error) {
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	if pixels := int64(config.Width) * int64(config.Height); err == nil && (pixels > maxSourcePixels || pixels == 0) {
		return nil, "", fmt.Errorf("the image has %dx%d pixels; the limit is %d megapixels",
			config.Width, config.Height, maxSourcePixels/1_000_000)
	}
	if err == nil {
		img, kind, err = image.Decode(bytes.NewReader(data))
	}
	if err != nil {
		return nil, "", fmt.Errorf("the image is corrupt, or of a variant that is not supported (%w)", err)
	}
	return img, kind, nil
}

// shrink scales img down until no side is longer than side. It at most halves
// it in a step, since the fast scaler would otherwise drop thin lines.
func shrink(img image.Image, side int) image.Image {
	for {
		size := img.Bounds().Size()
		longest := max(size.X, size.Y)
		if longest <= side {
			return img
		}
		target := max(side, longest/2)
		scaled := func(n int) int { return max(1, (n*target+longest/2)/longest) }
		small := image.NewRGBA(image.Rect(0, 0, scaled(size.X), scaled(size.Y)))
		draw.ApproxBiLinear.Scale(small, small.Bounds(), img, img.Bounds(), draw.Src, nil)
		img = small
	}
}

// encodeImage prefers PNG, which keeps text sharp, unless img is a photograph
// or too large for it.
func encodeImage(img image.Image, photograph bool) (data []byte, kind string, err error) {
	var out bytes.Buffer
	if !photograph {
		encoder := png.Encoder{CompressionLevel: png.BestSpeed}
		if err := encoder.Encode(&out, img); err != nil || out.Len() <= maxImageSize {
			return out.Bytes(), "png", err
		}
		out.Reset()
	}
	opaque := image.NewRGBA(img.Bounds()) // JPEG would show what is transparent as black
	draw.Draw(opaque, opaque.Bounds(), image.White, image.Point{}, draw.Src)
	draw.Draw(opaque, opaque.Bounds(), img, img.Bounds().Min, draw.Over)
	err = jpeg.Encode(&out, opaque, &jpeg.Options{Quality: 85})
	return out.Bytes(), "jpeg", err
}
