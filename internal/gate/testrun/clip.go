package testrun

import (
	"strings"

	"goppi/internal/base/text"
)

const gap = "\n[...]\n"

// A clip keeps both ends of a text of any length.
type clip struct {
	limit, total int
	head, tail   []byte
}

func (c *clip) add(s string) {
	c.total += len(s)
	n := min(len(s), c.limit-len(c.head))
	c.head = append(c.head, s[:n]...)
	if c.tail = append(c.tail, s[n:]...); len(c.tail) > 2*c.limit {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-c.limit:]...)
	}
}

// within returns at most limit bytes, and the end gets two thirds: summaries are there.
func (c *clip) within(limit int) string {
	kept := text.Clean(string(c.head) + string(c.tail))
	if c.total <= limit && len(kept) <= limit {
		return kept
	}
	if limit < 2*len(gap) {
		return text.Tail(kept, limit)
	}
	head := text.Head(kept, (limit-len(gap))/3)
	tail := text.Tail(kept, limit-len(gap)-len(head))
	return strings.TrimSuffix(head, "\n") + gap + tail
}
