package session

import (
	"github.com/google/uuid"

	"goppi/internal/base/codec"
	"goppi/internal/base/git"
	"goppi/internal/base/version"
	"goppi/internal/model"
	"goppi/internal/store/journal"
	"goppi/internal/tool"
)

// A recorder is the only way in which a session's state changes: an entry is
// stored, then applied, then published. Only the owner uses it.
type recorder struct {
	*state
	id      string
	path    string           // "" if nothing is to be saved
	journal *journal.Journal // nil until there is something to save
	repo    *git.Repo
	feed    *feed
	unsaved []*journal.Entry // all entries, if there is no journal to read them from
}

// record stores entries, all or none.
func (r *recorder) record(entries ...*journal.Entry) (err error) {
	if len(entries) == 0 {
		return nil
	}
	parent := r.lastMessage
	for _, e := range entries {
		e.SessionID, e.Timestamp = r.id, journal.Now()
		if t := e.Transcript; t != nil {
			t.UUID, t.ParentUUID, t.UserType = uuid.NewString(), parent, "external"
			t.Cwd, t.Version = r.workspace.Cwd(), version.Number
			if r.repo != nil {
				t.GitBranch = r.repo.Branch()
			}
			parent = &t.UUID
		}
	}
	if r.path != "" {
		if r.journal == nil {
			if r.journal, err = journal.Create(r.path); err != nil {
				return err
			}
		}
		if err := r.journal.Append(entries...); err != nil {
			return err
		}
	}
	for _, e := range entries {
		r.take(e)
		if e.Transcript != nil {
			r.feed.publish(Event{Kind: Stored, Entry: e})
		} else if e.Compaction != nil || e.Cut != nil && e.Cut.Trim != nil {
			r.feed.publish(Event{Kind: Shaped, Entry: e})
		}
	}
	return nil
}

func (r *recorder) take(e *journal.Entry) {
	if r.apply(e); r.path == "" {
		r.unsaved = append(r.unsaved, e)
	}
}

// replay is how History reads the session.
func (s *Session) replay(visit func(*journal.Entry)) (err error) {
	if s.transcript != "" {
		_, err = journal.Read(s.transcript, visit)
		return err
	}
	found := make(chan []*journal.Entry, 1)
	if err := s.do(func() error { found <- s.log.unsaved; return nil }); err != nil {
		return err
	}
	for _, e := range <-found {
		visit(e)
	}
	return nil
}

func (r *recorder) notice(text string) { r.feed.publish(Event{Kind: Notice, Text: text}) }

func (r *recorder) close() error {
	if r.journal == nil {
		return nil
	}
	return r.journal.Close()
}

func userEntry(content model.Content) *journal.Entry {
	return &journal.Entry{Type: journal.TypeUser, Transcript: &journal.Transcript{Message: &model.Message{Role: model.User, Content: content}}}
}

// noteEntry is goppi's own word to the model.
func noteEntry(text string) *journal.Entry { return taggedEntry(model.TagNote, text) }

// lastingEntry is a note that no shaper removes.
func lastingEntry(text string) *journal.Entry { return taggedEntry(model.TagLasting, text) }

func taggedEntry(tag, text string) *journal.Entry {
	e := userEntry(model.Content{model.Note(tag, text)})
	e.IsMeta = true
	return e
}

func (r *recorder) resultEntry(o tool.Outcome) *journal.Entry {
	e := userEntry(model.Content{o.Block()})
	e.SourceUUID, e.ExitCode = r.lastAnswer, o.ExitCode
	if o.IsError {
		e.ToolUseResult = codec.Encode("Error: " + o.Content.Text())
	} else if o.Data != nil {
		e.ToolUseResult = codec.Encode(o.Data)
	}
	for _, stamp := range o.Saw {
		e.Saw = append(e.Saw, journal.Stamp(stamp))
	}
	return e
}
