package instructions

import (
	"strings"
	"unicode"
)

// scan returns a Markdown text without its block comments, and what follows
// each @ that begins a word outside code and comments.
func scan(text string) (content string, mentions []string) {
	var kept, paragraph, prose strings.Builder
	flush := func() {
		writeProse(&prose, paragraph.String())
		paragraph.Reset()
	}
	fence := ""
	lastClose := strings.LastIndex(text, "-->")
	for at := 0; at < len(text); {
		if fence == "" && at < lastClose {
			if n := commentLength(text[at:]); n > 0 {
				flush()
				at += n
				continue
			}
		}
		line := firstLine(text[at:])
		at += len(line)
		kept.WriteString(line)
		switch mark, rest := fenceOf(line); {
		case fence != "":
			if strings.HasPrefix(mark, fence) && rest == "" {
				fence = ""
			}
		case mark != "":
			flush()
			fence = mark
		default:
			if beginsBlock(line) {
				flush()
			}
			paragraph.WriteString(line)
		}
	}
	flush()
	return kept.String(), mentionsIn(prose.String())
}

func firstLine(s string) string {
	if end := strings.IndexByte(s, '\n'); end >= 0 {
		return s[:end+1]
	}
	return s
}

// commentLength returns the length of the comment that s begins with, line end
// included if nothing else is on the line. Four spaces would make it code.
func commentLength(s string) int {
	rest := strings.TrimLeft(s, " ")
	if len(s)-len(rest) > 3 || !strings.HasPrefix(rest, "<!--") {
		return 0
	}
	_, rest, closed := strings.Cut(rest[2:], "-->")
	if !closed {
		return 0
	}
	return len(s) - len(strings.TrimPrefix(strings.TrimLeft(rest, " \t"), "\n"))
}

// fenceOf returns the run of backticks or tildes with which line opens or
// closes a code block, also in a list or quotation, and what follows the run.
func fenceOf(line string) (mark, rest string) {
	line = strings.TrimLeft(line, " \t>-+*.)0123456789")
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return "", ""
	}
	rest = strings.TrimLeft(line, line[:1])
	if line[0] == '`' && strings.Contains(rest, "`") {
		return "", "" // a code span
	}
	return line[:len(line)-len(rest)], strings.TrimSpace(rest)
}

// beginsBlock reports whether line is blank, a heading or a list item. A stray
// backtick above it does not pair with one in it.
func beginsBlock(line string) bool {
	marker, _, _ := strings.Cut(strings.TrimSpace(line), " ")
	return strings.Trim(marker, "#-+*.)0123456789") == ""
}

// writeProse writes a paragraph with a backtick in place of each code span,
// and a space in place of each comment.
func writeProse(prose *strings.Builder, s string) {
	// Knowing where each kind of closer last occurs keeps this linear.
	lastRun, lastClose := map[int]int{}, strings.LastIndex(s, "-->")
	for i := 0; i < len(s); i++ {
		if n := backticks(s[i:]); n > 0 {
			lastRun[n] = i
			i += n
		}
	}
	for i := 0; i < len(s); {
		switch n := backticks(s[i:]); {
		case n > 0:
			if i < lastRun[n] {
				for i += n; backticks(s[i:]) != n; {
					i += max(backticks(s[i:]), 1)
				}
			}
			i += n
			prose.WriteByte('`')
		case i < lastClose && strings.HasPrefix(s[i:], "<!--"):
			i += strings.Index(s[i:], "-->") + len("-->")
			prose.WriteByte(' ')
		default:
			prose.WriteByte(s[i])
			i++
		}
	}
	prose.WriteByte('\n')
}

func backticks(s string) int {
	n := 0
	for n < len(s) && s[n] == '`' {
		n++
	}
	return n
}

// mentionsIn returns the different words of prose that begin with @, without
// the punctuation around them or a #fragment. "\ " is a space in a word.
func mentionsIn(prose string) []string {
	var mentions []string
	seen := map[string]bool{"": true}
	between := func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("|,;、。，：；（）「」—", r)
	}
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(prose, `\ `, "\x00"), between) {
		word, ok := strings.CutPrefix(strings.TrimLeft(word, `([>*_"'“‘`), "@")
		if !ok {
			continue
		}
		word, _, _ = strings.Cut(word, "#")
		word, _, _ = strings.Cut(word, "](")
		word = strings.ReplaceAll(strings.TrimRight(word, ".:!?)]*_\"'”’`"), "\x00", " ")
		remote := strings.HasPrefix(strings.ReplaceAll(word, `\`, "/"), "//") // Windows would contact that host
		if !seen[word] && !remote {
			seen[word] = true
			mentions = append(mentions, word)
		}
	}
	return mentions
}
