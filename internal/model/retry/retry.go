// Package retry gets one whole answer out of unreliable servers. It is goppi's
// only retry layer: every further attempt is announced, and all are bounded.
package retry

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"goppi/internal/model"
)

const (
	// maxWait is the longest Retry-After worth sitting out.
	maxWait = 2 * time.Minute
	// quickRetries apply when there is a better way on than waiting: another
	// model, or telling the user that a server has never answered at all.
	quickRetries = 2
	// brokenStreams in a row earn an unstreamed try.
	brokenStreams = 2
	maxRaises     = 3
)

// An Answer is a message, and what it cost.
type Answer struct {
	*model.Message
	Cost *float64 // in US dollars; nil if the price is unknown
}

// A Notice announces a further attempt.
type Notice struct {
	Text string
	// The rest is set when the same request is sent again after a failure.
	Attempt, Of int
	Delay       time.Duration
	Fault       model.Fault
	Status      int
}

// An Observer follows the attempts at one answer.
type Observer struct {
	// Begin is called before each attempt. What earlier ones said is void.
	Begin func() model.Listener
	// Discard is told of a billed answer that is thrown away. An error from it
	// ends the call.
	Discard func(Answer) error
	Notify  func(Notice)
}

// A Caller sends a conversation's requests, one at a time.
type Caller struct {
	Options Options
	// Targets is the model and then its fallbacks.
	Targets []*model.Target

	current  int
	answered bool
}

// Target returns the model in use.
func (c *Caller) Target() *model.Target { return c.Targets[c.current] }

// Reset goes back from a fallback to the first model.
func (c *Caller) Reset() { c.current = 0 }

// Call returns the answer to a request's system prompt, tools and messages. If
// ctx ends first, it returns the part that had arrived and ctx's error.
func (c *Caller) Call(ctx context.Context, req model.Request, o Observer) (Answer, error) {
	for {
		answer, err := c.callTarget(ctx, req, o)
		failure, ok := errors.AsType[*model.Error](err)
		if !ok || c.current == len(c.Targets)-1 || !anotherModelMayHelp(failure) {
			return answer, err
		}
		failed := c.Target().Name
		c.current++
		o.Notify(Notice{Text: fmt.Sprintf("%s failed (%v); going on with %s", failed, err, c.Target().Name)})
	}
}

func anotherModelMayHelp(e *model.Error) bool {
	return e.Retry || e.Fault == model.Overloaded || e.Fault == model.NotFound || e.Fault == model.QuotaSpent
}

// callTarget raises the output limit until the answer fits.
func (c *Caller) callTarget(ctx context.Context, req model.Request, o Observer) (Answer, error) {
	target, opts := c.Target(), c.Options
	req.Effort, req.NoThinking, req.ThinkingBudget = target.Info.Effort(opts.Effort), opts.NoThinking, opts.ThinkingBudget
	req.CacheTTL, req.NoCache = opts.CacheTTL, opts.NoCache
	req.MaxTokens = opts.firstLimit(target, req.Effort)

	answer, err := c.persist(ctx, req, o)
	if opts.guessedTooHigh(target, err) {
		target.Info.Output, req.MaxTokens = modestLimit, modestLimit
		o.Notify(Notice{Text: fmt.Sprintf("%v; trying an output limit of %d", err, modestLimit)})
		answer, err = c.persist(ctx, req, o)
	}
	if req.Effort != "" && model.FaultOf(err) == model.Invalid && strings.Contains(err.Error(), "effort") {
		target.Info.Efforts, req.Effort = []string{}, ""
		o.Notify(Notice{Text: fmt.Sprintf("%v; trying without an effort level", err)})
		answer, err = c.persist(ctx, req, o)
	}
	for raises := 0; err == nil && answer.StopReason == model.StopMaxTokens && raises < maxRaises; raises++ {
		higher := opts.higherLimit(target, req.MaxTokens, *answer.Usage)
		if higher <= req.MaxTokens {
			break
		}
		if err := o.Discard(answer); err != nil {
			return Answer{}, err
		}
		req.MaxTokens = higher
		o.Notify(Notice{Text: fmt.Sprintf("the answer reached the output limit; asking again with a limit of %d tokens", higher)})
		cutOff := answer
		if answer, err = c.persist(ctx, req, o); model.FaultOf(err) == model.Invalid {
			cutOff.Usage, cutOff.Cost = &model.Usage{}, new(0.0) // counted above
			return cutOff, nil                                   // the server has no higher limit
		}
	}
	return answer, err
}

// persist sends the same request until it is answered or hopeless.
func (c *Caller) persist(ctx context.Context, req model.Request, o Observer) (Answer, error) {
	broken := 0
	for attempt := 1; ; attempt++ {
		req.Unstreamed = broken == brokenStreams
		answer, err := c.attempt(ctx, &req, o.Begin())
		failure, failed := errors.AsType[*model.Error](err)
		if !failed {
			return answer, err
		}
		if answer.Message != nil && *answer.Usage != (model.Usage{}) {
			if err := o.Discard(answer); err != nil {
				return Answer{}, err
			}
		}
		// A server that refuses only the unstreamed form deserves more streams.
		retry := failure.Retry || req.Unstreamed && failure.Fault == model.Invalid
		if broken++; failure.Fault != model.Broken || req.Unstreamed {
			broken = 0
		}
		limit := c.retries(failure)
		if !retry || attempt > limit {
			return Answer{}, err
		}
		delay := backoff(attempt, failure)
		if delay > maxWait {
			failure.Message += fmt.Sprintf(" (the server asks to wait %s, which is too long to sit out)", delay.Round(time.Second))
			return Answer{}, err
		}
		o.Notify(Notice{
			Text:    fmt.Sprintf("%v; retry %d of %d in %s", err, attempt, limit, delay.Round(100*time.Millisecond)),
			Attempt: attempt, Of: limit, Delay: delay, Fault: failure.Fault, Status: failure.Status,
		})
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return Answer{}, context.Cause(ctx)
		}
	}
}

func (c *Caller) retries(failure *model.Error) int {
	if c.current < len(c.Targets)-1 || failure.Fault == model.Unreachable && !c.answered {
		return min(c.Options.Retries, quickRetries)
	}
	return c.Options.Retries
}

func backoff(attempt int, failure *model.Error) time.Duration {
	if failure.RetryAfter > 0 {
		return failure.RetryAfter
	}
	// Half a second, doubling to 32, less up to a quarter so that sessions spread out.
	delay := 500 * time.Millisecond << min(attempt-1, 6)
	return delay - rand.N(delay/4)
}
