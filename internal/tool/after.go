package tool

import (
	"context"
	"strings"
	"time"

	"goppi/internal/base/codec"
	"goppi/internal/guard/hook"
	"goppi/internal/model"
)

// after gives the hooks a call's outcome, which they may comment on or replace.
func (p *Pipeline) after(ctx context.Context, j *job, o Outcome, took time.Duration) Outcome {
	event, facts := hook.PostToolUse, map[string]any{"tool_response": o.Data, "duration_ms": took.Milliseconds()}
	if o.IsError {
		event, facts = hook.PostToolUseFailure, map[string]any{"error": o.Content.Text(), "is_interrupt": false, "duration_ms": took.Milliseconds()}
	}
	said := p.Guard.FireFor(ctx, event, j.guarded(), facts)
	if ctx.Err() != nil && !o.IsError && p.Guard.Listens(event) { // one of them may have been there to redact it
		return Failed(j.call, "The call was done, but the user interrupted before its result was checked.")
	}
	replacement := said.UpdatedOutput
	if replacement == nil && strings.HasPrefix(j.tool.Name, "mcp__") {
		replacement = said.UpdatedMCPOutput
	}
	if replacement != nil && !o.IsError {
		o.Content, o.Data = contentOf(replacement), replacement
		o = p.capped(j, o)
	}
	if said.Block {
		p.Guard.Tell("A hook on your " + j.tool.Name + " call says: " + said.Reason)
	}
	o.Halt = said.Halt
	return o
}

// contentOf renders a replaced result: text, content blocks, or one of the
// shapes of Result.Data. Any other is shown as it is, so that what a hook meant
// to hide stays hidden.
func contentOf(replacement codec.Raw) model.Content {
	var blocks model.Content
	if codec.Decode(replacement, &blocks) == nil {
		return model.Content{model.Text(blocks.Text())}
	}
	var shape struct {
		Stdout  *string       `json:"stdout"`
		Stderr  string        `json:"stderr"`
		Content model.Content `json:"content"`
		File    struct {
			Content model.Content `json:"content"`
		} `json:"file"`
	}
	text := replacement.String()
	switch err := codec.Decode(replacement, &shape); {
	case err != nil:
	case shape.Stdout != nil:
		text = strings.TrimSpace(*shape.Stdout + "\n" + shape.Stderr)
	case shape.Content != nil || shape.File.Content != nil:
		text = append(shape.Content, shape.File.Content...).Text()
	}
	return model.Content{model.Text(text)}
}
