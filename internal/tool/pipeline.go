package tool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"goppi/internal/base/text"
	"goppi/internal/guard/permission"
	"goppi/internal/model"
)

// A Pipeline is the one way from a call to its result: validate, decide, run,
// cap the output. No tool asks or refuses by itself.
type Pipeline struct {
	Tools   []*Tool
	Policy  *permission.Policy
	Outputs *Outputs
	// Starting is told of each call that is about to run. If it fails, the call
	// does not run.
	Starting func(call model.Block, effects permission.Effects) error
}

// An Outcome is the one result that every call gets.
type Outcome struct {
	Call model.Block
	Result
	Denied bool // for want of permission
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
	action Action
	err    error // why it cannot run
}

// readOnly holds for a call that cannot run, too.
func (j *job) readOnly() bool { return j.err != nil || j.action.Effects.ReadOnly }

func (j *job) chained() bool { return j.tool != nil && j.tool.Chained }

func (p *Pipeline) prepare(call model.Block) *job {
	j := &job{call: call, tool: find(p.Tools, call.Name)}
	switch {
	case j.tool == nil:
		j.err = fmt.Errorf("there is no tool named %s. The tools are: %s", call.Name, strings.Join(Names(p.Tools), ", "))
	case call.Fault != "":
		j.err = errors.New(call.Fault)
	default:
		defer recoverTo(&j.err)
		input, err := j.tool.validate(call.Input)
		if err != nil {
			j.err = fmt.Errorf("invalid input: %w", err)
			break
		}
		j.action, j.err = j.tool.Prepare(input)
	}
	return j
}

func (p *Pipeline) run(ctx context.Context, j *job) Outcome {
	if j.err != nil {
		return p.capped(j, Failed(j.call, j.err.Error()))
	}
	if decision := p.Policy.Decide(j.tool.Name, j.action.Effects); decision.Verdict != permission.Allow {
		outcome := Failed(j.call, decision.Refusal())
		outcome.Denied = true
		return outcome
	}
	if err := p.Starting(j.call, j.action.Effects); err != nil {
		return Failed(j.call, "Not run: "+err.Error())
	}
	result, err := j.execute(ctx)
	switch {
	case err != nil && ctx.Err() != nil:
		return Failed(j.call, interrupted)
	case err != nil:
		return p.capped(j, Failed(j.call, err.Error()))
	}
	return p.capped(j, Outcome{Call: j.call, Result: result})
}

func (j *job) execute(ctx context.Context) (result Result, err error) {
	defer recoverTo(&err)
	return j.action.Run(ctx)
}

// recoverTo makes a tool's panic cost one call and not the session.
func recoverTo(err *error) {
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
