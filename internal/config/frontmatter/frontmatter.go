// Package frontmatter reads the fields at the top of a Markdown file. They are
// meant to be YAML but often are not: globs go unquoted, and descriptions hold
// colons and run on over several lines. So a value is kept as it was written,
// and gets its shape from whoever asks for it.
package frontmatter

import (
	"errors"
	"strings"
	"unicode"
)

// Fields are the top-level keys of a file's front matter.
type Fields struct {
	raw map[string]string // what follows the key's colon, up to the next key
}

// Parse splits a file into its fields and its body, whose lines end in "\n".
// A file without front matter is all body. So is one whose front matter never
// ends, which is the only error.
func Parse(file string) (Fields, string, error) {
	file = strings.ReplaceAll(strings.TrimPrefix(file, "\ufeff"), "\r\n", "\n")
	first, rest, _ := strings.Cut(skipComments(file), "\n")
	if !isFence(first) {
		return Fields{}, file, nil
	}
	raw := map[string]string{}
	key, start, end := "", 0, 0
	for line := range strings.Lines(rest) {
		if isFence(line) {
			if key == "" && strings.TrimSpace(rest[:end]) != "" {
				break // a heading between two horizontal rules
			}
			return Fields{raw}, rest[end+len(line):], nil
		}
		if name, ok := keyOf(line); ok && !runsOn(key, name) {
			key, start = name, end+strings.IndexByte(line, ':')+1
		}
		end += len(line)
		if key != "" {
			raw[key] = rest[start:end]
		} else if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			break // the dashes were a horizontal rule
		}
	}
	if key == "" {
		return Fields{}, file, nil
	}
	return Fields{}, file, errors.New(`its front matter has no closing "---"`)
}

// skipComments passes the licence or notice that tools put above the fence.
func skipComments(s string) string {
	for {
		s = strings.TrimLeftFunc(s, unicode.IsSpace)
		if !strings.HasPrefix(s, "<!--") {
			return s
		}
		_, s, _ = strings.Cut(s, "-->")
	}
}

func isFence(line string) bool {
	return strings.TrimRightFunc(line, unicode.IsSpace) == "---"
}

// keyOf returns the key that an unindented line begins with.
func keyOf(line string) (string, bool) {
	key, value, ok := strings.Cut(line, ":")
	key = strings.Trim(strings.TrimRight(key, " \t"), `"'`)
	foreign := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' }
	return key, ok && key != "" && !strings.ContainsFunc(key, foreign) && !strings.HasPrefix(value, "//")
}

// runsOn reports whether what looks like the next key is more of a
// description: a turn of a sample dialogue, or a label such as "Context:".
func runsOn(key, next string) bool {
	return key == "description" && (next == "user" || next == "assistant" || 'A' <= next[0] && next[0] <= 'Z')
}
