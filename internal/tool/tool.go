// Package tool defines what a tool is, and the one pipeline that every call
// takes. The tools themselves are in the packages below it.
package tool

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"goppi/internal/base/codec"
	"goppi/internal/guard/permission"
	"goppi/internal/model"
)

// A Tool is something that the model can call.
type Tool struct {
	Name        string
	Description string
	Schema      string // a JSON Schema of the input, with an object at its root
	// Deferred tools are left out of requests until ToolSearch loads them.
	Deferred bool
	// Uncapped tools keep their own output within bounds.
	Uncapped bool
	// Chained tools stop at a failure, as commands joined by && do: the calls
	// to them that follow in the same answer are not run.
	Chained bool
	// Prepare turns input that fits Schema into an action. It changes nothing.
	Prepare func(input codec.Raw) (Action, error)

	compile  sync.Once
	compiled *jsonschema.Resolved
	broken   error
}

// Spec returns the tool as the model sees it.
func (t *Tool) Spec() model.ToolSpec {
	return model.ToolSpec{Name: t.Name, Description: strings.TrimSpace(t.Description), Schema: codec.Encode(codec.Raw(t.Schema)), Deferred: t.Deferred}
}

// An Action is a call that is ready to be judged and, if allowed, run.
type Action struct {
	Effects permission.Effects
	// Run must return promptly once ctx is done. The model reads its error.
	Run func(ctx context.Context) (Result, error)
}

// A Result is what came of a call.
type Result struct {
	Content  model.Content // for the model
	Data     any           // for screens, hooks and programs, in Claude Code's shape
	IsError  bool
	ExitCode *int // of a command that ran to its end
	// Unfinished stops a chain, as an error does, although nothing went wrong.
	Unfinished bool
	// Saw lists the files whose content the model now knows. It takes effect
	// only when the result is recorded, since an early call may be thrown away.
	Saw []Stamp
}

// Textf returns a result that consists of text.
func Textf(format string, args ...any) Result {
	return Result{Content: model.Content{model.Text(fmt.Sprintf(format, args...))}}
}

// Typed adapts a function of a decoded input for use as Tool.Prepare.
func Typed[In any](prepare func(In) (Action, error)) func(codec.Raw) (Action, error) {
	return func(input codec.Raw) (Action, error) {
		var in In
		if err := codec.Decode(input, &in); err != nil {
			return Action{}, codec.Explain(err)
		}
		return prepare(in)
	}
}
