package file

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"goppi/internal/base/text"
	"goppi/internal/model"
	"goppi/internal/tool"
	"goppi/internal/tool/file/pdftext"
)

const (
	maxPDFSize      = 100 << 20
	maxPagesAtOnce  = 20
	maxUnaskedPages = 10
	maxAttachedSize = 3 << 20

	// pageCost is roughly what a provider charges for its picture of a page.
	pageCost = 1500 * bytesPerToken
)

type pdfData struct {
	FilePath     string `json:"filePath"`
	OriginalSize int64  `json:"originalSize"`
}

func (r reading) pdf(ctx context.Context) (tool.Result, error) {
	whole := text.Blank(r.pages)
	first, last, err := 1, maxUnaskedPages, error(nil)
	if !whole {
		if first, last, err = parsePages(r.pages); err != nil {
			return tool.Result{}, err
		}
	}
	data, err := readAll(r.file, r.size, maxPDFSize)
	if err != nil {
		return tool.Result{}, err
	}
	doc, err := pdftext.Extract(ctx, data, first, last)
	switch {
	case err != nil:
		return tool.Result{}, err
	case whole && doc.PageCount > maxUnaskedPages:
		return tool.Result{}, fmt.Errorf(`it has %d pages; choose up to %d with pages, such as "1-5"`, doc.PageCount, maxPagesAtOnce)
	case first > doc.PageCount:
		return tool.Result{}, fmt.Errorf("its last page is %d", doc.PageCount)
	}

	shown, complete := renderPages(doc, first, r.budget)
	block := model.Text(shown)
	affordable := len(data) <= maxAttachedSize && doc.PageCount*pageCost <= r.budget
	if whole && complete && affordable && !doc.Encrypted && !doc.Damaged {
		block = mediaBlock(model.TypeDocument, "application/pdf", data, shown)
	}
	return tool.Result{Content: model.Content{block}, Data: readData{"pdf", pdfData{r.path, r.size}}}, nil
}

// parsePages reads "3", "1-5", or "7-" for as many as are allowed from 7 on.
func parsePages(pages string) (first, last int, err error) {
	from, to, isRange := strings.Cut(strings.ReplaceAll(pages, " ", ""), "-")
	first, err = strconv.Atoi(from)
	if last = first; err == nil && isRange {
		last, err = strconv.Atoi(cmp.Or(to, strconv.Itoa(first+maxPagesAtOnce-1)))
	}
	if err != nil || first < 1 || last < first || last-first >= maxPagesAtOnce {
		return 0, 0, fmt.Errorf(`pages must be one page or a range of at most %d, such as "3" or "1-5"`, maxPagesAtOnce)
	}
	return first, last, nil
}

// renderPages returns the pages that fit in budget, and at least part of one.
func renderPages(doc pdftext.Document, first, budget int) (shown string, complete bool) {
	var out strings.Builder
	complete = true
	for i, page := range doc.Pages {
		if i > 0 && out.Len()+len(page) > budget {
			fmt.Fprintf(&out, "[No more fits; continue at page %d.]", first+i)
			return out.String(), false
		}
		if len(page) > budget {
			page, complete = text.Head(page, budget)+"\n[The page is clipped.]", false
		}
		fmt.Fprintf(&out, "[Page %d of %d]\n%s\n", first+i, doc.PageCount, cmp.Or(page, "[No text: it may be a scan.]"))
	}
	return out.String(), complete
}
