package file

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"goppi/internal/base/text"
)

const (
	maxSearchedLines = 200_000 // keeps a failed edit of a huge file quick
	maxAnchors       = 8
	maxShownLines    = 12
	maxShownWidth    = 300
)

// noMatch is the error for an old_string that is not there. It shows the text
// that the model most likely meant, so that the next try works.
func noMatch(content, old string) error {
	const problem = "old_string is not in the file"
	lines := strings.SplitN(content, "\n", maxSearchedLines)
	wanted := strings.Split(strings.Trim(old, "\n"), "\n")
	start, ok := nearestLines(lines, wanted)
	if !ok {
		return errors.New(problem + ", and nothing like it was found; Read the file again")
	}
	found := lines[start:min(start+len(wanted), len(lines))]
	differs := firstDifference(found, wanted)
	var out strings.Builder
	out.WriteString(problem + ". The nearest text (→ is a tab, · a space):")
	from := max(0, min(differs-2, len(found)-maxShownLines))
	for i := from; i < min(from+maxShownLines, len(found)); i++ {
		fmt.Fprintf(&out, "\n%d|%s", start+i+1, visible(found[i]))
	}
	if differs < len(found) {
		fmt.Fprintf(&out, "\nFor line %d you sent:\n%d|%s", start+differs+1, start+differs+1, visible(wanted[differs]))
	}
	return errors.New(out.String())
}

// nearestLines returns where the run of lines starts that is most like wanted.
func nearestLines(lines, wanted []string) (start int, ok bool) {
	scores := make([]float64, len(lines))
	anchors := 0
	for offset, want := range wanted {
		if text.Blank(want) || anchors == maxAnchors {
			continue
		}
		anchors++
		want = squeeze(want)
		like := likenessTo(want)
		for i := offset; i < len(lines); i++ {
			line := squeeze(lines[i])
			score := like(line)
			if strings.Contains(line, want) { // old_string may be part of a line
				score = max(score, 0.9)
			}
			scores[i-offset] += score
		}
	}
	for i, score := range scores {
		if score > scores[start] {
			start = i
		}
	}
	return start, scores[start] > 0.4*float64(anchors)
}

// firstDifference returns the index of the first line that keeps wanted from
// matching found. The outer lines of wanted may be parts of lines.
func firstDifference(found, wanted []string) int {
	for i, line := range found {
		first, last := i == 0, i == len(wanted)-1
		fits := line == wanted[i] || first && !last && strings.HasSuffix(line, wanted[i]) ||
			last && !first && strings.HasPrefix(line, wanted[i])
		if !fits {
			return i
		}
	}
	return len(found)
}

func squeeze(line string) string {
	return strings.Join(strings.Fields(text.Head(line, 4*maxShownWidth)), "")
}

// likenessTo returns a measure of how like want a string is, from 0 to 1: the
// share of their pairs of adjacent bytes that they have in common.
func likenessTo(want string) func(string) float64 {
	var pairs [1 << 16]bool
	for i := 1; i < len(want); i++ {
		pairs[int(want[i-1])<<8|int(want[i])] = true
	}
	return func(s string) float64 {
		shared := 0
		for i := 1; i < len(s); i++ {
			if pairs[int(s[i-1])<<8|int(s[i])] {
				shared++
			}
		}
		return float64(2*min(shared, len(want)-1)) / float64(max(1, len(s)+len(want)-2))
	}
}

// visible spells out white space. Single spaces between words stay as they are.
func visible(line string) string {
	runes := []rune(text.Head(line, maxShownWidth))
	isWord := func(i int) bool { return 0 <= i && i < len(runes) && runes[i] != ' ' && runes[i] != '\t' }
	var out strings.Builder
	for i, r := range runes {
		switch {
		case r == '\t':
			r = '→'
		case r == ' ' && (!isWord(i-1) || !isWord(i+1)):
			r = '·'
		case !unicode.IsPrint(r):
			fmt.Fprintf(&out, "<%U>", r)
			continue
		}
		out.WriteRune(r)
	}
	if len(line) > maxShownWidth {
		out.WriteString("…")
	}
	return out.String()
}
