package file

import (
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A folding says which differences a search for old_string overlooks. Each
// includes the ones before it.
type folding int

const (
	foldNothing    folding = iota
	foldEndings            // CRLF is LF, as Read shows it
	foldLookalikes         // curly quotes are straight, odd spaces plain, stray bytes U+FFFD
)

// A folded text serves only to locate: what is saved is cut from the original.
type folded struct {
	text   string
	shifts []shift
}

// A shift pairs the offsets that follow a folded character.
type shift struct{ folded, original int }

func (f folding) fold(s string) folded {
	if f == foldNothing || f == foldEndings && !strings.Contains(s, "\r\n") {
		return folded{text: s}
	}
	var out strings.Builder
	out.Grow(len(s))
	var shifts []shift
	copied := 0
	for i := 0; i < len(s); {
		if s[i] != '\r' && s[i] < utf8.RuneSelf {
			i++
			continue
		}
		plain, width := f.plain(s[i:])
		if plain != "" {
			out.WriteString(s[copied:i])
			out.WriteString(plain)
			copied = i + width
			shifts = append(shifts, shift{out.Len(), copied})
		}
		i += width
	}
	out.WriteString(s[copied:])
	return folded{out.String(), shifts}
}

// plain returns what the first width bytes of s fold to, or "" if they stay.
func (f folding) plain(s string) (plain string, width int) {
	if strings.HasPrefix(s, "\r\n") {
		return "\n", 2
	}
	r, width := utf8.DecodeRuneInString(s)
	switch {
	case f < foldLookalikes:
	case '‘' <= r && r <= '‛':
		return "'", width
	case '“' <= r && r <= '‟':
		return `"`, width
	case unicode.Is(unicode.Zs, r):
		return " ", width
	case startsWithStrayByte(s):
		for startsWithStrayByte(s[width:]) { // Read shows a whole run as one
			width++
		}
		return "\uFFFD", width
	}
	return "", width
}

func startsWithStrayByte(s string) bool {
	r, width := utf8.DecodeRuneInString(s)
	return r == utf8.RuneError && width == 1
}

// original maps an offset between two characters back to the original text.
func (f folded) original(offset int) int {
	n := sort.Search(len(f.shifts), func(i int) bool { return f.shifts[i].folded > offset })
	if n == 0 {
		return offset
	}
	last := f.shifts[n-1]
	return last.original + offset - last.folded
}
