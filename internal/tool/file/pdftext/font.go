package pdftext

import (
	"iter"
	"strings"
	"unicode"

	"github.com/ledongthuc/pdf"
	"golang.org/x/text/unicode/norm"
)

// A font turns the codes in a string into text and widths.
type font struct {
	encoding     pdf.TextEncoding
	codeSize     int
	widths       map[int]float64 // in thousandths of the font's size
	defaultWidth float64
	known        map[string]glyph // the library searches its tables at every call
}

type glyph struct {
	text  string
	width float64 // as a share of the font's size
}

func newFont(v pdf.Value) *font {
	source := pdf.Font{V: v}
	f := &font{
		encoding:     source.Encoder(),
		codeSize:     1,
		widths:       map[int]float64{},
		defaultWidth: 500, // the standard fonts come without widths
		known:        map[string]glyph{},
	}
	if v.Key("Subtype").Name() != "Type0" {
		f.setWidths(source.FirstChar(), v.Key("Widths"))
		return f
	}
	descendant := v.Key("DescendantFonts").Index(0)
	f.codeSize, f.defaultWidth = 2, 1000
	if width := descendant.Key("DW"); !width.IsNull() {
		f.defaultWidth = width.Float64()
	}
	// Each entry is "first [widths]" or "first last width".
	for entries, i := descendant.Key("W"), 0; i < entries.Len(); i += 2 {
		first, next := int(entries.Index(i).Int64()), entries.Index(i+1)
		if next.Kind() == pdf.Array {
			f.setWidths(first, next)
			continue
		}
		i++
		for code := first; code <= min(int(next.Int64()), 0xFFFF); code++ {
			f.widths[code] = entries.Index(i + 1).Float64()
		}
	}
	return f
}

func (f *font) setWidths(first int, widths pdf.Value) {
	for i := range widths.Len() {
		f.widths[first+i] = widths.Index(i).Float64()
	}
}

func (f *font) glyphs(codes string) iter.Seq[glyph] {
	return func(yield func(glyph) bool) {
		for ; len(codes) >= f.codeSize; codes = codes[f.codeSize:] {
			if !yield(f.glyph(codes[:f.codeSize])) {
				return
			}
		}
	}
}

func (f *font) glyph(code string) glyph {
	if g, ok := f.known[code]; ok {
		return g
	}
	number := 0
	for _, b := range []byte(code) {
		number = number<<8 | int(b)
	}
	width, ok := f.widths[number]
	if !ok {
		width = f.defaultWidth
	}
	text := strings.TrimFunc(f.encoding.Decode(code), unicode.IsControl)
	if "ﬀ" <= text && text <= "ﬆ" { // a ligature, which no search would find
		text = norm.NFKC.String(text)
	}
	f.known[code] = glyph{text, width / 1000}
	return f.known[code]
}
