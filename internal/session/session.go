package session

import (
	"context"
	"errors"
	"iter"

	"goppi/internal/model"
	"goppi/internal/model/retry"
	"goppi/internal/store/journal"
	"goppi/internal/tool"
	"goppi/internal/tool/shell"
)

var errInterrupted = errors.New("interrupted")

// A Session is an open conversation. Its methods are safe for concurrent use.
type Session struct {
	config   Config
	caller   *retry.Caller // used by one turn at a time
	pipeline *tool.Pipeline
	shell    *shell.Shell
	leftOut  []string // the tools that the user did without
	feed     feed

	// inbox is how every other goroutine reaches the owner. It is buffered so
	// that a fast stream need not wait for each delta to be published.
	inbox chan message

	// The rest belongs to the owner.
	log         *recorder
	turn        *turn // nil when idle
	prompts     []model.Content
	news        []string // for the model, before its next request
	spent       Spending
	interrupted bool // the last turn was
}

// A message is work for the owner or, without that, an event to publish.
type message struct {
	work  func()
	event Event
}

func (s *Session) own() {
	for m := range s.inbox {
		if m.work != nil {
			m.work()
		} else {
			s.feed.publish(m.event)
		}
	}
}

// do runs work on the owner and waits for it.
func (s *Session) do(work func() error) error {
	done := make(chan error, 1)
	s.inbox <- message{work: func() { done <- work() }}
	return <-done
}

// post is do without the wait.
func (s *Session) post(work func()) { s.inbox <- message{work: work} }

func (s *Session) emit(e Event) { s.inbox <- message{event: e} }

// ID returns the session's UUID.
func (s *Session) ID() string { return s.log.id }

// Follow returns the events after seq, until the session is closed. It must be
// ranged over, once.
func (s *Session) Follow(seq int) iter.Seq[Event] { return s.feed.follow(seq) }

// Send hands the session a command. It must not be called after Close.
func (s *Session) Send(c Command) {
	s.post(func() {
		if c.Interrupt {
			s.interrupt()
		}
		if c.Prompt != nil {
			s.prompts = append(s.prompts, c.Prompt)
			s.startTurn()
		}
	})
}

func (s *Session) interrupt() {
	if s.turn != nil {
		s.turn.cancel(errInterrupted)
		s.interrupted = true
	}
}

func (s *Session) startTurn() {
	if s.turn != nil || len(s.prompts) == 0 {
		return
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	t := &turn{Session: s, cancel: cancel, prompt: s.prompts[0], done: make(chan struct{})}
	s.turn, s.prompts, s.interrupted = t, s.prompts[1:], false
	go func() {
		result := t.run(ctx)
		cancel(nil)
		s.post(func() {
			s.turn = nil
			s.feed.publish(Event{Kind: TurnEnded, Result: result})
			close(t.done)
			s.startTurn()
		})
	}()
}

// Close interrupts the session, ends its commands and releases its journal.
func (s *Session) Close() error {
	var running *turn
	grace := shell.Patient
	_ = s.do(func() error {
		s.prompts, running = nil, s.turn
		if s.interrupt(); s.interrupted {
			grace = shell.Hurried
		}
		return nil
	})
	if running != nil {
		<-running.done
	}
	s.shell.Close(grace)
	return s.do(func() error {
		defer s.feed.close()
		defer close(s.inbox)
		return errors.Join(s.log.record(s.takeNews()...), s.log.close())
	})
}

// takeNews returns what the model has not been told yet, for recording.
func (s *Session) takeNews() []*journal.Entry {
	var entries []*journal.Entry
	for _, text := range s.news {
		entries = append(entries, noteEntry(text))
	}
	s.news = nil
	return entries
}
