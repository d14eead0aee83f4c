// Package checklist owns the lists that the person and the model keep outside
// the conversation: who may change what, and how the lists are shown to each.
//
// A Board is a fold of Edits. Plan makes every judgement, once, so that a stored
// edit means the same whatever the rules of a later version are.
package checklist

import (
	"cmp"
	"slices"
)

// The operations of a Change.
const (
	OpAdd    = "add"
	OpEdit   = "edit"
	OpTick   = "tick"
	OpUntick = "untick"
	OpRevoke = "revoke"
	OpRatify = "ratify"
	OpReply  = "reply"
	OpRemove = "remove"
)

// A Change is a request to change one card. OpEdit leaves alone what is empty here.
type Change struct {
	Op     string `json:"op"`
	List   string `json:"list,omitempty"` // for OpAdd
	ID     int    `json:"id,omitzero"`    // for all the others
	Title  string `json:"title,omitempty"`
	Body   string `json:"body,omitempty"`   // also the text of a reply
	Reason string `json:"reason,omitempty"` // for OpRevoke
	Quote  string `json:"quote,omitempty"`  // the person's words that a decision rests on
	Status string `json:"status,omitempty"`
	Task
}

// An Edit is a Change that Plan accepted, with its ID and List filled in.
// Journals store edits, so a field can be added but never change its meaning.
type Edit struct {
	Change
	Author Author `json:"author"`
	// Found is the passage of the person's that holds Quote, or "" if none does.
	Found string `json:"found,omitempty"`
}

// A Board holds all the lists of a session. The zero value is empty.
type Board struct {
	cards []Card // by number
	last  int    // the highest number ever seen
	edits int
}

// Cards returns all cards, in the order of their numbers.
func (b *Board) Cards() []Card {
	cards := make([]Card, len(b.cards))
	for i, c := range b.cards {
		cards[i] = c.clone()
	}
	return cards
}

func (b *Board) index(id int) (i int, exists bool) {
	return slices.BinarySearchFunc(b.cards, id, func(c Card, id int) int { return cmp.Compare(c.ID, id) })
}

// Apply carries out an edit. One whose card was lost only reserves its number.
func (b *Board) Apply(e Edit) {
	b.last = max(b.last, e.ID)
	b.edits++
	i, exists := b.index(e.ID)
	if exists == (e.Op == OpAdd) {
		return
	}
	switch e.Op {
	case OpRemove:
		b.remove(i)
		return
	case OpAdd:
		b.cards = slices.Insert(b.cards, i, Card{ID: e.ID, List: e.List, Author: e.Author, Status: Pending})
	}
	b.cards[i].apply(e)
	b.cards[i].changed = b.edits
}

func (b *Board) remove(i int) {
	gone := b.cards[i].ID
	b.cards = slices.Delete(b.cards, i, i+1)
	for i, c := range b.cards {
		b.cards[i].BlockedBy = slices.DeleteFunc(c.BlockedBy, func(id int) bool { return id == gone })
	}
}

func (c *Card) apply(e Edit) {
	switch e.Op {
	case OpAdd, OpEdit:
		title, body := cmp.Or(e.Title, c.Title), cmp.Or(e.Body, c.Body)
		if e.Author != c.Author && (title != c.Title || body != c.Body) {
			c.Editor = e.Author
			if e.Author == Person && c.decided() {
				c.ratify() // or the model could undo what the person wrote
			}
		}
		c.Title, c.Body, c.Status, c.Quote = title, body, cmp.Or(e.Status, c.Status), cmp.Or(e.Found, c.Quote)
		c.merge(e.Task)
	case OpTick:
		c.Status = Completed
	case OpUntick:
		c.Status = Pending
	case OpRevoke:
		c.Revoked = &Words{e.Author, e.Reason}
	case OpRatify:
		c.ratify()
	case OpReply:
		c.Replies = append(c.Replies, Words{e.Author, e.Body})
	}
}

// ratify moves a card under review to the decisions, as it awaits nothing now.
func (c *Card) ratify() { c.Ratified, c.List = true, Decisions }
