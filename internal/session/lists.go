package session

import (
	"errors"
	"slices"

	"goppi/internal/agent/window"
	"goppi/internal/model"
	"goppi/internal/store/checklist"
	"goppi/internal/store/journal"
	"goppi/internal/tool/lists"
)

// remindAfter is the stretch, in tokens, after which the decisions are repeated.
const remindAfter = 30000

func (s *Session) listAccess() lists.Access {
	return lists.Access{
		Change: func(changes []checklist.Change) (edits []checklist.Edit, err error) {
			err = s.do(func() error {
				edits, err = s.changeLists(changes, checklist.Model)
				return err
			})
			return edits, err
		},
		View: func(look func(*checklist.Board)) {
			_ = s.do(func() error {
				look(&s.log.board)
				return nil
			})
		},
	}
}

func (s *Session) changeLists(changes []checklist.Change, by checklist.Author) ([]checklist.Edit, error) {
	if err := s.readInbox(); err != nil { // so that a card keeps the number that the person was shown
		return nil, err
	}
	edits, err := s.log.board.Plan(changes, by, s.log.facts.Typed())
	if err != nil || len(edits) == 0 {
		return nil, err
	}
	return edits, s.log.record(&journal.Entry{Type: journal.TypeChecklist, Edits: edits})
}

// readInbox takes in the edits that the person has made from other processes.
func (s *Session) readInbox() error {
	if s.config.Unsaved {
		return nil
	}
	inbox := inboxOf(s.config.folders().Data, s.log.id)
	return s.takeLetters(inbox, inbox.Discard)
}

// takeLetters records each letter once, even if it outlives a crash.
func (s *Session) takeLetters(inbox checklist.Inbox, done func(name string) error) error {
	letters, err := inbox.Letters()
	for _, letter := range letters {
		if s.log.letters[letter.Name] {
			err = errors.Join(err, done(letter.Name))
			continue
		}
		edits, refusal := s.log.board.Plan(letter.Changes, checklist.Person, nil)
		if refusal != nil {
			s.log.notice("your edit of the checklist no longer applies: " + refusal.Error())
		}
		if err := s.log.record(&journal.Entry{Type: journal.TypeChecklist, Edits: edits, Letter: letter.Name}); err != nil {
			return err
		}
		err = errors.Join(err, done(letter.Name))
	}
	return err
}

// listNews returns what the model must hear of the checklists before its next request.
func (t *turn) listNews() []*journal.Entry {
	board := &t.log.board
	whole, since := t.log.window.Lists()
	// A new card speaks for itself among all the others.
	news := board.News(slices.DeleteFunc(slices.Clone(t.log.unheard), func(e checklist.Edit) bool { return !whole && e.Op == checklist.OpAdd }))
	if !whole {
		news = joinBlocks(board.Pinned(min(t.room()/6, maxPinned)*window.BytesPerToken), news)
	} else if since > min(remindAfter, t.room()/3) {
		news = joinBlocks(news, board.Reminder())
	}
	if news == "" {
		return nil
	}
	return []*journal.Entry{listsEntry(news)}
}

func joinBlocks(a, b string) string {
	if a != "" && b != "" {
		return a + "\n\n" + b
	}
	return a + b
}

func listsEntry(text string) *journal.Entry { return taggedEntry(model.TagLists, text) }
