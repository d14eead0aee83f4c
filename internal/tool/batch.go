package tool

import (
	"bytes"
	"context"
	"iter"

	"goppi/internal/model"
)

const (
	maxSideBySide = 10

	interrupted   = "Interrupted by the user."
	notRunStopped = "Not run: the user interrupted."
	notRunChain   = "Not run, because an earlier command in the same answer failed or has not finished."
)

// A Batch runs the calls of one answer. Read-only calls run side by side, and
// may start while the answer still streams. Any other call runs alone, after
// everything before it has been recorded.
type Batch struct {
	pipeline *Pipeline
	turn     context.Context
	slots    chan struct{}

	started []*running // a prefix of the answer's calls
	blocked bool       // an offered call must wait, and so must all after it
}

type running struct {
	*job
	cancel  context.CancelFunc
	outcome chan Outcome
}

// NewBatch returns an empty batch whose calls end with ctx.
func (p *Pipeline) NewBatch(ctx context.Context) *Batch {
	return &Batch{pipeline: p, turn: ctx, slots: make(chan struct{}, maxSideBySide)}
}

// Offer starts the answer's next call early, if that can do no harm.
func (b *Batch) Offer(call model.Block) {
	if b.blocked {
		return
	}
	j := b.pipeline.prepare(call)
	if b.blocked = !j.readOnly() || j.chained() && j.err != nil; !b.blocked {
		b.start(j)
	}
}

func (b *Batch) start(j *job) {
	ctx, cancel := context.WithCancel(b.turn)
	r := &running{job: j, cancel: cancel, outcome: make(chan Outcome, 1)}
	b.started = append(b.started, r)
	go func() {
		defer cancel()
		select {
		case b.slots <- struct{}{}:
			r.outcome <- b.pipeline.run(ctx, j)
			<-b.slots
		case <-ctx.Done():
		}
	}()
}

// Discard stops the calls that were started, and forgets them.
func (b *Batch) Discard() { b.keep(0) }

func (b *Batch) keep(n int) {
	for _, r := range b.started[n:] {
		r.cancel()
	}
	b.started, b.blocked = b.started[:n], false
}

// Finish runs the calls of the whole answer and yields their outcomes, in order.
func (b *Batch) Finish(calls []model.Block) iter.Seq[Outcome] {
	return func(yield func(Outcome) bool) {
		early := 0
		for early < min(len(calls), len(b.started)) && sameCall(calls[early], b.started[early].call) {
			early++
		}
		b.keep(early)

		chainBroken := false
		for i := range calls {
			j, outcome := b.next(calls, i, chainBroken)
			chainBroken = chainBroken || j.chained() && (outcome.IsError || outcome.Unfinished)
			if !yield(outcome) {
				return
			}
		}
	}
}

// next returns the outcome of calls[i], all earlier calls being done.
func (b *Batch) next(calls []model.Block, i int, chainBroken bool) (*job, Outcome) {
	if i == len(b.started) {
		// Prepared only now, since an earlier call may have changed the folder.
		j := b.pipeline.prepare(calls[i])
		if skipped := chainBroken && j.chained(); skipped || b.turn.Err() != nil || !j.readOnly() {
			b.started, b.blocked = append(b.started, &running{job: j, cancel: func() {}}), false
			switch {
			case b.turn.Err() != nil:
				return j, Failed(j.call, notRunStopped)
			case skipped:
				return j, Failed(j.call, notRunChain)
			}
			return j, b.pipeline.run(b.turn, j)
		}
		b.start(j)
	}
	for !b.blocked && len(b.started) < len(calls) {
		b.Offer(calls[len(b.started)])
	}
	r := b.started[i]
	if chainBroken && r.chained() {
		r.cancel()
		return r.job, Failed(r.call, notRunChain)
	}
	select {
	case outcome := <-r.outcome:
		return r.job, outcome
	case <-b.turn.Done():
		if len(r.outcome) > 0 {
			return r.job, <-r.outcome
		}
		return r.job, Failed(r.call, interrupted) // it changes nothing, so it need not be waited for
	}
}

func sameCall(a, b model.Block) bool {
	return a.ID == b.ID && a.Name == b.Name && a.Fault == b.Fault && bytes.Equal(a.Input, b.Input)
}
