package modeltest

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/image/webp"
)

const (
	tokensPerImage    = 1000
	tokensPerDocument = 3000
	pdfType           = "application/pdf"
)

// A medium is an image or a PDF in a request.
type medium struct {
	node      *node
	document  bool
	mediaType string
	data      string // base64; empty if the request only points to it
}

// attach records a medium in the latest part and turn.
func (x *exchange) attach(m medium) {
	x.media = append(x.media, m)
	turn, tokens := x.turn(x.latest().role), tokensPerImage
	if m.document {
		turn.Documents++
		tokens = tokensPerDocument
	} else {
		turn.Images++
	}
	x.latest().extraBytes += tokens*bytesPerToken - len(m.data)
}

// attachURL records a medium that is given as a URL, usually a data URL.
func (x *exchange) attachURL(n *node, document bool, url string) {
	m := medium{node: n, document: document}
	if rest, ok := strings.CutPrefix(url, "data:"); ok {
		m.mediaType, m.data, _ = strings.Cut(rest, ";base64,")
	}
	x.attach(m)
}

// imageDecoder returns nil for a format that the services do not take.
func imageDecoder(mediaType string) func(io.Reader) (image.Config, error) {
	switch mediaType {
	case "image/jpeg":
		return jpeg.DecodeConfig
	case "image/png":
		return png.DecodeConfig
	case "image/gif":
		return gif.DecodeConfig
	case "image/webp":
		return webp.DecodeConfig
	}
	return nil
}

// longestSide reports false if the data is not an image of the stated type.
func (m medium) longestSide() (pixels int, ok bool) {
	decode := imageDecoder(m.mediaType)
	if decode == nil {
		return 0, false
	}
	config, err := decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(m.data)))
	return max(config.Width, config.Height), err == nil
}

// pages counts a PDF's page objects, except those in compressed object streams.
// The problem is empty for a PDF that can be read.
func (m medium) pages() (count int, problem string) {
	data, err := base64.StdEncoding.DecodeString(m.data)
	switch {
	case err != nil || !bytes.HasPrefix(data, []byte("%PDF-")):
		return 0, "The PDF specified was not valid."
	case bytes.Contains(data, []byte("/Encrypt")):
		return 0, "The PDF specified is password protected."
	}
	return len(regexp.MustCompile(`/Type\s*/Page\b`).FindAllIndex(data, -1)), ""
}

func (p *prompt) images() []medium {
	return slices.DeleteFunc(slices.Clone(p.media), func(m medium) bool { return m.document })
}
