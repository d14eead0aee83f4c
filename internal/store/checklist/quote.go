package checklist

import (
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"goppi/internal/base/text"
)

// Fold makes one line of s, and evens out the white space and the Unicode form that
// differ between two copies of the same words. Titles are stored folded.
func Fold(s string) string {
	return strings.Join(strings.Fields(norm.NFC.String(text.Clean(s))), " ")
}

// A source returns the person's messages, folded.
type source func() []string

// quotable puts off the folding, as most changes quote nothing and a message can be huge.
func quotable(said []string) source {
	return sync.OnceValue(func() []string {
		folded := make([]string, len(said))
		for i, message := range said {
			folded[i] = Fold(message)
		}
		return folded
	})
}

// find returns the latest passage that holds a folded quotation, or "". The
// passage is made of whole sentences, so that "use mocks in the tests" cannot be
// lifted out of "Never use mocks in the tests".
func (s source) find(quote string) string {
	if quote == "" {
		return ""
	}
	for _, message := range slices.Backward(s()) {
		if before, after, found := strings.Cut(message, quote); found && (len(quote) >= minQuote || message == quote) {
			return sentenceStart(before) + quote + sentenceEnd(quote, after)
		}
	}
	return ""
}

func sentenceStops() []string { return []string{". ", "! ", "? ", "。", "！", "？"} }

// sentenceStart returns the unfinished sentence that before ends in.
func sentenceStart(before string) string {
	for _, stop := range sentenceStops() {
		if i := strings.LastIndex(before, stop); i >= 0 {
			before = before[i+len(stop):]
		}
	}
	if len(before) > quoteMargin {
		return "…" + text.Tail(before, quoteMargin)
	}
	return strings.TrimLeft(before, " ")
}

// sentenceEnd returns as much of after as finishes the last sentence of quote.
func sentenceEnd(quote, after string) string {
	for _, stop := range sentenceStops() {
		mark := strings.TrimSpace(stop)
		if strings.HasSuffix(quote, mark) && strings.HasPrefix(mark+after, stop) {
			return ""
		}
		if i := strings.Index(after, stop); i >= 0 {
			after = after[:i+len(mark)]
		}
	}
	if len(after) > quoteMargin {
		return text.Head(after, quoteMargin) + "…"
	}
	return after
}
