package session

import (
	"errors"
	"fmt"
	"path/filepath"

	"goppi/internal/store/checklist"
	"goppi/internal/store/journal"
)

func inboxOf(dataDir, id string) checklist.Inbox {
	return checklist.Inbox(filepath.Join(dataDir, "inbox", id))
}

// StoredBoard returns the checklists of a session that another process may have
// open, with the person's edits that it has not taken in yet, and its inbox.
func StoredBoard(dataDir string, session journal.Summary) (*checklist.Board, checklist.Inbox, error) {
	inbox := inboxOf(dataDir, session.ID)
	letters, inboxErr := inbox.Letters() // first, or one that is taken in meanwhile would be missed
	board, taken := &checklist.Board{}, map[string]bool{}
	_, err := journal.Read(session.Path, func(e *journal.Entry) {
		taken[e.Letter] = true
		for _, edit := range e.Edits {
			board.Apply(edit)
		}
	})
	for _, letter := range letters {
		if taken[letter.Name] {
			continue
		}
		edits, _ := board.Plan(letter.Changes, checklist.Person, nil) // the session will say why not
		for _, edit := range edits {
			board.Apply(edit)
		}
	}
	if err = errors.Join(err, inboxErr); err != nil {
		err = fmt.Errorf("cannot read the checklists: %w", err)
	}
	return board, inbox, err
}
