package tool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"goppi/internal/base/codec"
	"goppi/internal/base/text"
	"goppi/internal/guard"
	"goppi/internal/guard/hook"
	"goppi/internal/guard/permission"
	"goppi/internal/model"
)

// A Pipeline is the one way from a call to its result: validate, PreToolUse,
// rules, mode or classifier, ask, run, cap the output, PostToolUse. No tool asks
// or refuses by itself.
type Pipeline struct {
	Tools   []*Tool
	Guard   *guard.Guard
	Outputs *Outputs
	// Starting is told of each call that is about to run. If it fails, the call
	// does not run.
	Starting func(call model.Block, effects permission.Effects) error
}

// An Outcome is the one result that every call gets.
type Outcome struct {
	Call model.Block
	Result
	// Touched are the files that the call has read or changed.
	Touched []string
	Denied  bool   // for want of permission
	Halt    string // why a hook ends the turn
	Abort   bool   // and does so as an interrupt
	// Deferred is set when a hook has put the call off. It has no result yet, nor have those behind it.
	Deferred bool

	// rest is set, and nothing else, when a call that began as read-only was
	// rewritten into one that is not. It must be called in the call's turn.
	rest func(context.Context) Outcome
}

// Block returns the outcome as the model is sent it.
func (o Outcome) Block() model.Block {
	return model.Block{Type: model.TypeToolResult, ToolUseID: o.Call.ID, Content: o.Content, IsError: o.IsError}
}

// Failed returns the outcome of a call that gave only an error.
func Failed(call model.Block, message string) Outcome {
	result := Textf("%s", message)
	result.IsError = true
	return Outcome{Call: call, Result: result}
}

// A job is a call that has been looked at and has not run.
type job struct {
	call   model.Block
	tool   *Tool
	input  codec.Raw // valid, and perhaps rewritten
	action Action
	err    error        // why it cannot run
	early  bool         // it runs beside others
	hooks  hook.Outcome // of PreToolUse
}

// readOnly holds for a call that cannot run, too.
func (j *job) readOnly() bool { return j.err != nil || j.action.Effects.ReadOnly }

func (j *job) chained() bool { return j.tool != nil && j.tool.Chained }

func (j *job) guarded() guard.Call {
	return guard.Call{ID: j.call.ID, Call: permission.Call{Tool: j.tool.Name, Input: j.input, Effects: j.action.Effects}}
}

func (p *Pipeline) prepare(call model.Block) *job {
	j := &job{call: call, tool: find(p.Tools, call.Name)}
	switch {
	case j.tool == nil:
		j.err = fmt.Errorf("there is no tool named %s. The tools are: %s", call.Name, strings.Join(Names(p.Tools), ", "))
	case call.Fault != "":
		j.err = errors.New(call.Fault)
	default:
		return j.with(call.Input)
	}
	return j
}

// with returns the job that has the given input.
func (j *job) with(input codec.Raw) (next *job) {
	next = &job{call: j.call, tool: j.tool, early: j.early, hooks: j.hooks}
	defer RecoverTo(&next.err)
	if next.input, next.err = j.tool.validate(input); next.err != nil {
		next.err = fmt.Errorf("invalid input: %w", next.err)
	} else {
		next.action, next.err = j.tool.Prepare(next.input)
	}
	return next
}

// run takes a job through the pipeline.
func (p *Pipeline) run(ctx context.Context, j *job) Outcome {
	if p.Guard.Refresh(ctx) && j.err == nil {
		j = j.with(j.input)
	}
	if j.err != nil {
		return p.capped(j, Failed(j.call, j.err.Error()))
	}
	switch j.hooks = p.Guard.FireFor(ctx, hook.PreToolUse, j.guarded(), nil); {
	case j.hooks.Halt != "":
		return p.refused(j, guard.Ruling{Refusal: "Not run: a hook stopped the work: " + j.hooks.Halt, Halt: j.hooks.Halt})
	case j.hooks.Block:
		return p.refused(j, guard.Ruling{Refusal: "Not run: a hook refused it: " + j.hooks.Reason})
	case j.hooks.Permission == "defer":
		return Outcome{Call: j.call, Deferred: true}
	}
	return p.proceed(ctx, j, j.hooks.UpdatedInput, p.judge)
}

