package session

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"goppi/internal/model"
	"goppi/internal/store/journal"
)

const (
	// assumedWindow holds until a server whose window is unknown refuses a request.
	assumedWindow = 200000
	// smallWindow is the size below which the prompt is a shorter one.
	smallWindow = 16000
	// UsualResetPercent leaves room for the handoff and for one long answer.
	UsualResetPercent = 80
)

// The bounds of the user's choice.
const (
	LeastResetPercent = 10
	MostResetPercent  = 95
	// futileResets in a row, each with no work to speak of since the last, end a turn.
	futileResets = 3
)

// Room is the user's say in how the context is kept within the window.
type Room struct {
	journal.ResetRule      // unless the session has its own
	Window            int  // a limit below the model's, or 0
	Summarise         bool // as the last resort, in place of a reset
	Forbidden         bool // no reset and no summary, even on demand
}

// room returns the tokens that a request may have.
func (t *turn) room() int {
	target := t.caller.Target()
	return min(cmp.Or(t.served[target.Name], target.Info.Context, assumedWindow), cmp.Or(t.config.Room.Window, math.MaxInt))
}

func (s *Session) resetRule() journal.ResetRule {
	rule := *cmp.Or(s.log.resetRule, &s.config.Room.ResetRule)
	rule.On = rule.On && !s.config.Room.Forbidden
	return rule
}

// resetPoint leaves some room to work in even where the fixed start of a
// context is over the rule's share.
func (t *turn) resetPoint() int {
	return max(t.room()*t.resetRule().Percent/100, t.log.startTokens+t.room()/10)
}

// makeRoom runs the shapers before a request, the cheapest first.
func (t *turn) makeRoom(ctx context.Context) error {
	var mustReset, handoffFits bool
	err := t.do(func() error {
		var cut *journal.Cut
		if cut, mustReset = t.chooseCut(); cut != nil {
			if err := t.log.record(cutEntry(cut)); err != nil {
				return err
			}
		}
		t.cramped, handoffFits = false, t.log.window.Tokens() <= t.handoffLimit()
		return nil
	})
	if err != nil || !mustReset {
		return err
	}
	return t.resetByItself(ctx, handoffFits)
}

// handoffLimit is the largest context that leaves room for a handoff.
func (t *turn) handoffLimit() int { return t.room() - min(t.room()/12, 2000) }

func (t *turn) chooseCut() (cut *journal.Cut, thenReset bool) {
	w, point := &t.log.window, t.resetPoint()
	size := w.Tokens()
	if size <= point && !t.cramped {
		return w.Shape(t.room()), false
	}
	cut, after := w.Squeeze(t.room())
	// A cut that frees little would be followed by another, and each loses the cache.
	// But a reset is no better if little is left beside the start and the newest results.
	start := t.log.startTokens
	enough := after <= min(size, point)*3/4 || size > point && after <= min(point, start+t.arrived+(point-start)/3)
	thenReset = !enough && t.resetRule().On && t.log.answers > 0
	if enough || size > t.handoffLimit() || !thenReset && (t.cramped || after <= size*9/10) {
		return cut, thenReset
	}
	return nil, thenReset
}

func (t *turn) resetByItself(ctx context.Context, withHandoff bool) error {
	const fewSteps = 2
	var start int
	_ = t.do(func() error {
		if t.futile++; t.log.answers > fewSteps {
			t.futile = 0
		}
		start = t.log.startTokens
		return nil
	})
	if t.futile > futileResets {
		return stopf(APIError, "%d resets in a row gained nothing: what every context starts with takes about %d of the window's %d tokens. "+
			"Use a larger window, or shorten the instructions or the checklists; /context shows the parts", futileResets, start, t.room())
	}
	c := compaction{trigger: "auto", kind: journal.ByReset, withHandoff: withHandoff}
	if t.config.Room.Summarise {
		c.kind = journal.BySummary
	}
	return t.compact(ctx, c)
}

// recoverRoom answers "prompt too long": first with a cut, and if that is not
// enough with a reset. An answer must come before either is tried again.
func (t *turn) recoverRoom(ctx context.Context, failure error) error {
	var mustReset bool
	err := t.do(func() error {
		w := &t.log.window
		served := model.ServedWindow(failure)
		if served == 0 || served >= t.room() && w.Tokens() < served/2 { // it names none, or the estimate is far too low
			served = max(w.Tokens()*9/10, smallWindow/4)
		}
		shrank := served < t.room()
		if shrank {
			t.served[t.caller.Target().Name] = served
		}
		cut, after := w.Squeeze(t.room())
		mayReset := t.resetRule().On && t.overflows < 2 && (t.log.answers > 0 || shrank || !t.openedContext)
		switch {
		case t.overflows == 0 && cut != nil && (after <= t.resetPoint()*3/4 || !mayReset):
			t.overflows = 1
			t.log.notice(fmt.Sprintf("the request was too long (%v); trimming old steps to fit %d tokens", failure, t.room()))
			return t.log.record(cutEntry(cut))
		case mayReset:
			t.overflows, mustReset = 2, true
			t.log.notice(fmt.Sprintf("the request was too long (%v)", failure))
			return nil
		}
		return failure
	})
	if err != nil || !mustReset {
		return err
	}
	return t.resetByItself(ctx, false)
}
