package session

import (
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

// sideCall gets the text of an answer that is no part of the conversation: from
// the named model, or else the provider's small one, or else the session's own.
func (s *Session) sideCall(ctx context.Context, name string, req model.Request) (string, error) {
	resolver, own := s.config.Resolver, &s.targets[0]
	caller := retry.Caller{Options: s.config.Request, Targets: []*model.Target{resolver.Twin(own)}}
	caller.Options.Effort, caller.Options.NoThinking, caller.Options.ThinkingBudget = req.Effort, req.NoThinking, 0
	caller.Options.Retries = min(caller.Options.Retries, sideRetries)
	if name != "" {
		named, err := resolver.Resolve(ctx, name)
		if err != nil {
			return "", err
		}
		caller.Targets[0] = named
	} else if small := s.small(); small != nil && small.Name != own.Name {
		caller.Targets = slices.Insert(caller.Targets, 0, resolver.Twin(small))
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
		Begin: func() model.Listener {
			return model.Listener{Delta: func(string, string) {}, Call: func(model.Block) {}}
		},
		Discard: bill,
		Notify:  func(n retry.Notice) { s.emit(Event{Kind: Retrying, Retry: &n}) },
	})
	if err != nil {
		return "", err
	}
	if err := bill(answer); err != nil {
		return "", err
	}
	if answer.StopReason != model.StopEnd {
		return "", errors.New("its answer ended with " + answer.StopReason)
	}
	return answer.Content.Text(), nil
}

func (s *Session) deeds() []classifier.Deed {
	found := make(chan []classifier.Deed, 1)
	if s.do(func() error { found <- slices.Clip(s.log.deeds); return nil }) != nil {
		return nil
	}
	return <-found
}
