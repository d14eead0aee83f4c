package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"goppi/internal/base/codec"
	"goppi/internal/gate"
	"goppi/internal/model"
	"goppi/internal/store/receipt"
	"goppi/internal/tool"
)

// maxCutOffs in a row show that the model will not fit its calls in the limit.
const maxCutOffs = 3

const (
	emptyReminder   = "Your answer was empty. Go on with the work or, if it is done, say so."
	crampedReminder = "Your answer was cut off because the context window was full. Give it again."
)

// A stop ends a turn for a reason of goppi's own.
type stop struct {
	ending  Ending
	message string
}

func (s *stop) Error() string { return s.message }

func stopf(ending Ending, format string, args ...any) error {
	return &stop{ending, fmt.Sprintf(format, args...)}
}

// goOn decides whether the model is asked again.
func (t *turn) goOn(ctx context.Context, answer *model.Message) (bool, error) {
	called := len(answer.Content.Calls()) > 0
	if called {
		t.result.Turns++
		if err := t.afterCalls(ctx); err != nil {
			return false, err
		}
	}
	if err := errors.Join(t.checkBudget(), t.checkWhole(answer, called)); err != nil {
		return false, err
	}
	finished := t.claim != nil && slices.ContainsFunc(answer.Content, func(b model.Block) bool { return b.Name == gate.FinishName })
	wantsOutput := t.config.OutputSchema != nil
	empty, wasEmpty := !called && answer.Content.Text() == "", t.wasEmpty
	t.wasEmpty = empty
	reminder := ""
	switch {
	case t.cramped:
		reminder = crampedReminder
	case t.result.Output != nil || t.claim != nil && t.claim.State == receipt.Blocked || !wantsOutput && (t.claim != nil || !called && !empty):
		if more, err := t.wantsToEnd(ctx); !more || err != nil {
			return false, err
		}
		t.result.Output = nil
	case called && !finished:
	case wantsOutput:
		reminder = outputReminder
		t.failedOutputs++
	default:
		reminder = emptyReminder
	}
	if !called {
		t.result.Turns++
	}
	switch limit := t.config.MaxTurns; {
	case empty && wasEmpty:
		return false, stopf(APIError, "the model gave an empty answer twice")
	case t.failedOutputs >= outputTries:
		return false, stopf(NoOutput, "Failed to provide valid structured output after %d attempts", outputTries)
	case limit > 0 && t.result.Turns > limit:
		return false, stopf(MaxTurns, "Reached maximum number of turns (%d)", limit)
	case reminder != "":
		t.tell(reminder)
	}
	return true, nil
}

// wantsToEnd reports whether the model must go on. Stop hooks come before the
// gate, since they may change files.
func (t *turn) wantsToEnd(ctx context.Context) (more bool, err error) {
	if t.claim != nil {
		t.result.Text = t.claim.Summary
	}
	if more, err = t.mustGoOn(ctx); more || err != nil {
		t.claim = nil
		return more, err
	}
	if more, err = t.passGate(ctx); !more || err != nil {
		return false, err
	}
	return true, t.checkBudget()
}

// checkWhole keeps half an answer from passing for a whole one.
func (t *turn) checkWhole(answer *model.Message, called bool) error {
	switch answer.StopReason {
	case model.StopRefusal:
		return stopf(APIError, "the model declined to answer")
	case model.StopWindow, model.StopMaxTokens:
		// Most servers give the same reason for both limits.
		t.cramped = answer.StopReason == model.StopWindow || answer.Usage.Prompt()+answer.Usage.Output >= t.room()*98/100
		switch t.cutOffs++; {
		case t.cramped && t.cutOffs >= maxCutOffs:
			return stopf(APIError, "the answer was cut off because the context window is full")
		case !t.cramped && (!called || t.cutOffs >= maxCutOffs):
			return stopf(APIError, "the answer was cut off by the output limit (CLAUDE_CODE_MAX_OUTPUT_TOKENS, or the server's own)")
		}
	default:
		t.cutOffs = 0
	}
	return nil
}

func (t *turn) checkBudget() error {
	budget := t.config.MaxBudget
	if budget == 0 {
		return nil
	}
	return t.do(func() error {
		if cost := t.spent.Cost(); cost != nil && *cost >= budget {
			return stopf(MaxBudget, "Reached maximum budget ($%g)", budget)
		}
		return nil
	})
}

func (t *turn) noteOutput(o tool.Outcome) {
	switch {
	case o.Call.Name != outputToolName || t.config.OutputSchema == nil:
	case o.IsError:
		t.failedOutputs++
	default:
		t.result.Output = codec.Encode(o.Data)
	}
}

// conclude turns the error that ended the loop into the result's ending.
func (t *turn) conclude(err error) {
	r := &t.result
	if r.Ending = Completed; err == nil {
		return
	}
	r.Ending, r.Error = Crashed, err.Error()
	if s, ok := errors.AsType[*stop](err); ok {
		r.Ending, r.Error = s.ending, s.message
	} else if failure, ok := errors.AsType[*model.Error](err); ok {
		r.Ending, r.Failure, r.Text = APIError, failure, ""
		r.Error += t.advice(failure)
	} else if errors.Is(err, errInterrupted) {
		r.Ending = Interrupted
	}
}

func (t *turn) advice(failure *model.Error) string {
	switch target := t.caller.Target(); {
	case failure.Fault == model.Unauthorized && target.KeySource != "":
		return " (the key came from " + target.KeySource + ")"
	case failure.Fault == model.Unauthorized:
		return " (no key was sent)"
	case failure.Fault == model.NotFound:
		return fmt.Sprintf(" (asked %s for the model %s)", target.Address(), target.ID)
	case failure.Fault == model.Overflow:
		return " (the session is saved; /context shows what fills the window, and /reset or a model with a larger window lets it go on)"
	}
	return ""
}
