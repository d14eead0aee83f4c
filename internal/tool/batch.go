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
	notRunHalted  = "Not run: a hook stopped the work."
	notRunChain   = "Not run, because an earlier command in the same answer failed or has not finished."
)

// A Batch runs the calls of one answer. Read-only calls run side by side, and
// may start while the answer still streams. Any other call runs alone, after
// everything before it has been recorded.
type Batch struct {
	pipeline *Pipeline
	turn     context.Context
	slots    chan struct{}

	attempt context.Context // of the answer that is being offered
	abandon context.CancelFunc
	offered []model.Block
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
	b := &Batch{pipeline: p, turn: ctx, slots: make(chan struct{}, maxSideBySide)}
	b.attempt, b.abandon = context.WithCancel(ctx)
	return b
}

// Offer does what can do no harm with the answer's next call: it starts one
// that is read-only, and has the classifier start on any other.
func (b *Batch) Offer(call model.Block) {
	earlier := b.offered
	b.offered = append(b.offered, call)
	classifies := b.pipeline.Guard.Setup().Classifies()
	if b.blocked && !classifies {
		return
	}
	if j := b.pipeline.prepare(call); !b.startEarly(j) && classifies && j.err == nil {
		b.pipeline.Guard.Anticipate(b.attempt, j.guarded(), earlier)
	}
}

func (b *Batch) startEarly(j *job) bool {
	if b.blocked = b.blocked || !j.readOnly() || j.chained() && j.err != nil; !b.blocked {
		b.start(j)
	}
	return !b.blocked
}

func (b *Batch) start(j *job) {
	ctx, cancel := context.WithCancel(b.attempt)
	j.early = true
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
func (b *Batch) Discard() {
	b.abandon()
	b.offered, b.started, b.blocked = nil, nil, false
}

// Restart makes a batch ready for another attempt at the answer.
func (b *Batch) Restart() {
	b.Discard()
	b.attempt, b.abandon = context.WithCancel(b.turn)
}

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

		chainBroken, halted := false, false
		for i, call := range calls {
			j, outcome := &job{}, Failed(call, notRunHalted)
			if !halted {
				j, outcome = b.next(calls, i, chainBroken)
			}
			chainBroken = chainBroken || j.chained() && (outcome.IsError || outcome.Unfinished)
			if halted = halted || outcome.Halt != ""; !yield(outcome) || outcome.Deferred {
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
		skipped := chainBroken && j.chained()
		if b.blocked = skipped || b.turn.Err() != nil; !b.startEarly(j) {
			b.started, b.blocked = append(b.started, &running{job: j, cancel: func() {}}), false
			switch {
			case b.turn.Err() != nil:
				return j, Failed(j.call, notRunStopped)
			case skipped:
				return j, Failed(j.call, notRunChain)
			}
			return j, b.pipeline.run(b.turn, j)
		}
	}
	for !b.blocked && len(b.started) < len(calls) {
		b.startEarly(b.pipeline.prepare(calls[len(b.started)]))
	}
	r := b.started[i]
	if chainBroken && r.chained() {
		r.cancel()
		return r.job, Failed(r.call, notRunChain)
	}
	outcome := b.await(r)
	if outcome.rest != nil {
		b.keep(i + 1) // the reads behind it began too soon
		outcome = outcome.rest(b.turn)
	}
	return r.job, outcome
}

func (b *Batch) await(r *running) Outcome {
	select {
	case outcome := <-r.outcome:
		return outcome
	case <-b.turn.Done():
		return Failed(r.call, interrupted) // it changes nothing, so it need not be waited for
	}
}

func sameCall(a, b model.Block) bool {
	return a.ID == b.ID && a.Name == b.Name && a.Fault == b.Fault && bytes.Equal(a.Input, b.Input)
}
