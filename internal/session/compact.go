package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goppi/internal/agent/window"
	"goppi/internal/base/text"
	"goppi/internal/guard/hook"
	"goppi/internal/model"
	"goppi/internal/session/prompt"
	"goppi/internal/session/recall"
	"goppi/internal/store/journal"
	"goppi/internal/tool"
)

// maxPinned is the most tokens of the person's messages that a fresh context
// starts with, and again of the checklists.
const maxPinned = 24000

// A compaction is a request to end the context.
type compaction struct {
	trigger, kind, focus string
	withHandoff          bool
}

// compact ends the context and begins a fresh one. Only a summary that the
// person asked for depends on the model.
func (t *turn) compact(ctx context.Context, c compaction) error {
	manual := c.trigger == "manual"
	var focus any
	if c.focus != "" {
		focus = c.focus
	}
	if o := t.fire(ctx, hook.PreCompact, "trigger", c.trigger, "custom_instructions", focus); o.Halt != "" {
		return t.halt(o.Halt)
	} else if o.Block && manual {
		return stopf(Crashed, "a PreCompact hook refused: %s", o.Reason)
	} else if o.Block {
		t.emit(Event{Kind: Notice, Text: "a PreCompact hook put off the reset: " + o.Reason})
		return context.Cause(ctx)
	}

	words, failure := "", errors.New("the context is too full to ask")
	if c.withHandoff {
		words, failure = t.askAside(ctx, c)
	}
	_, stopped := errors.AsType[*stop](failure)
	if ctx.Err() != nil || stopped {
		return cmp.Or(context.Cause(ctx), failure)
	}
	if c.kind == journal.BySummary && failure == nil && text.Blank(words) {
		failure = errors.New("the model wrote none")
	}
	switch {
	case failure != nil && manual && c.kind == journal.BySummary:
		return stopf(APIError, "no summary: %v. The context is kept; /reset needs no summary", failure)
	case failure != nil && c.withHandoff:
		t.emit(Event{Kind: Notice, Text: fmt.Sprintf("resetting without the model's help: %v", failure)})
		fallthrough
	case failure != nil:
		c.kind, words = journal.ByReset, ""
	}

	if err := t.endContext(journal.Compaction{Trigger: c.trigger, Kind: c.kind, Summary: words}); err != nil {
		return err
	}
	t.fire(ctx, hook.SessionStart, "source", "compact")
	if err := t.open(ctx, nil); err != nil {
		return err
	}
	t.fire(ctx, hook.PostCompact, "trigger", c.trigger, "compact_summary", t.resumed)
	return nil
}

// endContext records the boundary. What the next context starts with follows
// from the journal, so a crash right after it loses nothing.
func (t *turn) endContext(c journal.Compaction) error {
	t.forgetInstructions()
	return t.do(func() error {
		if err := t.answerOpenCalls(); err != nil {
			return err
		}
		c.PreTokens, t.gateNote = t.log.window.Tokens(), ""
		return t.log.record(&journal.Entry{Type: journal.TypeSystem, Subtype: journal.Boundary, Compaction: &c})
	})
}

// askAside gives the model its last word in this context, for a summary or a
// handoff. The request extends the conversation, so it is read from the cache.
// Only the checklist tools work, and a call that fails may be made once more.
func (t *turn) askAside(ctx context.Context, c compaction) (words string, err error) {
	ask := prompt.Handoff
	if c.kind == journal.BySummary {
		ask = prompt.Summary(c.focus)
	}
	note := noteEntry(ask)
	note.IsAside = true
	if err := t.do(func() error {
		return errors.Join(t.answerOpenCalls(), t.log.record(append(t.listNews(), note)...))
	}); err != nil {
		return "", err
	}
	pipeline := *t.pipeline
	pipeline.Tools = slices.DeleteFunc(slices.Clone(pipeline.Tools), func(other *tool.Tool) bool { return !slices.Contains(t.listTools, other) })
	loop, asked := t.loop(), 0
	loop.Tools, loop.Shape = &pipeline, t.request
	loop.Mend = func(_ context.Context, failure error) error { return failure }
	loop.GoOn = func(_ context.Context, answer *model.Message) (bool, error) {
		outcomes := t.outcomes
		t.outcomes, words, asked = nil, strings.TrimSpace(words+"\n"+answer.Content.Text()), asked+1
		if answer.StopReason != model.StopEnd && answer.StopReason != model.StopToolUse {
			return false, errors.New("its answer ended with " + answer.StopReason)
		}
		unfinished := slices.ContainsFunc(outcomes, func(o tool.Outcome) bool { return o.IsError }) || outcomes != nil && words == "" && c.kind == journal.BySummary
		return unfinished && asked < 2, t.checkBudget()
	}
	said := t.result.Text
	t.aside = true
	defer func() { t.aside, t.result.Text = false, said }()
	err = loop.Run(ctx)
	return words, err
}

// resumeNote returns the note that carries the work over, if one is due.
func (t *turn) resumeNote() []*journal.Entry {
	if t.log.resumeDue == nil {
		return nil
	}
	now := recall.Present{
		Compaction: *t.log.resumeDue, Step: t.log.window.Step(), Mode: string(t.guard.Setup().Policy.Mode), Cwd: t.log.workspace.Cwd(),
		Budget: min(t.room()/4, maxPinned) * window.BytesPerToken,
	}
	now.Pin = t.keepAsFile
	for _, p := range t.log.processes {
		now.Running = append(now.Running, p.Command)
	}
	slices.Sort(now.Running)
	t.resumed = t.log.facts.Resume(now)
	note := lastingEntry(t.resumed)
	note.IsResume = true
	return []*journal.Entry{note}
}
