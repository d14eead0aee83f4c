package checklist

import (
	"cmp"
	"fmt"

	"goppi/internal/base/codec"
)

// Counts are by author, so that the model cannot use up the person's room.
const (
	maxChanges = 100  // in one call
	maxCards   = 1000 // not counting the revoked
	maxReplies = 50   // to one card
)

// Sizes are in bytes.
const (
	maxListName = 40
	maxTitle    = 300
	maxBody     = 4000
	maxReason   = 500
	maxQuote    = 1000
	minQuote    = 15 // unless it is a whole message
	quoteMargin = 100
)

func checkSizes(c Change) error {
	return cmp.Or(
		within("title", len(c.Title), maxTitle, "put the detail in the body"),
		within("body", len(c.Body), maxBody, "put the detail in a file, and name that"),
		within("reason", len(c.Reason), maxReason, "shorten it"),
		within("quote", len(c.Quote), maxQuote, "quote only the words that decide"),
		c.checkSize(),
	)
}

func (t Task) checkSize() error {
	return within("task's further data", len(codec.Encode(t)), maxBody, "shorten it")
}

func within(what string, size, limit int, advice string) error {
	if size > limit {
		return fmt.Errorf("the %s has %d bytes, and the limit is %d: %s", what, size, limit, advice)
	}
	return nil
}
