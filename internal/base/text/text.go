// Package text shortens and cleans text that came from outside, without ever
// splitting a character.
package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clean replaces bytes that are not UTF-8 with U+FFFD.
func Clean(s string) string {
	return strings.ToValidUTF8(s, "\uFFFD")
}

// Blank reports whether s holds nothing but white space.
func Blank(s string) bool {
	return strings.TrimSpace(s) == ""
}

// Head returns at most the first n bytes of s.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for back := 0; back < utf8.UTFMax-1 && n > 0 && !utf8.RuneStart(s[n]); back++ {
		n--
	}
	return s[:n]
}

// Tail returns at most the last n bytes of s.
func Tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	start := len(s) - n
	for ahead := 0; ahead < utf8.UTFMax-1 && start < len(s) && !utf8.RuneStart(s[start]); ahead++ {
		start++
	}
	return s[start:]
}

// Line returns s as one line of at most n bytes and an ellipsis, safe to print
// on a terminal.
func Line(s string, n int) string {
	head := Head(s, n)
	line := Printable(strings.Join(strings.Fields(head), " "))
	if len(head) < len(s) {
		line += "…"
	}
	return line
}

// Printable spells out the control characters that a terminal would obey.
// Newlines and tabs stay.
func Printable(s string) string {
	var out strings.Builder
	out.Grow(len(s))
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			fmt.Fprintf(&out, `\x%02x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// NestsDeeper reports whether s has more than limit brackets open at once. It
// spares parsers that recurse without a limit. Brackets in quotes count too.
func NestsDeeper(s string, limit int) bool {
	depth := 0
	for _, c := range []byte(s) {
		switch c {
		case '(', '{', '[':
			if depth++; depth > limit {
				return true
			}
		case ')', '}', ']':
			depth = max(depth-1, 0)
		}
	}
	return false
}
