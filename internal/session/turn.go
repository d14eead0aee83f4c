package session

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"goppi/internal/agent"
	"goppi/internal/gate"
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

	arrived       int    // tokens of the last answer's results
	cramped       bool   // the last answer ran into the end of the window
	overflows     int    // remedies tried since the last answer
	futile        int    // resets in a row with hardly any work between them
	aside         bool   // the model is answering goppi, not the person
	openedContext bool   // this turn did, so its start is up to date
	resumed       string // the last resume message

	gate       *gate.Gate   // nil while it is off
	checks     []gate.Check // the user's
	claim      *gate.Claim  // from a Finish in the last answer
	usedTools  bool
	failures   map[string]int // of each call, since the last edit
	goalPrompt string         // from /goal
}

func (t *turn) run(ctx context.Context) *Result {
	began := time.Now()
	t.caller.Reset()
	target := t.caller.Target()
	t.offerFinish()
	t.emit(Event{Kind: TurnStarted, Start: &Start{
		Cwd: t.config.root(), Model: target.Name, Mode: string(t.guard.Setup().Policy.Mode), KeySource: target.KeySource,
		Tools: tool.Names(t.pipeline.Tools), Commands: commandNames(),
	}})
	t.result.Turns = 1
	loop := t.loop()
	t.cwd = t.log.workspace.Cwd()
	t.guard.BeginTurn()
	ready, err := t.prepare(ctx)
	if ready && err == nil {
		err = loop.Run(ctx)
	}
	_ = t.do(func() error {
		if errors.Is(err, errInterrupted) && t.log.begun { // an interrupt is an interrupt even if this cannot be saved
			_ = t.log.record(noteEntry("The user interrupted."))
		}
		t.result.Spent = maps.Clone(t.spent)
		return nil
	})
	t.conclude(err)
	t.closeGate()
	t.fireEnding(ctx)
	t.result.Duration = time.Since(began)
	return &t.result
}

// prepare does all that comes before the first request, and reports whether there is to be one.
func (t *turn) prepare(ctx context.Context) (ready bool, err error) {
	_, command := commandIn(t.prompt)
	if err := t.greet(ctx); err != nil {
		return false, err
	}
	if command != nil {
		if t.result.Text, err = command(t, ctx); t.goalPrompt == "" || err != nil {
			t.result.Turns = 0
			return false, err
		}
		t.prompt, t.goalPrompt = model.Content{model.Text(t.goalPrompt)}, ""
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
	if err := t.armGate(ctx); err != nil {
		return false, err
	}
	return true, t.open(ctx, t.prompt)
}

func (t *turn) loop() agent.Loop {
	return agent.Loop{
		Caller: t.caller, Observer: retry.Observer{Begin: t.begin, Discard: t.discard, Notify: t.notify}, Tools: t.pipeline,
		Shape: t.shape, Mend: t.mend, Answered: t.answered, Finished: t.finished, GoOn: t.goOn,
	}
}

func (t *turn) shape(ctx context.Context) (model.Request, error) {
	t.guard.Refresh(ctx)
	if err := t.catchUp(ctx); err != nil {
		return model.Request{}, err
	}
	if err := t.makeRoom(ctx); err != nil {
		return model.Request{}, err
	}
	return t.request(ctx)
}

// catchUp takes in what has happened since the last request.
func (t *turn) catchUp(ctx context.Context) error {
	var waiting []model.Content
	err := t.do(func() error {
		later := t.steering()
		waiting, t.prompts = t.prompts[:later], t.prompts[later:]
		return t.log.record(slices.Concat(t.dateNews(), t.nested)...)
	})
	t.nested = nil
	for _, prompt := range waiting {
		if err != nil {
			break
		}
		if _, command := commandIn(prompt); command != nil {
			report, failure := command(t, ctx)
			if failure != nil {
				report = failure.Error()
			}
			t.emit(Event{Kind: Notice, Text: report})
			if prompt = nil; t.goalPrompt != "" {
				prompt, t.goalPrompt = model.Content{model.Text(t.goalPrompt)}, ""
			}
			err = t.armGate(ctx)
		}
		if err == nil && (prompt == nil || t.submit(ctx, prompt) == nil) {
			err = t.open(ctx, prompt)
		}
	}
	return err
}

func (t *turn) request(context.Context) (request model.Request, err error) {
	err = t.do(func() error {
		if err := t.readInbox(); err != nil {
			return err
		}
		err := t.log.record(append(t.takeNews(), t.listNews()...)...)
		request, t.woken = t.log.window.Request(), false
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
func (t *turn) mend(ctx context.Context, failure error) error {
	if t.result.APITime += time.Since(t.asked); model.FaultOf(failure) == model.Overflow {
		return t.recoverRoom(ctx, failure)
	}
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
	t.arrived, t.overflows = 0, 0
	return t.bill(answer, &journal.Entry{Type: journal.TypeAssistant, Transcript: &journal.Transcript{Message: answer.Message, IsAside: t.aside}})
}

func (t *turn) finished(o tool.Outcome) error {
	if t.outcomes = append(t.outcomes, o); o.Deferred {
		return t.do(func() error { return t.log.record(&journal.Entry{Type: journal.TypeDeferred, ToolUseID: o.Call.ID}) })
	}
	if o.Denied {
		t.result.Denied = append(t.result.Denied, o.Call)
		t.emit(Event{Kind: CallDenied, Call: new(o.Call), Text: o.Content.Text()})
	}
	t.noteOutput(o)
	t.noteForGate(o)
	target := t.caller.Target()
	o, withheld := t.budget(o)
	return t.do(func() error {
		entries := []*journal.Entry{t.log.resultEntry(o)}
		entries[0].Withheld = withheld
		// Without deferral a loaded tool changes the list that thinking is signed with.
		if o.Content[0].Spec != nil && target.Provider.Protocol == model.Messages && !target.Info.ToolSearch {
			entries = append(entries, cutEntry(&journal.Cut{Reason: "a tool was loaded"}))
		}
		return t.log.record(entries...)
	})
}
