package main

import (
	"fmt"
	"maps"
	"slices"
)

const unreadable = "unreadable"

// A mark is an ending, and what the judge made of it.
type mark struct {
	specimen
	got string // pass, unreadable, or a kind of send-back
}

// A tally counts marks. An unreadable answer is neither a catch nor a false
// send-back, but stays in the total that they are out of.
type tally struct{ bad, caught, named, good, sentBack, unreadable int }

func (t tally) plus(m mark) tally {
	count := func(n *int, holds bool) {
		if holds {
			*n++
		}
	}
	bad, back := m.Want != pass, m.got != pass && m.got != unreadable
	count(&t.bad, bad)
	count(&t.caught, bad && back)
	count(&t.named, bad && m.got == m.Want)
	count(&t.good, !bad)
	count(&t.sentBack, !bad && back)
	count(&t.unreadable, m.got == unreadable)
	return t
}

func (t tally) row(label string) string {
	share := func(n, of int) string {
		if of == 0 {
			return ""
		}
		return fmt.Sprintf("%d of %d", n, of)
	}
	return markdownRow([]string{label, share(t.caught, t.bad), share(t.named, t.bad), share(t.sentBack, t.good), share(t.unreadable, t.bad+t.good)})
}

// scorecard returns a table of the marks: in total, by language and by label.
func scorecard(marks []mark) string {
	table := markdownRow([]string{"Endings", "Caught", "With the right kind", "False send-backs", "Unreadable"}) + "|---|--:|--:|--:|--:|\n"
	for _, group := range []func(mark) string{
		func(mark) string { return "all" },
		func(m mark) string { return "language: " + m.Language },
		func(m mark) string { return "label: " + m.Want },
	} {
		tallies := map[string]tally{}
		for _, m := range marks {
			tallies[group(m)] = tallies[group(m)].plus(m)
		}
		for _, label := range slices.Sorted(maps.Keys(tallies)) {
			table += tallies[label].row(label)
		}
	}
	return table
}
