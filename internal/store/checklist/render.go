package checklist

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"goppi/internal/base/text"
)

// A style sets off what authors wrote from what goppi says about it.
type style func(string) string

// forModel makes a string literal, which no text can leave: it holds no line
// break and no bare quotation mark, and neither ends a tag nor begins a reminder.
func forModel(s string) string {
	parts := strings.Split(strconv.QuoteToGraphic(s), "<")
	var out strings.Builder
	out.WriteString(parts[0])
	for _, part := range parts[1:] {
		if name := strings.ToLower(strings.TrimSpace(part)); strings.HasPrefix(name, "/") || strings.HasPrefix(name, "system") {
			out.WriteString(`\u003c` + part)
		} else {
			out.WriteString("<" + part)
		}
	}
	return out.String()
}

// forPerson puts every further line behind a bar, where no card begins.
func forPerson(s string) string {
	return strings.NewReplacer("\n", "\n    | ", "\u2028", " ", "\u2029", " ").Replace(text.Printable(s))
}

// A detail is how much of a card is shown.
type detail int

const (
	titleOnly detail = iota // with what it must never be seen without: a quotation, a revocation
	essential               // and, of a standing decision of the person's, the body and their replies
	whole
)

// Brief returns the card's title and marks, for the model.
func (c Card) Brief() string { return c.render(forModel, titleOnly) }

// Whole returns all of the card, for the model.
func (c Card) Whole() string { return c.render(forModel, whole) }

func (c Card) render(words style, d detail) string {
	var out strings.Builder
	fmt.Fprintf(&out, "#%d [%s] %s: %s\n", c.ID, c.mark(), c.label(), words(c.Title))
	if c.Quote != "" {
		fmt.Fprintf(&out, "    the person's words: %s\n", words(c.Quote))
	}
	if c.Revoked != nil {
		fmt.Fprintf(&out, "    revoked by the %s: %s\n", c.Revoked.Author, words(c.Revoked.Text))
	}
	if d == titleOnly || d == essential && !c.kept() {
		return out.String()
	}
	if c.Body != "" && (d == whole || c.Author == Person || c.Ratified) { // a quotation does not make the body the person's
		fmt.Fprintf(&out, "    body: %s\n", words(c.Body))
	}
	if c.Owner != nil && *c.Owner != "" {
		fmt.Fprintf(&out, "    owner: %s\n", words(*c.Owner))
	}
	for _, id := range c.BlockedBy {
		fmt.Fprintf(&out, "    after #%d\n", id)
	}
	for _, reply := range c.Replies {
		if d == whole || reply.Author == Person {
			fmt.Fprintf(&out, "    reply by the %s: %s\n", reply.Author, words(reply.Text))
		}
	}
	return out.String()
}

func (c Card) mark() string {
	switch {
	case c.Revoked != nil:
		return "revoked"
	case c.Status == Completed:
		return "x"
	case c.Status == InProgress:
		return "in progress"
	}
	return " "
}

// label says whose words the title is, and on whose authority they stand.
func (c Card) label() string {
	label := string(c.Author)
	if c.Editor != "" {
		label += ", edited by the " + string(c.Editor)
	}
	switch {
	case c.Author == Person || !c.decided():
	case c.Ratified:
		label += ", ratified by the person"
	case c.Quote != "":
		label += "'s wording"
	default:
		label += ", not ratified"
	}
	return label
}

// byList renders cards under the names of their lists. The person's decisions
// come before the others, and the revoked last.
func byList(cards []Card, render func(Card) string) string {
	cards = slices.Clone(cards)
	slices.SortFunc(cards, func(a, b Card) int {
		return cmp.Or(listOrder(a.List)-listOrder(b.List), cmp.Compare(a.List, b.List), a.rank()-b.rank(), cmp.Compare(a.ID, b.ID))
	})
	var out strings.Builder
	for i, c := range cards {
		if i == 0 || c.List != cards[i-1].List {
			fmt.Fprintf(&out, "\n%s:\n", c.List)
		}
		out.WriteString(render(c))
	}
	return strings.TrimSpace(out.String())
}

func listOrder(name string) int {
	return slices.Index([]string{Decisions, State, Todo, Review, name}, name)
}

func (c Card) rank() int {
	switch {
	case c.kept():
		return 0
	case c.Revoked == nil:
		return 1
	}
	return 2
}
