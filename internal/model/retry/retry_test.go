package retry

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"goppi/internal/model"
)

// These tests run on a fake clock, so hours cost nothing.

func call(ctx context.Context, t *testing.T, send model.Send) (took time.Duration, notices []Notice, err error) {
	options, err := Options{}.WithEnv(nil)
	if err != nil {
		t.Fatal(err)
	}
	c := Caller{Options: options, Targets: []*model.Target{{Send: send}}}
	began := time.Now()
	_, err = c.Call(ctx, model.Request{}, Observer{
		Begin:  func() model.Listener { return model.Listener{} },
		Notify: func(n Notice) { notices = append(notices, n) },
	})
	return time.Since(began), notices, err
}

// dripping sends an event after each gap.
func dripping(gap time.Duration, events int) model.Send {
	return func(ctx context.Context, _ *model.Request, l model.Listener) (*model.Message, error) {
		for range events {
			l.Progress()
			select {
			case <-time.After(gap):
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
		return &model.Message{Usage: &model.Usage{Output: events}}, nil
	}
}

func failing(fault model.Fault) model.Send {
	return func(context.Context, *model.Request, model.Listener) (*model.Message, error) {
		return nil, model.Errorf(fault, "no")
	}
}

func TestASlowStreamMayTakeHours(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if took, notices, err := call(t.Context(), t, dripping(4*time.Minute, 45)); err != nil || notices != nil || took != 3*time.Hour {
			t.Errorf("took %s: %v, %v", took, notices, err)
		}
	})
}

func TestGivingUp(t *testing.T) {
	for name, c := range map[string]struct {
		send    model.Send
		retries int
		within  time.Duration
	}{
		"silent":         {dripping(time.Hour, 2), 10, time.Hour},
		"overloaded":     {failing(model.Overloaded), 10, 3 * time.Minute},
		"never answered": {failing(model.Unreachable), 2, 2 * time.Second},
		"bad key":        {failing(model.Unauthorized), 0, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			if took, notices, err := call(t.Context(), t, c.send); model.FaultOf(err) == "" || len(notices) != c.retries || took > c.within {
				t.Errorf("%s: %d retries in %s: %v", name, len(notices), took, err)
			}
		})
	}
}

func TestAnInterruptEndsAWaitAtOnce(t *testing.T) {
	for _, send := range []model.Send{dripping(time.Hour, 1), failing(model.RateLimited)} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
			defer cancel()
			if took, _, err := call(ctx, t, send); !errors.Is(err, context.DeadlineExceeded) || took != 5*time.Second {
				t.Errorf("took %s: %v", took, err)
			}
		})
	}
}