func (p *Pipeline) judge(ctx context.Context, j *job) Outcome {
	switch ruling := p.Guard.Judge(ctx, j.guarded(), j.hooks); {
	case ruling.Refusal != "" && ctx.Err() == nil:
		return p.refused(j, ruling)
	case ruling.Input != nil:
		return p.proceed(ctx, j, ruling.Input, p.recheck)
	}
	return p.proceed(ctx, j, nil, p.perform)
}

func (p *Pipeline) recheck(ctx context.Context, j *job) Outcome {
	if ruling := p.Guard.Recheck(j.guarded()); ruling.Refusal != "" {
		return p.refused(j, ruling)
	}
	return p.perform(ctx, j)
}

// proceed goes on to the next stage, with the input that a hook may have put in the call's place.
func (p *Pipeline) proceed(ctx context.Context, j *job, input codec.Raw, stage func(context.Context, *job) Outcome) Outcome {
	if input != nil {
		j = j.with(input)
	}
	switch {
	case ctx.Err() != nil: // the hooks were cut short, and have approved nothing
		return Failed(j.call, notRunStopped)
	case j.err != nil:
		return p.capped(j, Failed(j.call, "A hook rewrote this call: "+j.err.Error()))
	case j.early && !j.readOnly():
		j.early = false
		return Outcome{rest: func(ctx context.Context) Outcome { return stage(ctx, j) }}
	}
	return stage(ctx, j)
}

func (p *Pipeline) refused(j *job, r guard.Ruling) Outcome {
	o := Failed(j.call, r.Refusal)
	o.Denied, o.Halt, o.Abort = true, r.Halt, r.Abort
	return p.capped(j, o)
}

// perform runs a job that has permission.
func (p *Pipeline) perform(ctx context.Context, j *job) Outcome {
	started := j.call
	started.Input = j.input
	if err := p.Starting(started, j.action.Effects); err != nil {
		return Failed(j.call, "Not run: "+err.Error())
	}
	if len(j.action.Effects.Writes) > 0 {
		defer p.Guard.Sandbox.Excuse()()
	}
	began := time.Now()
	result, err := j.execute(ctx)
	o := Outcome{Call: j.call, Result: result}
	switch {
	case err != nil && ctx.Err() != nil:
		return Failed(j.call, interrupted)
	case err != nil:
		o = Failed(j.call, err.Error())
	case len(result.Saw) > 0:
		o.Touched = j.action.Effects.Reads
	}
	if err == nil {
		o.Touched = slices.Concat(o.Touched, j.action.Effects.Writes)
	}
	return p.after(ctx, j, p.capped(j, o), time.Since(began))
}

func (j *job) execute(ctx context.Context) (result Result, err error) {
	defer RecoverTo(&err)
	return j.action.Run(ctx)
}

// RecoverTo makes a tool's panic cost one call and not the session.
func RecoverTo(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the tool crashed: %v", cause)
	}
}

// capped returns an outcome whose content is bounded and that every API accepts.
func (p *Pipeline) capped(j *job, o Outcome) Outcome {
	o.Content = slices.DeleteFunc(o.Content, func(b model.Block) bool {
		return b.Type == model.TypeText && text.Blank(b.Text) || b.Type != model.TypeText && o.IsError
	})
	if len(o.Content) == 0 {
		o.Content = model.Content{model.Text("(no output)")}
	}
	for i := range o.Content {
		b := &o.Content[i]
		if len(b.Text) > p.Outputs.Limit && (j.tool == nil || !j.tool.Uncapped) {
			b.Text = p.Outputs.Shorten(b.Text)
		}
		b.Text = text.Clean(b.Text)
	}
	return o
}

func find(tools []*Tool, name string) *Tool {
	if i := slices.IndexFunc(tools, func(t *Tool) bool { return t.Name == permission.CurrentName(name) }); i >= 0 {
		return tools[i]
	}
	return nil
}

// Names returns the tools' names.
func Names(tools []*Tool) []string {
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.Name
	}
	return names
}
