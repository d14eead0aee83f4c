// Package agent is the loop: shape a request, call the model, run its tools,
// decide whether to stop. It knows no storage, front end or feature.
package agent

import (
	"context"
	"slices"

	"goppi/internal/model"
	"goppi/internal/model/retry"
	"goppi/internal/tool"
)

// A Loop runs turns. An error from any of its functions ends the turn.
type Loop struct {
	Caller   *retry.Caller
	Observer retry.Observer
	Tools    *tool.Pipeline

	// Shape returns the next request.
	Shape func(context.Context) (model.Request, error)
	// Mend changes the history after a failed request and returns nil, or
	// returns the failure if it cannot.
	Mend func(ctx context.Context, failure error) error
	// Answered and Finished record an answer and the outcome of each of its calls.
	Answered func(retry.Answer) error
	Finished func(tool.Outcome) error
	// GoOn decides, once an answer's calls have results, whether to ask again.
	GoOn func(context.Context, *model.Message) (bool, error)
}

// Run works until GoOn says to stop, something fails, or ctx ends. Unless
// recording failed, every recorded call has a result by then.
func (l *Loop) Run(ctx context.Context) error {
	for {
		if more, err := l.step(ctx); !more || err != nil {
			return err
		}
	}
}

func (l *Loop) step(ctx context.Context) (more bool, err error) {
	request, err := l.Shape(ctx)
	if err != nil {
		return false, err
	}

	batch := l.Tools.NewBatch(ctx)
	defer batch.Discard()
	observer := l.Observer
	observer.Begin = func() model.Listener {
		batch.Restart()
		listener := l.Observer.Begin()
		listener.Call = batch.Offer
		return listener
	}
	answer, failure := l.Caller.Call(ctx, request, observer)
	if failure != nil && ctx.Err() == nil {
		return true, l.Mend(ctx, failure)
	}
	if answer.Message == nil {
		return false, failure
	}
	if failure != nil || answer.StopReason == model.StopRefusal {
		keepOnlyText(answer.Message)
	}
	if err := l.Answered(answer); err != nil {
		return false, err
	}

	for outcome := range batch.Finish(answer.Content.Calls()) {
		if err := l.Finished(outcome); err != nil {
			return false, err
		}
	}
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	return l.GoOn(ctx, answer.Message)
}

// keepOnlyText is for an answer that was broken off: its thinking may be
// unsigned, and its calls must not run.
func keepOnlyText(m *model.Message) {
	m.Content = slices.DeleteFunc(m.Content, func(b model.Block) bool { return b.Type != model.TypeText })
	m.Origin = ""
}
