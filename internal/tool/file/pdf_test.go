package file

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"goppi/internal/model"
	"goppi/internal/tool/file/pdftext"
)

func streamOf(keys, content string) string {
	return fmt.Sprintf("<<%s/Length %d>>\nstream\n%s\nendstream", keys, len(content), content)
}

// pdfOf returns a PDF with a page for each content stream.
func pdfOf(streams ...string) string {
	objects := []string{
		"<</Type/Catalog/Pages 2 0 R>>",
		"the pages",
		"<</Font<</F 4 0 R/Wide 5 0 R>>/XObject<</Form 7 0 R>>>>",
		"<</Subtype/Type1/Encoding/WinAnsiEncoding>>",
		"<</Subtype/Type0/Encoding/Identity-H/ToUnicode 6 0 R/DescendantFonts[<</DW 100/W[1 1 900 2[800]]>>]>>",
		streamOf("", "1 begincodespacerange <0000> <FFFF> endcodespacerange 2 beginbfchar <0001> <D55C> <0002> <FB01> endbfchar"),
		streamOf("/Subtype/Form", "BT /F 10 Tf (in a form) Tj ET"),
	}
	kids := ""
	for _, stream := range streams {
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/Resources 3 0 R/Contents %d 0 R>>", len(objects)+2),
			streamOf("", stream))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(streams), kids)
	body, xref := "%PDF-2.0\n", fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		xref += fmt.Sprintf("%010d 00000 n \n", len(body))
		body += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%s%strailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n\x00\x00", body, xref, len(objects)+1, len(body))
}

func numberedPages(n int) (streams []string) {
	for i := range n {
		streams = append(streams, fmt.Sprintf("BT /F 10 Tf (text %d) Tj ET", i+1))
	}
	return streams
}

func TestSmallPDFIsAttachedWithItsText(t *testing.T) {
	f := newFixture(t)
	f.put("a.pdf", pdfOf("BT /F 10 Tf [(Ker)20(ned)-300(gap)] TJ 0 -12 Td (ca) Tj 10 0 Td (f\\351) Tj 50 0 Td (far) Tj ET", ""))
	block := f.ok(f.read("a.pdf", nil)).Content[0]
	f.equal(block.Type+" "+block.Source.MediaType, model.TypeDocument+" application/pdf")
	f.equal(block.Alt, "[Page 1 of 2]\nKerned gap\ncafé far\n[Page 2 of 2]\n[No text: it may be a scan.]\n")
}

func TestPDFWithCompositeFontAndForm(t *testing.T) {
	f := newFixture(t)
	f.put("a.pdf", pdfOf("q 1 0 0 1 0 50 cm BT /Wide 10 Tf <0001> Tj 9 0 Td <0002> Tj 8 0 Td <0001> Tj ET Q /Form Do"))
	f.equal(f.text(f.read("a.pdf", input{"pages": "1"})), "[Page 1 of 1]\n한fi한\nin a form\n")
}

func TestPDFPages(t *testing.T) {
	f := newFixture(t)
	f.put("a.pdf", pdfOf(numberedPages(30)...))
	f.contains(f.failure(f.read("a.pdf", nil)), "30 pages")
	f.equal(f.text(f.read("a.pdf", input{"pages": "2-3"})), "[Page 2 of 30]\ntext 2\n[Page 3 of 30]\ntext 3\n")
	f.equal(f.text(f.read("a.pdf", input{"pages": "30-"})), "[Page 30 of 30]\ntext 30\n")
	f.contains(f.failure(f.read("a.pdf", input{"pages": "31"})), "last page is 30")
	for _, pages := range []string{"1-21", "0", "5-2", "x", "1,3"} {
		f.contains(f.failure(f.read("a.pdf", input{"pages": pages})), "at most 20")
	}
	f.limits.MaxTokens = 10
	f.contains(f.text(f.read("a.pdf", input{"pages": "1-20"})), "text 2\n[No more fits; continue at page 3.]")
}

func TestDamagedPDFs(t *testing.T) {
	f := newFixture(t)
	whole := pdfOf(numberedPages(1)...)
	f.put("cut.pdf", whole[:len(whole)/2])
	f.contains(f.failure(f.read("cut.pdf", nil)), "damaged")

	f.put("page.pdf", pdfOf("BT /F 10 Tf (so far) Tj ) ET"))
	f.contains(f.text(f.read("page.pdf", nil)), "so far\n[The rest of the page could not be read.]")

	// The library would ask for terabytes, which is fatal to a Go program.
	f.put("greedy.pdf", strings.Replace(whole, "xref\n0 ", "xref\n900000000000 ", 1))
	f.contains(f.failure(f.read("greedy.pdf", nil)), "damaged")
}

func TestPDFThatNeverEndsCanBeInterrupted(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := pdftext.Extract(ctx, []byte(pdfOf("BT <41")), 1, 1); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Extract = %v", err)
	}
}
