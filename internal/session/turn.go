package session

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"goppi/internal/agent"
	"goppi/internal/model"
	"goppi/internal/model/retry"
	"goppi/internal/store/journal"
	"goppi/internal/tool"
)

// A turn is the work on one prompt. It has a goroutine of its own, and reaches
// the session's state only through the owner.
type turn struct {
	*Session
	prompt model.Content
	cancel context.CancelCauseFunc
	done   chan struct{}

	result        Result
	asked         time.Time // when the request under way was sent
	cutOffs       int       // answers in a row that reached the output limit
	failedOutputs int
	wasEmpty      bool // the last answer

	outcomes   []tool.Outcome   // of the last answer's calls
	nested     []*journal.Entry // instructions that those calls brought in
	cwd        string           // as the hooks know it
	stopBlocks int              // times in a row that a Stop hook has sent the model back
	sentBack   bool             // one has, in this turn
}

func (t *turn) run(ctx context.Context) *Result {
	began := time.Now()
	t.caller.Reset()
	target := t.caller.Target()
	t.emit(Event{Kind: TurnStarted, Start: &Start{
		Cwd: t.config.root(), Model: target.Name, Mode: string(t.guard.Setup().Policy.Mode), KeySource: target.KeySource, Tools: tool.Names(t.pipeline.Tools),
	}})
	t.result.Turns = 1
	loop := agent.Loop{
		Caller:   t.caller,
		Observer: retry.Observer{Begin: t.begin, Discard: t.discard, Notify: t.notify},
		Tools:    t.pipeline,
		Shape:    t.shape, Mend: t.mend, Answered: t.answered, Finished: t.finished, GoOn: t.goOn,
	}
	t.cwd = t.log.workspace.Cwd()
	t.guard.BeginTurn()
	ready, err := t.prepare(ctx)
	if ready && err == nil {
		err = loop.Run(ctx)
	}
	_ = t.do(func() error {
		if errors.Is(err, errInterrupted) && !t.log.window.Empty() { // an interrupt is an interrupt even if this cannot be saved
			_ = t.log.record(noteEntry("The user interrupted."))
		}
		t.result.Spent = maps.Clone(t.spent)
		return nil
	})
	t.conclude(err)
	t.fireEnding(ctx)
	t.result.Duration = time.Since(began)
	return &t.result
}

// prepare does all that comes before the first request, and reports whether there is to be one.
func (t *turn) prepare(ctx context.Context) (ready bool, err error) {
	if err := t.greet(ctx); err != nil {
		return false, err
	}
	resumed, err := t.runDeferred(ctx)
	if err != nil || len(t.prompt) == 0 && !resumed {
		return false, err
	}
	if len(t.prompt) > 0 {
		if err := t.submit(ctx, t.prompt); err != nil {
			return false, err
		}
	}
	return true, t.open(ctx)
}

func (t *turn) shape(ctx context.Context) (request model.Request, err error) {
	t.guard.Refresh(ctx)
	var waiting []model.Content
	_ = t.do(func() error {
		waiting, t.prompts = t.prompts, nil
		return nil
	})
	var steering []*journal.Entry
	for _, prompt := range waiting {
		if t.submit(ctx, prompt) == nil {
			steering = append(steering, userEntry(prompt))
		}
	}
	err = t.do(func() error {
		err := t.log.record(slices.Concat(t.dateNews(), t.takeNews(), t.nested, steering)...)
		t.nested = nil
		request = t.log.window.Request()
		return err
	})
	request.CacheKey, t.asked = t.ID(), time.Now()
	return request, err
}

func (t *turn) begin() model.Listener {
	t.emit(Event{Kind: AnswerStarted})
	return model.Listener{Delta: func(blockType, text string) {
		kind := TextDelta
		if blockType == model.TypeThinking {
			kind = ThinkingDelta
		}
		t.emit(Event{Kind: kind, Text: text})
	}}
}

func (t *turn) notify(n retry.Notice) { t.emit(Event{Kind: Retrying, Retry: &n}) }

// mend tries a cut when the server has refused something in the history.
func (t *turn) mend(failure error) error {
	t.result.APITime += time.Since(t.asked)
	return t.do(func() error {
		cut := t.log.window.Remedy(model.FaultOf(failure))
		if cut == nil {
			return failure
		}
		t.log.notice(fmt.Sprintf("%s (%v); going on without it", cut.Reason, failure))
		return t.log.record(cutEntry(cut))
	})
}

// bill counts an answer and records its entry.
func (t *turn) bill(answer retry.Answer, e *journal.Entry) error {
	t.result.Usage, e.CostUSD = t.result.Usage.Plus(*answer.Usage), answer.Cost
	info := t.caller.Target().Info
	return t.do(func() error {
		t.spent.add(info, answer)
		return t.log.record(e)
	})
}

func (t *turn) discard(answer retry.Answer) error {
	if err := t.bill(answer, &journal.Entry{Type: journal.TypeDiscarded, Model: answer.Model, Usage: answer.Usage}); err != nil {
		return err
	}
	return t.checkBudget()
}

func (t *turn) answered(answer retry.Answer) error {
	t.result.APITime += time.Since(t.asked)
	t.result.Text, t.result.StopReason = answer.Content.Text(), answer.StopReason
	return t.bill(answer, &journal.Entry{Type: journal.TypeAssistant, Transcript: &journal.Transcript{Message: answer.Message}})
}

func (t *turn) finished(o tool.Outcome) error {
	if t.outcomes = append(t.outcomes, o); o.Deferred {
		return t.do(func() error { return t.log.record(&journal.Entry{Type: journal.TypeDeferred, ToolUseID: o.Call.ID}) })
	}
	if o.Denied {
		t.result.Denied = append(t.result.Denied, o.Call)
		t.emit(Event{Kind: CallDenied, Call: &o.Call, Text: o.Content.Text()})
	}
	t.noteOutput(o)
	target := t.caller.Target()
	return t.do(func() error {
		entries := []*journal.Entry{t.log.resultEntry(o)}
		// Without deferral a loaded tool changes the list that thinking is signed with.
		if o.Content[0].Spec != nil && target.Provider.Protocol == model.Messages && !target.Info.ToolSearch {
			entries = append(entries, cutEntry(&journal.Cut{Reason: "a tool was loaded"}))
		}
		return t.log.record(entries...)
	})
}
