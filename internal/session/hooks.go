package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"goppi/internal/agent/window"
	"goppi/internal/guard/hook"
	"goppi/internal/model"
	"goppi/internal/tool"
)

const (
	// maxHookText is the most that one hook adds to the conversation, in bytes.
	maxHookText = 10000
	// usualStopBlocks in a row show a Stop hook that will never be content.
	usualStopBlocks = 8
)

// fire runs an event's hooks. Pairs are its input's names and values; the first
// value, if it is text, is what matchers are tested against.
func (s *Session) fire(ctx context.Context, event string, pairs ...any) hook.Outcome {
	e := hook.Event{Name: event, Input: map[string]any{}}
	e.Subject, _ = pairs[1].(string)
	for pair := range slices.Chunk(pairs, 2) {
		e.Input[pair[0].(string)] = pair[1]
	}
	return s.guard.Fire(ctx, e)
}

func (s *Session) hookFacts() map[string]any {
	return map[string]any{"session_id": s.ID(), "transcript_path": s.transcript, "model": s.targets[0].Name}
}

// tell queues a note for the model's next request.
func (s *Session) tell(text string) {
	if len(text) > maxHookText {
		text = (&tool.Outputs{Dir: s.pipeline.Outputs.Dir, Limit: maxHookText}).Shorten(text)
	}
	s.post(func() { s.news = append(s.news, text) })
}

// halt ends the turn on a hook's word.
func (t *turn) halt(reason string) error {
	t.emit(Event{Kind: Notice, Text: "stopped by a hook: " + reason})
	return stopf(Halted, "Stopped by a hook: %s", reason)
}

// greet fires the events of a session's start, before its first turn.
func (t *turn) greet(ctx context.Context) error {
	var greeted bool
	source, earlierModel := "startup", ""
	_ = t.do(func() error {
		greeted, t.greeted, earlierModel = t.greeted, true, t.log.model
		if t.config.Fork && t.log.begun {
			source = "fork"
		} else if t.log.begun {
			source = "resume"
		}
		return nil
	})
	if greeted {
		return nil
	}
	if trigger := t.config.SetupTrigger; trigger != "" {
		t.fire(ctx, hook.Setup, "trigger", trigger)
	}
	o := t.fire(ctx, hook.SessionStart, "source", source)
	if t.retitle(o); o.Prompt != "" {
		t.prompt = slices.Insert(slices.Clone(t.prompt), 0, model.Block{Type: model.TypeText, Text: o.Prompt, Pasted: true}) // a hook does not speak for the person
	}
	if now := t.targets[0].Name; earlierModel != "" && earlierModel != now {
		change := []any{"to_model", now, "from_model", earlierModel, "requested_model", t.config.Model, "source", "resume"}
		if o := t.fire(ctx, hook.PreModelSwitch, change...); o.Block || o.Permission == "ask" {
			return stopf(Crashed, "a hook refused the change from %s to %s: %s", earlierModel, now, o.Reason)
		}
		t.fire(ctx, hook.PostModelSwitch, change...)
	}
	return context.Cause(ctx)
}

func (t *turn) retitle(o hook.Outcome) {
	if o.Title != "" {
		t.post(func() { t.title = o.Title })
	}
}

// submit shows the hooks a prompt, and fails if they keep it from the model.
func (t *turn) submit(ctx context.Context, prompt model.Content) error {
	o := t.fire(ctx, hook.UserPromptSubmit, "prompt", prompt.Text())
	if t.retitle(o); o.Block || o.Halt != "" {
		return t.halt(cmp.Or(o.Halt, o.Reason))
	}
	return context.Cause(ctx) // hooks that were cut short have not let it through
}

// runDeferred takes up the call that a hook put off in an earlier run, if any.
func (t *turn) runDeferred(ctx context.Context) (resumed bool, err error) {
	var calls []model.Block
	_ = t.do(func() error {
		if t.log.deferred != "" {
			calls = t.log.window.Unanswered()
		}
		return nil
	})
	if calls == nil {
		return false, nil
	}
	batch := t.pipeline.NewBatch(ctx)
	defer batch.Discard()
	for outcome := range batch.Finish(calls) {
		if err := t.finished(outcome); err != nil {
			return false, err
		}
	}
	return true, cmp.Or(context.Cause(ctx), t.afterCalls(ctx))
}

// afterCalls fires what follows from an answer's calls, once all have results.
func (t *turn) afterCalls(ctx context.Context) error {
	outcomes := t.outcomes
	t.outcomes, t.stopBlocks = nil, 0
	var batch []map[string]any
	for _, o := range outcomes {
		if o.Deferred {
			t.result.Deferred = &o.Call
			return stopf(Deferred, "a hook put off %s", window.Describe(o.Call))
		}
		if o.Abort {
			return fmt.Errorf("%w by a hook: %s", errInterrupted, o.Halt)
		}
		if o.Halt != "" {
			return t.halt(o.Halt)
		}
		if t.guard.Listens(hook.PostToolBatch) {
			batch = append(batch, map[string]any{"tool_name": o.Call.Name, "tool_input": o.Call.Input, "tool_use_id": o.Call.ID, "tool_response": o.Content.Text()})
		}
	}
	nested := t.touched(outcomes)
	t.announce(ctx, nested, false)
	t.nested = instruct(nested)
	if cwd := t.log.workspace.Cwd(); cwd != t.cwd {
		t.fire(ctx, hook.CwdChanged, "old_cwd", t.cwd, "new_cwd", cwd)
		t.cwd = cwd
	}
	if o := t.fire(ctx, hook.PostToolBatch, "tool_calls", batch); o.Block || o.Halt != "" {
		return t.halt(cmp.Or(o.Halt, o.Reason))
	}
	return nil
}

// mustGoOn asks the Stop hooks whether the model may stop.
func (t *turn) mustGoOn(ctx context.Context) (bool, error) {
	o := t.fire(ctx, hook.Stop, "stop_hook_active", t.sentBack, "last_assistant_message", t.result.Text)
	if o.Halt != "" {
		return false, t.halt(o.Halt)
	}
	if !o.Block && len(o.Context) == 0 {
		return false, context.Cause(ctx)
	}
	limit := usualStopBlocks
	if err := t.guard.Setup().Vars.Count("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", &limit); err != nil {
		return false, err
	}
	if t.stopBlocks++; limit > 0 && t.stopBlocks > limit {
		t.emit(Event{Kind: Notice, Text: fmt.Sprintf("a Stop hook has sent the model back %d times in a row, and is overruled: %s", limit, o.Reason)})
		return false, nil
	}
	if t.sentBack = true; o.Block {
		t.tell("A hook of the user's says that you are not done: " + o.Reason)
	}
	return true, nil
}

// fireEnding fires the events that take the place of Stop.
func (t *turn) fireEnding(ctx context.Context) {
	switch r, ctx := &t.result, context.WithoutCancel(ctx); {
	case r.Ending == Interrupted:
		t.fire(ctx, hook.Interrupt, "source", "user", "reason", "stop")
	case r.Failure != nil:
		t.fire(ctx, hook.StopFailure, "error", r.Failure.Fault.Public(), "error_details", r.Error, "last_assistant_message", "API Error: "+r.Error)
	}
}
