package checklist

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"goppi/internal/base/text"
)

// Plan checks changes, each as if those before it had been made, and returns the
// edits to store and apply: all of them or none. It leaves the board as it is.
// Quotations are looked for in said, the person's own messages.
func (b *Board) Plan(changes []Change, by Author, said []string) ([]Edit, error) {
	if len(changes) > maxChanges {
		return nil, fmt.Errorf("%d changes are too many: make at most %d at a time", len(changes), maxChanges)
	}
	draft := Board{cards: b.Cards(), last: b.last}
	source := quotable(said)
	edits := make([]Edit, len(changes))
	for i, change := range changes {
		e, err := draft.plan(change, by)
		if err != nil {
			if len(changes) > 1 {
				err = fmt.Errorf("nothing was changed, because of change %d of %d: %w", i+1, len(changes), err)
			}
			return nil, err
		}
		if e.List != Decisions || by == Person {
			e.Quote = ""
		}
		e.Found = source.find(e.Quote)
		draft.Apply(e)
		edits[i] = e
	}
	return edits, nil
}

// plan returns the edit for one change, with only the fields that its operation uses.
func (b *Board) plan(c Change, by Author) (Edit, error) {
	c.Title, c.Body, c.Reason = Fold(c.Title), strings.TrimSpace(text.Clean(c.Body)), Fold(c.Reason)
	c.Quote = Fold(c.Quote)
	var err error
	switch c.Op {
	case OpAdd:
		c.ID, c.Reason = b.last+1, ""
		if c.List, err = listName(c.List); err == nil {
			err = b.checkNew(c, by)
		}
	case OpEdit, OpTick, OpUntick, OpRevoke, OpRatify, OpReply, OpRemove:
		i, exists := b.index(c.ID)
		if !exists {
			return Edit{}, fmt.Errorf("cannot %s #%d: give the number of a card that exists as its id", c.Op, c.ID)
		}
		c = c.of(b.cards[i])
		err = b.cards[i].check(c, by)
	default:
		return Edit{}, fmt.Errorf("%q is no operation: use add, edit, tick, untick, revoke, ratify, reply or remove", text.Line(c.Op, maxListName))
	}
	switch err = cmp.Or(err, b.checkTask(c), checkSizes(c)); {
	case err == nil:
		return Edit{Change: c, Author: by}, nil
	case c.Op == OpAdd:
		return Edit{}, fmt.Errorf("cannot add the card: %w", err)
	}
	return Edit{}, fmt.Errorf("cannot %s #%d: %w", c.Op, c.ID, err)
}

// of narrows a change to what its operation does to a card.
func (c Change) of(card Card) Change {
	narrow := Change{Op: c.Op, ID: card.ID}
	switch c.Op {
	case OpEdit:
		narrow, narrow.Reason = c, ""
	case OpRevoke:
		narrow.Reason = c.Reason
	case OpReply:
		narrow.Body = c.Body
	case OpRemove:
		narrow.Title = card.Title // for News, when the card is gone
	}
	narrow.List = card.List
	return narrow
}

func (b *Board) checkNew(c Change, by Author) error {
	if c.Title == "" {
		return errors.New("it needs a title")
	}
	if count(b.cards, func(c Card) bool { return c.Author == by && c.Revoked == nil }) >= maxCards {
		return fmt.Errorf("one author may have %d cards: remove or revoke some first", maxCards)
	}
	return nil
}

// check holds the rules of who may do what to a card.
func (c Card) check(change Change, by Author) error {
	op := change.Op
	switch {
	case op == OpReply && change.Body == "":
		return errors.New("a reply needs its text, as the body")
	case op == OpReply && count(c.Replies, func(r Words) bool { return r.Author == by }) >= maxReplies:
		return fmt.Errorf("one author may reply %d times to a card: go on in a new card", maxReplies)
	case op == OpReply:
		return nil
	case c.Revoked != nil:
		return errors.New("it was revoked, and stays on record as it is: add a new card")
	case op == OpTick || op == OpUntick:
		return nil
	case op == OpRatify && by != Person:
		return errors.New("only the person can")
	case c.binding() && by != Person:
		return errors.New("it is the person's decision, which only they can change: reply to it, or ask them")
	case op == OpRemove && c.decided():
		return errors.New("a decision stays on record: revoke it, with a reason")
	case (op == OpRevoke || op == OpRatify) && !c.decided():
		return fmt.Errorf("it is in %s, and not in decisions or review: tick or remove it", c.List)
	case op == OpRevoke && change.Reason == "":
		return errors.New("give a reason")
	case op == OpRatify && c.List == Decisions && (c.Author == Person || c.Ratified):
		return errors.New("it is the person's decision already")
	case op == OpEdit && change.empty():
		return errors.New("give a new title or body")
	}
	task := c.clone().Task
	task.merge(change.Task)
	return task.checkSize()
}

func (c Change) empty() bool {
	return cmp.Or(c.Title, c.Body, c.Quote, c.Status, c.ActiveForm) == "" && c.Owner == nil && len(c.Metadata)+len(c.BlockedBy) == 0
}

func (b *Board) checkTask(c Change) error {
	if !slices.Contains([]string{"", Pending, InProgress, Completed}, c.Status) {
		return fmt.Errorf("the status must be %s, %s or %s", Pending, InProgress, Completed)
	}
	for _, id := range c.BlockedBy {
		if i, exists := b.index(id); !exists || b.cards[i].List != Todo {
			return fmt.Errorf("it cannot wait for #%d, which is no to-do", id)
		}
		if b.waitsFor(id, c.ID, map[int]bool{}) {
			return fmt.Errorf("by waiting for #%d it would wait for itself", id)
		}
	}
	return nil
}

// waitsFor reports whether card id is target, or is blocked by it through any chain.
func (b *Board) waitsFor(id, target int, seen map[int]bool) bool {
	i, exists := b.index(id)
	if id == target || !exists || seen[id] {
		return id == target
	}
	seen[id] = true
	return slices.ContainsFunc(b.cards[i].BlockedBy, func(next int) bool { return b.waitsFor(next, target, seen) })
}

// listName mends near misses, since a card in "decision" would have no protection.
func listName(name string) (string, error) {
	name = strings.ToLower(Fold(name))
	for _, known := range []string{Decisions, State, Todo, Review} {
		if strings.TrimSuffix(strings.ReplaceAll(name, "-", ""), "s") == strings.TrimSuffix(known, "s") {
			return known, nil
		}
	}
	foreign := func(r rune) bool { return r != '-' && r != '_' && !unicode.In(r, unicode.L, unicode.M, unicode.N) }
	if name == "" || len(name) > maxListName || strings.ContainsFunc(name, foreign) {
		return "", fmt.Errorf("name its list: decisions, state, todo, review, or up to %d bytes of letters, digits, - and _", maxListName)
	}
	return name, nil
}

func count[T any](items []T, matches func(T) bool) (n int) {
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}
