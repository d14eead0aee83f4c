// Package print is the front end of "goppi -p": it sends one prompt and prints
// what comes of it, in Claude Code's formats.
package print

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"

	"goppi/internal/base/codec"
	"goppi/internal/base/text"
	"goppi/internal/model"
	"goppi/internal/session"
)

const (
	formatText   = "text"
	formatJSON   = "json"
	formatStream = "stream-json"
)

// Formats lists the output formats.
func Formats() []string { return []string{formatText, formatJSON, formatStream} }

// ErrInterrupt is the one cause of a context's end after which the result is still printed.
var ErrInterrupt = errors.New("interrupted")

// Options say how to print.
type Options struct {
	Format           string
	Verbose          bool
	Stdout, Stderr   io.Writer
	StdoutIsTerminal bool
	Progress         bool // show each step on Stderr
}

// Run works on prompt and closes the session. It returns the exit code; the
// output says why if that is not 0.
func Run(ctx context.Context, s *session.Session, prompt model.Content, o Options) (code int, err error) {
	// The session is watched apart from the printing, so that an interrupt or the
	// turn's end stops its commands even while nobody reads stdout.
	watched, printed := s.Follow(0), s.Follow(0)
	ended, endTurn := context.WithCancel(ctx)
	defer endTurn()
	go func() {
		for e := range watched {
			if e.Kind == session.TurnEnded {
				endTurn()
			}
		}
	}()
	s.Send(session.Command{Prompt: prompt})
	closed := make(chan error, 1)
	context.AfterFunc(ended, func() { closed <- s.Close(ctx) })

	p := printer{Options: o, stream: stream{sessionID: s.ID()}, progress: progress{out: o.Stderr, steps: o.Progress}}
	printing := make(chan error, 1)
	go func() { printing <- p.all(ctx, printed, endTurn) }()
	closeErr := <-closed
	select {
	case err = <-printing:
	case <-ctx.Done():
		select {
		case err = <-printing:
		case <-time.After(lastWords):
			return 1, context.Cause(ctx)
		}
	}
	if err != nil || p.last.Ending == session.Crashed { // closing had the same trouble
		return 1, err
	}
	return p.last.ExitCode(), closeErr
}

// lastWords is how long a stdout that nobody reads can delay the exit after a signal.
const lastWords = 50 * time.Millisecond

// all prints a session's events and then its result. If printing fails, it calls stop.
func (p *printer) all(ctx context.Context, events iter.Seq[session.Event], stop func()) error {
	for e := range events {
		if e.Kind == session.TurnEnded {
			p.last = e.Result
		} else if err := p.event(e); err != nil {
			stop()
			return err
		}
	}
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, ErrInterrupt) {
		return cause
	}
	return p.result(p.last)
}

type printer struct {
	Options
	stream   stream
	progress progress
	last     *session.Result
	held     []message // for json with --verbose
}

func (p *printer) event(e session.Event) error {
	p.progress.show(e)
	if p.Format == formatStream || p.Format == formatJSON && p.Verbose {
		return p.send(p.stream.messages(e))
	}
	return nil
}

func (p *printer) send(messages []message) error {
	if p.Format != formatStream {
		p.held = append(p.held, messages...)
		return nil
	}
	for _, m := range messages {
		if err := p.line(string(codec.Encode(m))); err != nil {
			return err
		}
	}
	return nil
}

func (p *printer) result(r *session.Result) error {
	p.progress.summary(r, p.stream.sessionID)
	if p.Format == formatText {
		err := p.line(finalText(r))
		if r.Receipt != nil {
			p.progress.say("%s", r.Receipt)
		}
		return err
	}
	messages := p.stream.ending(r)
	if err := p.send(messages); err != nil || p.Format == formatStream {
		return err
	}
	if p.Verbose {
		return p.line(string(codec.Encode(p.held)))
	}
	return p.line(string(codec.Encode(messages[len(messages)-1])))
}

func finalText(r *session.Result) string {
	switch {
	case r.Ending == session.APIError:
		return strings.TrimSpace(r.Text + "\n\nAPI Error: " + r.Error)
	case r.Ending == session.Halted && r.StopReason == "": // before the model was asked
		return r.Error
	case r.Ending.Failed():
		return "Error: " + r.Error
	case r.Output != nil:
		return string(r.Output)
	}
	return r.Text
}

func (p *printer) line(s string) error {
	if p.StdoutIsTerminal {
		s = text.Printable(s)
	}
	if _, err := io.WriteString(p.Stdout, strings.TrimSuffix(s, "\n")+"\n"); err != nil {
		return fmt.Errorf("cannot print the output: %w", err)
	}
	return nil
}
