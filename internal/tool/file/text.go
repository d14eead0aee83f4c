package file

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"goppi/internal/base/text"
	"goppi/internal/tool"
)

// maxCountedSize is the largest file that is read to its end to count its lines.
const maxCountedSize = 64 << 20

type textData struct {
	FilePath            string `json:"filePath"`
	Content             string `json:"content"`
	NumLines            int    `json:"numLines"`
	StartLine           int    `json:"startLine"`
	TotalLines          int    `json:"totalLines"` // in a huge file, those seen so far
	TruncatedByTokenCap bool   `json:"truncatedByTokenCap,omitzero"`
}

// counts reports whether the model got what it asked for, and so may overwrite the file.
func (d textData) counts() bool {
	return !d.TruncatedByTokenCap && (d.NumLines > 0 || d.TotalLines == 0)
}

// A page is the lines that one Read shows.
type page struct {
	lines   []string
	notes   []string
	capped  bool // the budget ended it
	garbled bool // it had bytes that are not UTF-8
}

func (r reading) text() (tool.Result, error) {
	if head, _ := r.file.Peek(sniffSize); isBinary(string(head)) { // a read error recurs below
		return tool.Result{}, fmt.Errorf("it is a binary file (%d bytes, some of them NUL)", r.size)
	}
	lines := lineReader{from: r.file}
	lines.skipTo(r.first - 1)
	p := r.fill(&lines)
	if r.size <= maxCountedSize {
		lines.skipTo(math.MaxInt)
	}
	more := lines.count >= r.first+len(p.lines) || lines.more()
	if lines.err != nil && !errors.Is(lines.err, io.EOF) {
		return tool.Result{}, lines.err
	}

	if p.garbled {
		p.notes = append(p.notes, "[The file is not UTF-8. \uFFFD marks the bytes that cannot be shown; Edit keeps them.]")
	}
	switch last := r.first + len(p.lines) - 1; {
	case lines.count == 0:
		p.notes = append(p.notes, "[The file is empty.]")
	case len(p.lines) == 0:
		p.notes = append(p.notes, fmt.Sprintf("[Offset %d is past the end: the last line is %d.]", r.first, lines.count))
	case more && lines.err != nil:
		p.notes = append(p.notes, fmt.Sprintf("[%d lines in all; offset %d continues.]", lines.count, last+1))
	case more:
		p.notes = append(p.notes, fmt.Sprintf("[Offset %d continues.]", last+1))
	}
	result := tool.Textf("%s", p.render(r.first))
	result.Data = readData{"text", textData{
		FilePath:            r.path,
		Content:             strings.Join(p.lines, "\n"),
		NumLines:            len(p.lines),
		StartLine:           r.first,
		TotalLines:          lines.count,
		TruncatedByTokenCap: p.capped,
	}}
	return result, nil
}

// fill takes lines until the limit or the budget is reached. It always takes
// one, clipped if need be, so that paging moves on.
func (r reading) fill(lines *lineReader) (p page) {
	for room := r.budget; !p.capped && (r.limit == 0 || len(p.lines) < r.limit); {
		raw, ok := lines.next(r.budget)
		if !ok {
			break
		}
		line := text.Clean(raw.text)
		room -= len(strconv.Itoa(lines.count)) + len("\t\n")
		if p.capped = len(line) > room || raw.size > len(raw.text); p.capped {
			if len(p.lines) > 0 {
				break
			}
			line = text.Head(line, max(room, 0))
			p.notes = append(p.notes, fmt.Sprintf(
				"[Line %d has %d bytes and is clipped; Grep with -o can pick out the rest.]", lines.count, raw.size))
		}
		room -= len(line)
		p.garbled = p.garbled || !utf8.ValidString(raw.text)
		p.lines = append(p.lines, line)
	}
	return p
}

func (p page) render(first int) string {
	rows := make([]string, 0, len(p.lines)+len(p.notes))
	for i, line := range p.lines {
		rows = append(rows, strconv.Itoa(first+i)+"\t"+line)
	}
	return strings.Join(append(rows, p.notes...), "\n")
}

// A lineReader reads lines of any length in bounded memory.
type lineReader struct {
	from  *bufio.Reader
	count int // of the lines read
	err   error
}

type rawLine struct {
	text string // perhaps only its start
	size int
}

// next returns the next line without its ending, keeping at most keep bytes.
func (l *lineReader) next(keep int) (line rawLine, ok bool) {
	var kept []byte
	var lastTwo [2]byte
	for l.err == nil {
		piece, err := l.from.ReadSlice('\n')
		line.size += len(piece)
		if keep > 0 && len(kept) <= keep {
			kept = append(kept, piece...)
		}
		for _, b := range piece[max(0, len(piece)-2):] {
			lastTwo = [2]byte{lastTwo[1], b}
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			l.err = err
			break
		}
	}
	if line.size == 0 {
		return line, false
	}
	l.count++
	if lastTwo == [2]byte{'\r', '\n'} {
		line.size -= 2
	} else if lastTwo[1] == '\n' {
		line.size--
	}
	line.text = text.Head(string(kept), min(keep, line.size))
	return line, true
}

// skipTo reads on until count lines have been read, or all.
func (l *lineReader) skipTo(count int) {
	for l.count < count && l.err == nil {
		l.next(0)
	}
}

func (l *lineReader) more() bool {
	if l.err == nil {
		_, l.err = l.from.Peek(1)
	}
	return l.err == nil
}
