package search

import (
	"bytes"
	"context"
	"strconv"
	"unicode/utf8"

	"goppi/internal/tool/search/match"
)

// maxShownSize is how much of a line is shown.
const maxShownSize = 500

// A style says how matching lines are shown.
type style struct {
	before, after int // lines of context
	numbered      bool
	onlyMatching  bool
}

// A printer writes matching lines and their context in ripgrep's format.
type printer struct {
	style
	out     *page
	scanner *match.Scanner
	files   reader
	started bool // something has been printed

	// The rest is about the current file.
	name   string   // "" to leave it out
	line   int      // the number of the next line
	last   int      // the number of the last line printed; -1 if none
	owed   int      // lines of context still to follow the last match
	recent []string // the lines before this one, in case a match comes
}

func (p *printer) print(ctx context.Context, path, name string) {
	p.name, p.line, p.last, p.owed, p.recent = name, 1, -1, 0, nil
	// The file was read a moment ago; if that fails now, it has nothing more to show.
	_ = p.files.read(ctx, path, func(chunk []byte) bool {
		chunk = p.scanner.Prepare(chunk)
		done := 0
		for hit := range p.scanner.Hits(chunk) {
			p.pass(chunk[done:hit.Start])
			p.hit(chunk[hit.Start:hit.End], hit.Near-hit.Start)
			if done = hit.End; p.out.full {
				return false
			}
		}
		p.pass(chunk[done:])
		return !p.out.full
	})
}

// pass goes over lines that do not match. Only those at either end can be context.
func (p *printer) pass(lines []byte) {
	for line := range bytes.Lines(lines) {
		if p.owed == 0 {
			break
		}
		p.emit(p.line, '-', clip(line, 0))
		p.line, p.owed, lines = p.line+1, p.owed-1, lines[len(line):]
	}
	p.line += bytes.Count(lines, []byte("\n"))

	start := len(lines)
	for n := 0; n < p.before && start > 0; n++ {
		start = bytes.LastIndexByte(lines[:start-1], '\n') + 1
	}
	for line := range bytes.Lines(lines[start:]) {
		p.recent = append(p.recent, clip(line, 0))
	}
	p.recent = p.recent[max(0, len(p.recent)-p.before):]
}

func (p *printer) hit(lines []byte, near int) {
	for i, line := range p.recent {
		p.emit(p.line-len(p.recent)+i, '-', line)
	}
	if p.onlyMatching {
		p.matchesIn(lines)
	} else {
		p.emitAll(p.line, lines, near)
	}
	p.line += bytes.Count(lines, []byte("\n"))
	p.recent, p.owed = nil, p.after
}

func (p *printer) matchesIn(lines []byte) {
	number, counted := p.line, 0
	for _, m := range p.scanner.Bounds(lines, maxOffset+maxHeadLimit+1) {
		number, counted = number+bytes.Count(lines[counted:m[0]], []byte("\n")), m[0]
		p.emitAll(number, lines[m[0]:m[1]], 0)
	}
}

// emitAll prints matching lines, the first of them clipped around near.
func (p *printer) emitAll(number int, lines []byte, near int) {
	for line := range bytes.Lines(lines) {
		if p.out.full {
			return
		}
		if shown := clip(line, near); shown != "" || !p.onlyMatching {
			p.emit(number, ':', shown)
		}
		number, near = number+1, 0
	}
}

func (p *printer) emit(number int, mark rune, text string) {
	if p.started && number > p.last+1 && p.before+p.after > 0 {
		p.out.add("--")
	}
	p.started, p.last = true, number
	if p.numbered {
		text = strconv.Itoa(number) + string(mark) + text
	}
	if p.name != "" {
		text = p.name + string(mark) + text
	}
	p.out.add(text)
}

// clip returns line without its ending, and only the part around near if it is long.
func clip(line []byte, near int) string {
	line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
	start := max(0, min(near-maxShownSize/2, len(line)-maxShownSize))
	end := min(start+maxShownSize, len(line))
	shown := string(line[runeStart(line, start):runeStart(line, end)])
	if start > 0 {
		shown = "[…]" + shown
	}
	if end < len(line) {
		shown += "[…]"
	}
	return shown
}

// runeStart moves an offset back to the start of the character that it is in.
func runeStart(text []byte, i int) int {
	for limit := max(0, i-utf8.UTFMax+1); limit < i && i < len(text) && !utf8.RuneStart(text[i]); {
		i--
	}
	return i
}
