package hook

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"goppi/internal/base/codec"
	"goppi/internal/base/env"
)

// A Set is the hooks that are in force, and the limits on them.
type Set struct {
	Handlers []*Handler
	// If not nil, the only URLs that http hooks may call, with "*" as a
	// wildcard, and the only variables that they may send.
	URLs, EnvVars []string
}

// An Engine runs one session's hooks. Its functions must be safe for concurrent use.
type Engine struct {
	// Dir is where commands run and what CLAUDE_PROJECT_DIR names. It is not the
	// shell's folder, from which a relative script path would not be found.
	Dir     string
	EnvFile string // where some hooks may leave exports for later commands

	Hooks func() *Set
	Env   func() env.Vars
	// Common returns the input that every event has.
	Common func() map[string]any
	// Ask puts a question to a model, or to the small one if name is empty.
	Ask func(ctx context.Context, name, question string) (string, error)
	// Later is given the outcome of a hook that ran in the background.
	Later func(Outcome)

	mu         sync.Mutex
	closed     bool
	lifetime   context.Context // of the hooks in the background
	end        context.CancelFunc
	background sync.WaitGroup
}

// Has reports whether any hook waits for an event, so that its input need not be built in vain.
func (e *Engine) Has(event string) bool {
	return slices.ContainsFunc(e.Hooks().Handlers, func(h *Handler) bool { return h.Event == event })
}

// Fire runs the event's hooks side by side, and combines their answers in the
// order in which they are configured.
func (e *Engine) Fire(ctx context.Context, event Event) Outcome {
	handlers := e.matching(event)
	if len(handlers) == 0 {
		return Outcome{}
	}
	fields := e.Common()
	maps.Copy(fields, event.Input)
	fields["hook_event_name"] = event.Name
	input := codec.Encode(fields)

	outcomes := make([]Outcome, len(handlers))
	var running sync.WaitGroup
	for i, h := range handlers {
		if h.Async {
			e.runInBackground(h, input)
		} else {
			running.Go(func() { outcomes[i] = e.run(ctx, h, input) })
		}
	}
	running.Wait()
	var combined Outcome
	for _, o := range outcomes {
		combined.add(o)
	}
	return combined
}

func (e *Engine) matching(event Event) (handlers []*Handler) {
	seen := map[string]bool{} // the same hook in two files runs once
	for _, h := range e.Hooks().Handlers {
		if h.Event != event.Name || !h.Matcher.Matches(event.Subject) || h.condition != nil && !event.Meets(h.condition) {
			continue
		}
		if identity := string(codec.Encode([]any{h.Type, h.Command, h.Args, h.URL, h.Prompt, h.Async})); !seen[identity] {
			seen[identity], handlers = true, append(handlers, h)
		}
	}
	return handlers
}

// A reply is what a handler gave, in the terms of a command.
type reply struct {
	stdout, stderr string
	status         int
}

// A runner runs one type of handler. An error means that there is no reply.
type runner func(e *Engine, ctx context.Context, h *Handler, input []byte) (reply, error)

func runnerFor(handlerType string) runner {
	switch handlerType {
	case "command":
		return (*Engine).runCommand
	case "http":
		return (*Engine).runHTTP
	case "prompt":
		return (*Engine).runPrompt
	}
	return nil
}

func (e *Engine) run(ctx context.Context, h *Handler, input []byte) Outcome {
	limited, cancel := context.WithTimeout(ctx, h.timeLimit())
	defer cancel()
	r, err := runnerFor(h.Type)(e, limited, h, input)
	switch {
	case ctx.Err() != nil:
		return Outcome{}
	case errors.Is(limited.Err(), context.DeadlineExceeded):
		return h.failed(fmt.Errorf("took longer than its limit of %s", h.timeLimit()), h.Event == PreModelSwitch)
	case err != nil:
		return h.failed(err, false)
	}
	return h.read(r)
}

func (e *Engine) runInBackground(h *Handler, input []byte) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return
	}
	if e.lifetime == nil {
		e.lifetime, e.end = context.WithCancel(context.Background())
	}
	e.background.Go(func() {
		// It decides nothing, as the moment has passed.
		o := e.run(e.lifetime, h, input)
		late := Outcome{Context: slices.Concat(o.Context, o.messages), Notices: o.Notices}
		if h.AsyncRewake && o.Block {
			late.Context = append(late.Context, o.Reason)
		}
		e.Later(late)
	})
}

// Close ends the hooks that still run in the background.
func (e *Engine) Close() {
	e.mu.Lock()
	if e.closed = true; e.end != nil {
		e.end()
	}
	e.mu.Unlock()
	e.background.Wait()
}
