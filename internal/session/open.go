package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/google/uuid"

	"goppi/internal/base/git"
	"goppi/internal/model"
	"goppi/internal/model/retry"
	"goppi/internal/tool"
)

// Open starts or resumes a session. A new one leaves no trace before its first prompt.
func Open(ctx context.Context, c Config) (*Session, error) {
	s := &Session{config: c, inbox: make(chan message, 256), closed: make(chan struct{}), spent: Spending{}, served: map[string]int{}}
	s.wake, s.awaited, s.newGoal = make(chan struct{}, 1), map[string]bool{}, c.Gating.Goal
	s.forgetInstructions()
	s.log = &recorder{state: newState(tool.NewWorkspace(c.root(), c.folders().Home)), feed: &s.feed}
	if repo, ok := git.Find(c.root()); ok {
		s.log.repo = &repo
	}
	if err := s.setUp(ctx); err != nil {
		err = errors.Join(err, s.log.close())
		if c.Fork && s.log.journal != nil {
			err = errors.Join(err, os.Remove(s.log.path))
		}
		return nil, err
	}
	go s.own()
	return s, nil
}

func (s *Session) setUp(ctx context.Context) error {
	if err := s.load(); err != nil {
		return err
	}
	if err := s.chooseModels(ctx); err != nil {
		return err
	}
	s.transcript = s.log.path
	s.small = sync.OnceValue(func() *model.Target { return s.config.Resolver.Small(context.WithoutCancel(ctx), &s.targets[0]) })
	if err := s.equip(); err != nil {
		return err
	}
	return s.recover()
}

// load settles which session this is, and reads its journal if it has one.
func (s *Session) load() error {
	c, store := s.config, Store(s.config.folders().Data)
	s.log.id = uuid.NewString()
	if c.ID != "" {
		id, err := uuid.Parse(c.ID)
		if err != nil {
			return fmt.Errorf("session id %q is not a UUID", c.ID)
		}
		if s.log.id = id.String(); store.ByID(c.root(), s.log.id) != nil {
			return fmt.Errorf("session %s exists already; go on with it with --resume", id)
		}
	}
	if !c.Unsaved {
		s.log.path = store.Path(c.root(), s.log.id)
	}
	source, err := c.findSource(store)
	switch {
	case err != nil:
		return err
	case source != nil:
		return s.reopen(source)
	case c.Continue:
		s.log.notice("this folder has no earlier session, so a new one begins")
	}
	return nil
}

func (s *Session) chooseModels(ctx context.Context) error {
	c := s.config
	s.caller = &retry.Caller{Options: c.Request}
	for i, name := range append([]string{cmp.Or(c.Model, s.log.model, c.DefaultModel)}, c.Fallbacks...) {
		target, err := c.Resolver.Resolve(ctx, name)
		if err != nil && i == 0 && c.Model+s.log.model == "" && c.DefaultIsClaudes {
			// That setting was made for Claude Code, which has a login of its own.
			if other, otherErr := c.Resolver.Resolve(ctx, ""); otherErr == nil {
				s.log.notice(fmt.Sprintf("the model setting is passed over (%v); using %s", err, other.Name))
				target, err = other, nil
			}
		}
		switch {
		case err != nil && i > 0:
			return fmt.Errorf("fallback model: %w", err)
		case err != nil && c.Model == "" && s.log.model != "":
			return fmt.Errorf("%w; or go on with another model, with --model", err)
		case err != nil:
			return err
		case c.MaxBudget > 0 && target.Info.Price == nil:
			return fmt.Errorf("a budget cannot be kept, as the price of %s is unknown; set goppi.models[%q].price", target.Name, target.Name)
		case i == 0 || target.Name != s.caller.Targets[0].Name:
			s.caller.Targets, s.targets = append(s.caller.Targets, target), append(s.targets, *target)
		}
	}
	return nil
}
