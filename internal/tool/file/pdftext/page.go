package pdftext

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/ledongthuc/pdf"
)

const (
	maxPageText  = 1 << 20
	maxFormDepth = 8
)

func parse(data []byte, first, last int) (Document, error) {
	data = normalise(data)
	r, err := pdf.NewReader(bytes.NewReader(data), int64(len(data)))
	if errors.Is(err, pdf.ErrInvalidPassword) {
		return Document{}, errors.New("the PDF needs a password")
	} else if err != nil {
		return Document{}, fmt.Errorf("the PDF is damaged, or of a variant that is not supported (%w)", err)
	}
	doc := Document{PageCount: r.NumPage(), Encrypted: !r.Trailer().Key("Encrypt").IsNull()}
	for n := first; n <= min(last, doc.PageCount); n++ {
		text, whole := pageText(r, n)
		if !whole {
			text, doc.Damaged = text+"\n[The rest of the page could not be read.]", true
		}
		doc.Pages = append(doc.Pages, strings.TrimSpace(text))
	}
	return doc, nil
}

// normalise removes what the library refuses though it could read the file: a
// version above 1.7, text after the version, and padding after the end.
func normalise(data []byte) []byte {
	if end := bytes.LastIndex(data, []byte("%%EOF")); end >= 0 {
		data = data[:end+len("%%EOF")]
	}
	copy(data, "%PDF-1.7\n")
	return data
}

// pageText returns the text of a page, as far as it can be read.
func pageText(r *pdf.Reader, n int) (text string, whole bool) {
	var t transcript
	defer func() {
		if recover() != nil { // which is how the library reports errors
			text, whole = t.out.String(), false
		}
	}()
	page := r.Page(n)
	t.follow(page.V.Key("Contents"), page.Resources(), state{page: identity()}, 0)
	return t.out.String(), !page.V.IsNull()
}

// A transcript collects text in the order that it is drawn. A PDF holds no line
// breaks, and often no spaces: both are inferred from where the text is put.
type transcript struct {
	out        strings.Builder
	endX, endY float64 // of the text so far
}

// state is the part of the graphics state that places text.
type state struct {
	page, line, pen                     matrix
	font                                *font
	size, leading, charSpace, wordSpace float64
}

// follow runs a content stream.
func (t *transcript) follow(stream, resources pdf.Value, s state, depth int) {
	if stream.IsNull() || depth > maxFormDepth {
		return
	}
	fonts := map[string]*font{}
	var saved []state
	pdf.Interpret(stream, func(stack *pdf.Stack, op string) {
		var args [6]pdf.Value
		for i := stack.Len() - 1; i >= 0; i-- {
			args[min(i, len(args)-1)] = stack.Pop()
		}
		switch op {
		case "q":
			saved = append(saved, s)
		case "Q":
			if n := len(saved); n > 0 {
				s, saved = saved[n-1], saved[:n-1]
			}
		case "Tf":
			name := args[0].Name()
			if fonts[name] == nil {
				fonts[name] = newFont(resources.Key("Font").Key(name))
			}
			s.font, s.size = fonts[name], args[1].Float64()
		case "Do":
			if form := resources.Key("XObject").Key(args[0].Name()); form.Key("Subtype").Name() == "Form" {
				own := form.Key("Resources")
				if own.IsNull() {
					own = resources
				}
				t.follow(form, own, s, depth+1)
			}
		case "Tj", "TJ":
			t.show(&s, args[0])
		case "'":
			s.startLine(0, -s.leading)
			t.show(&s, args[0])
		case `"`:
			s.wordSpace, s.charSpace = args[0].Float64(), args[1].Float64()
			s.startLine(0, -s.leading)
			t.show(&s, args[2])
		default:
			s.place(op, args)
		}
	})
}

// place follows the operators that move the pen.
func (s *state) place(op string, args [6]pdf.Value) {
	var n matrix
	for i, arg := range args {
		n[i] = arg.Float64()
	}
	switch op {
	case "cm":
		s.page = n.times(s.page)
	case "BT":
		s.line, s.pen = identity(), identity()
	case "Tm":
		s.line, s.pen = n, n
	case "Td":
		s.startLine(n[0], n[1])
	case "TD":
		s.leading = -n[1]
		s.startLine(n[0], n[1])
	case "T*":
		s.startLine(0, -s.leading)
	case "TL":
		s.leading = n[0]
	case "Tc":
		s.charSpace = n[0]
	case "Tw":
		s.wordSpace = n[0]
	}
}

func (s *state) startLine(x, y float64) {
	s.line = s.line.moved(x, y)
	s.pen = s.line
}

// show draws a string, or an array of strings and the gaps between them.
func (t *transcript) show(s *state, v pdf.Value) {
	switch {
	case v.Kind() == pdf.Array:
		for i := range v.Len() {
			t.show(s, v.Index(i))
		}
	case v.Kind() != pdf.String:
		s.pen = s.pen.moved(-v.Float64()/1000*s.size, 0)
	case s.font != nil && t.out.Len() < maxPageText:
		t.separate(s.pen.times(s.page), math.Abs(s.size))
		for g := range s.font.glyphs(v.RawString()) {
			t.out.WriteString(g.text)
			advance := g.width*s.size + s.charSpace
			if g.text == " " {
				advance += s.wordSpace
			}
			s.pen = s.pen.moved(advance, 0)
		}
		end := s.pen.times(s.page)
		t.endX, t.endY = end[4], end[5]
	}
}

// separate writes what the gap between the text so far and the pen stands for.
func (t *transcript) separate(pen matrix, size float64) {
	dx, dy := pen[4]-t.endX, pen[5]-t.endY
	em := size * (pen[0]*pen[0] + pen[1]*pen[1])
	along, across := (dx*pen[0]+dy*pen[1])/em, (dy*pen[0]-dx*pen[1])/em
	switch {
	case math.Abs(across) > 0.6:
		t.out.WriteByte('\n')
	case (along > 0.15 || along < -1) && !strings.HasSuffix(t.out.String(), " "):
		t.out.WriteByte(' ')
	}
}

// A matrix is an affine transformation, in PDF's order: a b c d x y.
type matrix [6]float64

func identity() matrix { return matrix{1, 0, 0, 1, 0, 0} }

func (m matrix) moved(x, y float64) matrix { return matrix{1, 0, 0, 1, x, y}.times(m) }

func (m matrix) times(n matrix) matrix {
	return matrix{
		m[0]*n[0] + m[1]*n[2], m[0]*n[1] + m[1]*n[3],
		m[2]*n[0] + m[3]*n[2], m[2]*n[1] + m[3]*n[3],
		m[4]*n[0] + m[5]*n[2] + n[4], m[4]*n[1] + m[5]*n[3] + n[5],
	}
}
