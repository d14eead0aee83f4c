package session

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"goppi/internal/guard/classifier"
	"goppi/internal/model"
	"goppi/internal/model/retry"
	"goppi/internal/store/journal"
)

// sideRetries is low, since the work waits for a side call.
const sideRetries = 3

// sideCall gets the text of a whole sideAnswer.
func (s *Session) sideCall(ctx context.Context, name string, req model.Request) (string, error) {
	answer, err := s.sideAnswer(ctx, name, req)
	if err != nil {
		return "", err
	}
	if answer.StopReason != model.StopEnd {
		return "", errors.New("its answer ended with " + answer.StopReason)
	}
	return answer.Content.Text(), nil
}

// ErrNoModel means that no model, or no key for it, was found.
var ErrNoModel = errors.New("no model")

// AskOnce is a side call without a session.
func AskOnce(ctx context.Context, c Config, name string, req model.Request) (string, error) {
	own, err := c.Resolver.Resolve(ctx, cmp.Or(name, c.DefaultModel))
	if err != nil {
		return "", errors.Join(ErrNoModel, err)
	}
	caller, err := c.sideCaller(ctx, name, own, func() *model.Target { return c.Resolver.Small(ctx, own) }, req)
	if err != nil {
		return "", err
	}
	answer, err := caller.Call(ctx, req, retry.Observer{Begin: deafListener, Discard: func(retry.Answer) error { return nil }, Notify: func(retry.Notice) {}})
	if err != nil {
		return "", err
	}
	return answer.Content.Text(), nil
}

func deafListener() model.Listener {
	return model.Listener{Delta: func(string, string) {}, Call: func(model.Block) {}}
}

// sideCaller asks the named model, or else the provider's small one, or else the session's own.
func (c Config) sideCaller(ctx context.Context, name string, own *model.Target, small func() *model.Target, req model.Request) (*retry.Caller, error) {
	caller := &retry.Caller{Options: c.Request, Targets: []*model.Target{c.Resolver.Twin(own)}}
	caller.Options.Effort, caller.Options.NoThinking, caller.Options.ThinkingBudget = req.Effort, req.NoThinking, 0
	caller.Options.Retries = min(caller.Options.Retries, sideRetries)
	if name != "" {
		named, err := c.Resolver.Resolve(ctx, name)
		caller.Targets[0] = named
		return caller, err
	}
	if small := small(); small != nil && small.Name != own.Name {
		caller.Targets = slices.Insert(caller.Targets, 0, c.Resolver.Twin(small))
	}
	return caller, nil
}

// sideAnswer gets an answer that is no part of the conversation.
func (s *Session) sideAnswer(ctx context.Context, name string, req model.Request) (*model.Message, error) {
	caller, err := s.config.sideCaller(ctx, name, &s.targets[0], s.small, req)
	if err != nil {
		return nil, err
	}
	bill := func(answer retry.Answer) error {
		info := caller.Target().Info
		return s.do(func() error {
			if s.spent.add(info, answer); !s.log.begun {
				return nil // a journal starts with its header
			}
			return s.log.record(&journal.Entry{Type: journal.TypeSideCall, Model: answer.Model, Usage: answer.Usage, CostUSD: answer.Cost})
		})
	}
	answer, err := caller.Call(ctx, req, retry.Observer{
		Begin:   deafListener,
		Discard: bill,
		Notify:  func(n retry.Notice) { s.emit(Event{Kind: Retrying, Retry: &n}) },
	})
	if err != nil {
		return nil, err
	}
	return answer.Message, bill(answer)
}

func (s *Session) deeds() []classifier.Deed {
	found := make(chan []classifier.Deed, 1)
	if s.do(func() error { found <- slices.Clip(s.log.deeds); return nil }) != nil {
		return nil
	}
	return <-found
}
