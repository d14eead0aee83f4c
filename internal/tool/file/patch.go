package file

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"goppi/internal/base/text"
)

// A patch is for screens and hooks, and is stored with every result, so it is
// cut short where a change is huge.
const (
	maxDiffedSize  = 4 << 20
	maxPatchSize   = 64 << 10
	maxPatchedLine = 2000
)

type hunk struct {
	OldStart int      `json:"oldStart"`
	OldLines int      `json:"oldLines"`
	NewStart int      `json:"newStart"`
	NewLines int      `json:"newLines"`
	Lines    []string `json:"lines"`
}

// patch returns the hunks that lead from before to after. It compares only the
// region between the first change and the last.
func patch(before, after string) []hunk {
	head, tail := commonEnds(before, after)
	for range udiff.DefaultContextLines + 1 {
		head = max(0, strings.LastIndexByte(before[:head], '\n'))
		_, rest, _ := strings.Cut(before[len(before)-tail:], "\n")
		tail = len(rest)
	}
	if head > 0 {
		head++
	}
	skipped := lineAt(before, head) - 1
	before, after = before[head:len(before)-tail], after[head:len(after)-tail]
	if max(len(before), len(after)) > maxDiffedSize {
		return nil
	}
	diff, err := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), udiff.DefaultContextLines)
	if err != nil {
		return nil
	}

	var hunks []hunk
	size, growth := 0, 0
	for _, from := range diff.Hunks {
		h := hunk{OldStart: skipped + from.FromLine, NewStart: skipped + from.FromLine + growth}
		for _, line := range from.Lines {
			size += h.add(line)
			if size > maxPatchSize {
				return append(hunks, h)
			}
		}
		growth += h.NewLines - h.OldLines
		hunks = append(hunks, h)
	}
	return hunks
}

// add appends a line to the hunk and returns its size.
func (h *hunk) add(line udiff.Line) int {
	mark := " "
	switch line.Kind {
	case udiff.Delete:
		mark = "-"
		h.OldLines++
	case udiff.Insert:
		mark = "+"
		h.NewLines++
	default:
		h.OldLines++
		h.NewLines++
	}
	shown := mark + text.Head(strings.TrimRight(line.Content, "\r\n"), maxPatchedLine)
	h.Lines = append(h.Lines, shown)
	return len(shown)
}
