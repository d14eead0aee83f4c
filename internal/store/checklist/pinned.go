package checklist

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
)

// kept reports whether c is pinned whatever the budget.
func (c Card) kept() bool { return c.binding() && c.Revoked == nil }

func (c Card) hasLastWordOfPerson() bool {
	return len(c.Replies) > 0 && c.Replies[len(c.Replies)-1].Author == Person
}

// weight is 0 for a task, and more for what sets the course.
func (c Card) weight() int { return 1 + slices.Index([]string{Review, Decisions, State}, c.List) }

// Pinned returns what the model must still know when its history has been cut:
// every decision and review, and the open cards of the other lists. It returns ""
// if there are none.
//
// To come within budget bytes, cards lose their bodies and then give way: first
// those that are mere tasks, and among equals those that have gone longest without
// a change. The person's decisions do neither.
func (b *Board) Pinned(budget int) string {
	cards := b.where(func(c Card) bool { return c.decided() || c.Status != Completed || c.hasLastWordOfPerson() })
	if len(cards) == 0 {
		return ""
	}
	slices.SortFunc(cards, func(a, b Card) int { return cmp.Or(a.weight()-b.weight(), a.changed-b.changed) })
	if all := pin(cards, 0); len(all) <= budget {
		return all
	}
	// The pointer can outweigh a step, so this may give up a little more than it must.
	return pin(cards, 1+sort.Search(2*len(cards)-1, func(i int) bool { return len(pin(cards, 1+i)) <= budget }))
}

// pin renders cards after some steps of giving way. It takes one round of steps
// to shorten every task and a second to drop them, and then two for the others.
func pin(cards []Card, steps int) string {
	var shown []Card
	details := map[int]detail{}
	shortened := false
	tasks := count(cards, func(c Card) bool { return c.weight() == 0 })
	for i, c := range cards {
		shortenedAt, droppedAt := i, i+tasks
		if i >= tasks {
			shortenedAt, droppedAt = i+tasks, i+len(cards)
		}
		if details[c.ID] = whole; shortenedAt < steps || c.Revoked != nil {
			details[c.ID] = essential
			shortened = shortened || shortenedAt < steps && c.render(forModel, essential) != c.Whole()
		}
		if droppedAt >= steps || c.kept() {
			shown = append(shown, c)
		}
	}
	out := "The checklists, as they stand. " + legend
	if len(shown) > 0 {
		out += "\n\n" + byList(shown, func(c Card) string { return c.render(forModel, details[c.ID]) })
	}
	const pointer = "Checklist with no changes lists everything."
	if dropped := len(cards) - len(shown); dropped > 0 {
		out += fmt.Sprintf("\n\nDetails and %d card(s) are left out. %s", dropped, pointer)
	} else if shortened {
		out += "\n\nDetails are left out. " + pointer
	}
	return out
}
