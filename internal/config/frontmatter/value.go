package frontmatter

import (
	"iter"
	"strconv"
	"strings"
)

// List returns the items of a field, whether it is a YAML list of either kind,
// one name, or names with commas between them. A comma within brackets of any
// kind, as in "Bash(a, b)" and "*.{ts,tsx}", is part of its item.
func (f Fields) List(key string) []string {
	value := strings.TrimSpace(f.raw[key])
	if _, block := blockOf(value); block {
		value = text(value)
	}
	value = uncomment(value)
	if strings.HasPrefix(value, "[") && strings.HasSuffix(value, "]") {
		value = value[1 : len(value)-1]
	}
	var items []string
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		for _, item := range split(strings.TrimPrefix(line+" ", "- ")) {
			items = append(items, split(text(item))...) // one pair of quotes may hold several
		}
	}
	return items
}

// text returns a value as text. Whatever is not quoted as a whole, or a YAML
// block, stands for itself: "[a]" and "a: b" too.
func text(value string) string {
	value = strings.TrimSpace(value)
	if lines, block := blockOf(value); block {
		if value[0] == '>' {
			return strings.Join(strings.Fields(lines), " ")
		}
		indent := "\n" + lines[:len(lines)-len(strings.TrimLeft(lines, " \t"))]
		return strings.TrimSpace(strings.ReplaceAll(lines, indent, "\n"))
	}
	if value == "null" || value == "~" {
		return ""
	}
	if len(value) < 2 || !isQuote(value[0]) || value[len(value)-1] != value[0] {
		return value
	}
	inner := value[1 : len(value)-1]
	if value[0] == '\'' {
		return strings.ReplaceAll(inner, "''", "'")
	}
	if unquoted, err := strconv.Unquote(value); err == nil {
		return unquoted
	}
	return inner
}

// blockOf returns the lines below a header such as "|" or ">-".
func blockOf(value string) (string, bool) {
	header, lines, _ := strings.Cut(value, "\n")
	header = strings.TrimRight(header, "+-123456789 \t")
	return lines, header == "|" || header == ">"
}

// uncomment removes YAML's comments, which begin at a "#" that begins a word.
func uncomment(value string) string {
	var kept strings.Builder
	for line := range strings.Lines(value) {
		for i := range unquoted(line) {
			if line[i] == '#' && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t') {
				line = line[:i] + "\n"
				break
			}
		}
		kept.WriteString(line)
	}
	return strings.TrimSpace(kept.String())
}

// split cuts s at the commas that are outside quotes and brackets.
func split(s string) []string {
	var items []string
	start, depth := 0, 0
	cut := func(end int) {
		if item := strings.TrimSpace(s[start:end]); item != "" {
			items = append(items, item)
		}
		start = end + 1
	}
	for i := range unquoted(s) {
		switch s[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth = max(depth-1, 0)
		case ',':
			if depth == 0 {
				cut(i)
			}
		}
	}
	cut(len(s))
	return items
}

// unquoted yields the indexes of s that are outside quotes. An apostrophe in a
// word opens nothing.
func unquoted(s string) iter.Seq[int] {
	return func(yield func(int) bool) {
		var quote byte
		for i := 0; i < len(s); i++ {
			switch c := s[i]; {
			case quote == '"' && c == '\\', quote == '\'' && strings.HasPrefix(s[i:], "''"):
				i++
			case quote != 0:
				if c == quote {
					quote = 0
				}
			case isQuote(c) && (i == 0 || strings.IndexByte(" \t,[", s[i-1]) >= 0):
				quote = c
			case !yield(i):
				return
			}
		}
	}
}

func isQuote(c byte) bool { return c == '"' || c == '\'' }
