package session

import (
	"context"
	"errors"
	"iter"
	"os"
	"sync/atomic"

	"goppi/internal/config/instructions"
	"goppi/internal/guard"
	"goppi/internal/guard/hook"
	"goppi/internal/model"
	"goppi/internal/model/retry"
	"goppi/internal/store/journal"
	"goppi/internal/tool"
	"goppi/internal/tool/shell"
)

var (
	errInterrupted = errors.New("interrupted")
	errClosed      = errors.New("the session is closed")
)

// A Session is an open conversation. Its methods are safe for concurrent use.
type Session struct {
	config     Config
	caller     *retry.Caller        // used by one turn at a time
	targets    []model.Target       // the caller's, as they were at the start
	small      func() *model.Target // nil if there is none
	transcript string
	guard      *guard.Guard
	loaded     atomic.Pointer[func() *instructions.Set]
	memory     instructions.Memory
	tools      []*tool.Tool // all but Finish, which comes and goes with the gate
	listTools  []*tool.Tool
	served     map[string]int // the windows that servers' refusals have shown, by model; used by one turn at a time
	pipeline   *tool.Pipeline
	shell      *shell.Shell
	leftOut    []string // the tools that the user did without
	feed       feed

	// inbox is how every other goroutine reaches the owner. It is buffered so
	// that a fast stream need not wait for each delta to be published.
	inbox  chan message
	wake   chan struct{} // see rouse
	closed chan struct{} // after which nothing reads the inbox

	// The rest belongs to the owner.
	log         *recorder
	turn        *turn // nil when idle
	prompts     []model.Content
	news        []string // for the model, before its next request
	spent       Spending
	interrupted bool            // the last turn was
	title       string          // from a hook
	newGoal     string          // from the command line, until it is recorded
	gateNote    string          // what this context was last told of the goal and the checks
	awaited     map[string]bool // the background tasks that the work waits for
	woken       bool            // one has ended, and the model has not heard
	greeted     bool            // the hooks know that the session has started
}

// A message is work for the owner or, without that, an event to publish.
type message struct {
	work  func()
	event Event
}

func (s *Session) own() {
	for {
		select {
		case m := <-s.inbox:
			if m.work != nil {
				m.work()
			} else {
				s.feed.publish(m.event)
			}
		case <-s.closed:
			return
		}
	}
}

// do runs work on the owner and waits for it.
func (s *Session) do(work func() error) error {
	done := make(chan error, 1)
	s.post(func() { done <- work() })
	select {
	case err := <-done:
		return err
	case <-s.closed: // a call that was abandoned may outlive the session
		return errClosed
	}
}

// post is do without the wait.
func (s *Session) post(work func()) { s.deliver(message{work: work}) }

func (s *Session) emit(e Event) { s.deliver(message{event: e}) }

func (s *Session) deliver(m message) {
	select {
	case s.inbox <- m:
	case <-s.closed:
	}
}

// ID returns the session's UUID.
func (s *Session) ID() string { return s.log.id }

// HasDeferred reports whether a call that a hook put off is waiting to be taken up.
func (s *Session) HasDeferred() (waiting bool) {
	_ = s.do(func() error {
		waiting = s.log.deferred != ""
		return nil
	})
	return waiting
}

// Follow returns the events after seq, until the session is closed. It must be
// ranged over, once.
func (s *Session) Follow(seq int) iter.Seq[Event] { return s.feed.follow(seq) }

// Send hands the session a command.
func (s *Session) Send(c Command) {
	s.post(func() {
		if c.Interrupt {
			s.interrupt()
		}
		if c.Prompt != nil {
			s.prompts = append(s.prompts, c.Prompt)
			s.rouse()
			s.startTurn()
		}
	})
}

// steering returns how many of the waiting prompts join the running turn. A
// /clear waits for its end, and so does all that follows it.
func (s *Session) steering() int {
	for i, prompt := range s.prompts {
		if name, _ := commandIn(prompt); name == "clear" {
			return i
		}
	}
	return len(s.prompts)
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
	t := &turn{Session: s, cancel: cancel, prompt: s.prompts[0], done: make(chan struct{}), failures: map[string]int{}}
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

// Close interrupts the session, ends its commands and releases its journal. If
// ctx is done, commands get less time to stop.
func (s *Session) Close(ctx context.Context) error {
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
	var greeted bool
	_ = s.do(func() error {
		greeted = s.greeted
		return nil
	})
	if greeted {
		s.fire(context.WithoutCancel(ctx), hook.SessionEnd, "reason", "other")
	}
	s.shell.Close(ctx, grace)
	s.guard.Close()
	defer close(s.closed)
	return s.do(func() error {
		defer s.feed.close()
		if !s.log.begun || s.log.deferred != "" { // there is no place for it
			s.news = nil
		}
		err := errors.Join(s.log.record(s.takeNews()...), s.log.close())
		s.log.path = "" // nothing that comes late is written
		if _ = os.Remove(s.shell.EnvFile); s.config.Unsaved {
			err = errors.Join(err, os.RemoveAll(s.pipeline.Outputs.Dir))
		}
		return err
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
