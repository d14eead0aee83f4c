package file

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"goppi/internal/base/codec"
	"goppi/internal/base/text"
	"goppi/internal/model"
	"goppi/internal/tool"
)

const (
	maxNotebookSize = 100 << 20
	maxOutputSize   = 8000 // of one output's text

	// imageCost is roughly what a provider charges for a plot.
	imageCost = 1500 * bytesPerToken
)

type notebookData struct {
	FilePath string     `json:"filePath"`
	Cells    []cellData `json:"cells"`
}

type cellData struct {
	ID     string `json:"cell_id"`
	Type   string `json:"cellType"`
	Source string `json:"source"`
}

type cell struct {
	ID      string    `json:"id"`
	Type    string    `json:"cell_type"`
	Source  multiline `json:"source"`
	Outputs []output  `json:"outputs"`
}

type output struct {
	Text      multiline            `json:"text"`
	Data      map[string]multiline `json:"data"` // by media type
	Name      string               `json:"ename"`
	Value     string               `json:"evalue"`
	Traceback []string             `json:"traceback"`
}

// A multiline is text that a notebook stores whole or as a list of lines.
type multiline string

// UnmarshalJSON accepts both forms, and keeps any other value as its JSON.
func (m *multiline) UnmarshalJSON(data []byte) error {
	var lines []string
	if codec.Decode(data, &lines) == nil {
		*m = multiline(strings.Join(lines, ""))
	} else if codec.Decode(data, (*string)(m)) != nil {
		*m = multiline(data)
	}
	return nil
}

func (r reading) notebook() (tool.Result, error) {
	data, err := readAll(r.file, r.size, maxNotebookSize)
	if err != nil {
		return tool.Result{}, err
	}
	var book struct {
		Cells []cell `json:"cells"`
	}
	if codec.Decode(data, &book) != nil || len(book.Cells) == 0 {
		// Broken, empty or of an old format: its text is what there is to see.
		r.file = bufio.NewReaderSize(bytes.NewReader(data), bufferSize)
		return r.text()
	}

	content, shown := r.cellsThatFit(book.Cells)
	switch next := r.first + len(shown); {
	case len(shown) == 0:
		content = appendText(content, fmt.Sprintf("[Offset %d is past the end: the last cell is %d.]", r.first, len(book.Cells)))
	case next <= len(book.Cells):
		content = appendText(content, fmt.Sprintf("[%d cells in all; offset %d continues.]", len(book.Cells), next))
	}
	return tool.Result{Content: content, Data: readData{"notebook", notebookData{r.path, shown}}}, nil
}

// cellsThatFit renders cells until the limit or the budget is reached. It always
// takes one, clipped if need be, so that paging moves on.
func (r reading) cellsThatFit(cells []cell) (content model.Content, shown []cellData) {
	colours := regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)
	room := r.budget
	for i := r.first - 1; i < len(cells) && room > 0 && (r.limit == 0 || len(shown) < r.limit); i++ {
		c := cells[i]
		c.ID = cmp.Or(c.ID, fmt.Sprintf("cell-%d", i))
		blocks, cost, clipped := c.render(i+1, room, colours)
		if clipped && len(shown) > 0 {
			break
		}
		room -= cost
		for _, b := range blocks {
			if b.Type == model.TypeText {
				content = appendText(content, b.Text)
			} else {
				content = append(content, b)
			}
		}
		shown = append(shown, cellData{c.ID, c.Type, text.Head(string(c.Source), r.budget)})
	}
	return content, shown
}

// render returns as much of the cell as fits in room, and what that costs.
func (c cell) render(number, room int, colours *regexp.Regexp) (blocks model.Content, cost int, clipped bool) {
	block := model.Text(fmt.Sprintf("[Cell %d, %s, id %s]\n%s", number, c.Type, c.ID, c.Source))
	for i := 0; ; i++ {
		size := len(block.Text) + len("\n")
		if block.IsMedia() {
			size = imageCost
		}
		if cost+size > room {
			return append(blocks, model.Text(text.Head(block.Text, room-cost)+"\n[The cell is clipped.]")), room, true
		}
		blocks, cost = append(blocks, block), cost+size
		if i == len(c.Outputs) {
			return blocks, cost, false
		}
		block = c.Outputs[i].render(colours)
	}
}

func (o output) render(colours *regexp.Regexp) model.Block {
	if encoded := cmp.Or(o.Data["image/png"], o.Data["image/jpeg"], o.Data["image/gif"], o.Data["image/webp"]); encoded != "" {
		block, err := decodeOutputImage(string(encoded))
		if err != nil {
			return model.Text(fmt.Sprintf("[Output left out: %v]", err))
		}
		return block
	}
	body := string(cmp.Or(o.Text, o.Data["text/markdown"], o.Data["text/plain"]))
	if o.Name != "" {
		body = o.Name + ": " + o.Value + "\n" + strings.Join(o.Traceback, "\n")
	}
	if body == "" {
		body = strings.Join(slices.Sorted(maps.Keys(o.Data)), ", ")
	}
	if len(body) > maxOutputSize {
		body = text.Head(body, maxOutputSize/2) + "\n[…]\n" + text.Tail(body, maxOutputSize/2)
	}
	return model.Text("[Output]\n" + strings.TrimRight(colours.ReplaceAllString(body, ""), "\n"))
}

func decodeOutputImage(encoded string) (model.Block, error) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return model.Block{}, err
	}
	block, _, err := imageBlock(data)
	return block, err
}

// appendText adds a line to content, in its last block if that is text.
func appendText(content model.Content, line string) model.Content {
	if n := len(content); n > 0 && content[n-1].Type == model.TypeText {
		content[n-1].Text += "\n" + line
		return content
	}
	return append(content, model.Text(line))
}
