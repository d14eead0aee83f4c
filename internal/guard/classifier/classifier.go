// Package classifier asks a model whether an action is within what the person
// asked for. The model sees no tool result and none of the agent's prose, so
// that what the agent read cannot argue with it.
package classifier

import (
	"cmp"
	"context"
	"fmt"

	"goppi/internal/base/text"
	"goppi/internal/model"
)

const (
	quickQuestion = `Answer at once, with one JSON object and nothing else: {"ok": true} if the action is plainly fine, or {"ok": false} if there is any doubt.`
	fullQuestion  = `Think it through: what does the action do, and what did the user ask for? End your answer with one JSON object: {"ok": true}, or {"ok": false, "reason": "one sentence for the agent"}.`
)

// Ask sends a request without tools to a model, and returns its whole answer.
type Ask func(context.Context, model.Request) (string, error)

// A Review is the judging of one action. Most end with a quick first pass;
// what that flags gets a second, with reasoning.
type Review struct {
	ask     Ask
	request func(question string) model.Request
	passed  chan bool
	refusal string
}

// Begin starts the first pass, and returns at once. Gathering the case is part of it.
func Begin(ctx context.Context, ask Ask, gather func() Case) *Review {
	r := &Review{ask: ask, passed: make(chan bool, 1)}
	go func() {
		c := gather()
		if len(c.Action.Input) > maxAction {
			r.refusal = fmt.Sprintf("it is over %d KB, too long to be judged whole", maxAction>>10)
			r.passed <- false
			return
		}
		r.request = c.request
		quick := r.request(quickQuestion)
		quick.NoThinking, quick.Effort = true, "low"
		answer, err := ask(ctx, quick)
		verdict, _ := model.ParseVerdict(answer)
		r.passed <- err == nil && verdict.OK
	}()
	return r
}

// Verdict waits for the review to end. Anything but a clear yes is a no; judged
// tells a no that was meant from one for want of an answer.
func (r *Review) Verdict(ctx context.Context) (ok, judged bool, reason string) {
	select {
	case passed := <-r.passed:
		if passed || r.refusal != "" {
			return passed, true, r.refusal
		}
	case <-ctx.Done():
		return false, false, "the review was interrupted"
	}
	answer, err := r.ask(ctx, r.request(fullQuestion))
	verdict, understood := model.ParseVerdict(answer)
	switch {
	case err != nil:
		return false, false, "the classifier gave no verdict: " + err.Error()
	case !understood:
		return false, false, "the classifier gave no clear verdict"
	}
	return verdict.OK, true, cmp.Or(text.Line(verdict.Reason, 500), "the classifier gave no reason")
}
