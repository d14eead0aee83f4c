package file

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	maxMatches       = 1_000_000
	maxListedMatches = 10
)

// A replacement puts one text in place of some spans of another.
type replacement struct {
	spans    []span // in order, and apart
	insert   string
	folding  folding // what it took to find the spans
	verbatim bool    // the line endings of insert are meant as they stand
}

type span struct{ start, end int }

// findReplacement locates oldText in text, overlooking as little as it can. The
// spans leave out what oldText and newText have in common at either end, so that text
// quoted only as context keeps its bytes.
func findReplacement(text, oldText, newText string, all bool) (replacement, error) {
	foldings := []folding{foldNothing, foldEndings, foldLookalikes}
	if !strings.Contains(oldText, "\r") {
		// The model quotes what Read showed. Raw bytes would let it match half
		// of a CRLF, or miss a twin that differs only in its endings.
		foldings = foldings[1:]
	}
	for _, f := range foldings {
		haystack, needle := f.fold(text), f.fold(oldText)
		starts := occurrences(haystack.text, needle.text, all)
		switch {
		case len(starts) == 0:
			continue
		case len(starts) > maxMatches:
			return replacement{}, fmt.Errorf("old_string occurs more than %d times, which is the limit", maxMatches)
		case len(starts) > 1 && !all:
			return replacement{}, ambiguous(haystack.text, starts)
		}
		r := replacement{folding: f, verbatim: f == foldNothing && toLF(oldText) == toLF(newText)}
		if f != foldNothing && strings.Contains(oldText, "\r\n") {
			oldText, newText = toLF(oldText), toLF(newText) // the model is wrong about the endings
		}
		head, tail := commonEnds(oldText, newText)
		r.insert = newText[head : len(newText)-tail]
		from, to := len(f.fold(oldText[:head]).text), len(f.fold(oldText[:len(oldText)-tail]).text)
		for _, start := range starts {
			r.spans = append(r.spans, span{haystack.original(start + from), haystack.original(start + to)})
		}
		return r, nil
	}
	return replacement{}, noMatch(toLF(text), toLF(oldText))
}

// occurrences returns where needle starts, up to one more than maxMatches.
func occurrences(haystack, needle string, all bool) (starts []int) {
	for from := 0; len(starts) <= maxMatches; {
		i := strings.Index(haystack[from:], needle)
		if i < 0 {
			break
		}
		starts = append(starts, from+i)
		from += i + len(needle)
	}
	if len(starts) == 1 && !all { // a match that overlaps it is a second reading too
		if i := strings.Index(haystack[starts[0]+1:], needle); i >= 0 {
			starts = append(starts, starts[0]+1+i)
		}
	}
	return starts
}

func ambiguous(text string, starts []int) error {
	var lines []string
	for _, start := range starts[:min(len(starts), maxListedMatches)] {
		lines = append(lines, strconv.Itoa(lineAt(text, start)))
	}
	if len(starts) > maxListedMatches {
		lines = append(lines, "…")
	}
	return fmt.Errorf("old_string occurs %d times (line %s); quote more of the text around it, or set replace_all",
		len(starts), strings.Join(slices.Compact(lines), ", "))
}

// commonEnds returns how many bytes a and b share at the start and, beyond
// those, at the end. It splits neither a character nor a CRLF.
func commonEnds(a, b string) (head, tail int) {
	shortest := min(len(a), len(b))
	for head < shortest && a[head] == b[head] {
		head++
	}
	for splits(a, head) || splits(b, head) {
		head--
	}
	for tail < shortest-head && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	for splits(a, len(a)-tail) || splits(b, len(b)-tail) {
		tail--
	}
	return head, tail
}

func splits(s string, i int) bool {
	return 0 < i && i < len(s) && (!utf8.RuneStart(s[i]) || s[i-1:i+1] == "\r\n")
}

// apply returns text with the replacement made. New lines end like the line
// that they are put into or, if that has no ending, like the one before it.
func (r replacement) apply(text string) string {
	var out strings.Builder
	out.Grow(len(text) + len(r.insert))
	withCRLF := toCRLF(r.insert)
	copied, newline, lastNewline := 0, -1, strings.LastIndexByte(text, '\n')
	for _, s := range r.spans {
		if from := min(s.start, lastNewline); newline < from {
			newline = from + strings.IndexByte(text[from:], '\n')
		}
		out.WriteString(text[copied:s.start])
		if !r.verbatim && newline > 0 && text[newline-1] == '\r' {
			out.WriteString(withCRLF)
		} else {
			out.WriteString(r.insert)
		}
		copied = s.end
	}
	out.WriteString(text[copied:])
	return out.String()
}

// lineAt returns the number of the line that holds offset, from 1.
func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }
