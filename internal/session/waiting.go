package session

import (
	"context"
	"fmt"
)

// awaitTasks waits until no awaited task runs, and reports whether the model has news to hear.
func (t *turn) awaitTasks(ctx context.Context) (more bool, err error) {
	for told := false; ; told = true {
		var waiting int
		_ = t.do(func() error {
			waiting, more = len(t.awaited), t.woken || t.steering() > 0
			return nil
		})
		if more || waiting == 0 {
			return more, nil
		}
		if !told {
			t.emit(Event{Kind: Notice, Text: fmt.Sprintf("waiting for %d background task(s)", waiting)})
		}
		select {
		case <-t.wake:
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
	}
}

func (t *turn) isSteered() (steered bool) {
	_ = t.do(func() error {
		steered = t.steering() > 0
		return nil
	})
	return steered
}

// rouse has a turn that waits, for tasks or the judge, look again.
func (s *Session) rouse() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}
