package checklist

import (
	"maps"
	"slices"

	"goppi/internal/base/codec"
)

// An Author is who made a change.
type Author string

// The authors. Only Person has the person's rights.
const (
	Person Author = "person"
	Model  Author = "model"
)

// The lists that every board has. Any other name makes a list of one's own.
const (
	Decisions = "decisions"
	State     = "state"
	Todo      = "todo"
	Review    = "review"
)

// How far the work on a card has come. A ticked card is Completed.
const (
	Pending    = "pending"
	InProgress = "in_progress"
	Completed  = "completed"
)

// A Card is one item of a list.
type Card struct {
	ID      int     `json:"id"`
	List    string  `json:"list"`
	Title   string  `json:"title"`
	Body    string  `json:"body,omitempty"`
	Author  Author  `json:"author"`
	Editor  Author  `json:"editor,omitempty"` // the latest to reword it, other than its author
	Status  string  `json:"status"`
	Replies []Words `json:"replies,omitempty"`

	Quote    string `json:"quote,omitempty"` // the person's words, as they were found
	Ratified bool   `json:"ratified,omitzero"`
	Revoked  *Words `json:"revoked,omitempty"` // by whom, and why

	Task

	changed int // the board's count of edits at the latest change
}

// Words are a text and who wrote it.
type Words struct {
	Author Author `json:"author"`
	Text   string `json:"text"`
}

// A Task is what the task tools know of a to-do beyond its card. In a Change,
// what is set is merged in, and null deletes a key of Metadata.
type Task struct {
	ActiveForm string               `json:"activeForm,omitempty"`
	Owner      *string              `json:"owner,omitzero"`
	Metadata   map[string]codec.Raw `json:"metadata,omitempty"`
	BlockedBy  []int                `json:"blockedBy,omitempty"`
}

// decided reports whether c records a choice, which can be revoked but not removed.
func (c Card) decided() bool { return c.List == Decisions || c.List == Review }

// binding reports whether c is a decision that has the person's authority.
func (c Card) binding() bool {
	return c.decided() && (c.Author == Person || c.Ratified || c.Quote != "")
}

// clone returns a card that shares nothing with c that an edit changes.
func (c Card) clone() Card {
	c.Replies, c.BlockedBy, c.Metadata = slices.Clone(c.Replies), slices.Clone(c.BlockedBy), maps.Clone(c.Metadata)
	return c
}

func (t *Task) merge(change Task) {
	if change.ActiveForm != "" {
		t.ActiveForm = change.ActiveForm
	}
	if change.Owner != nil {
		t.Owner = change.Owner
	}
	for key, value := range change.Metadata {
		if t.Metadata == nil {
			t.Metadata = map[string]codec.Raw{}
		}
		if t.Metadata[key] = value; value.Kind() == 'n' {
			delete(t.Metadata, key)
		}
	}
	for _, id := range change.BlockedBy {
		if !slices.Contains(t.BlockedBy, id) {
			t.BlockedBy = append(t.BlockedBy, id)
		}
	}
}
