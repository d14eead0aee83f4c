// Package session is one conversation: it takes commands, runs turns, writes
// the journal and publishes events. One goroutine owns its state.
package session

import (
	"time"

	"goppi/internal/base/codec"
	"goppi/internal/model"
	"goppi/internal/model/retry"
	"goppi/internal/store/journal"
	"goppi/internal/store/receipt"
	"goppi/internal/tool/shell"
)

// A Command is what a front end asks of a session. One field is set.
type Command struct {
	// Prompt starts a turn or, during one, is added before its next request.
	// An empty one runs only what is due: start-up hooks, and a deferred call.
	Prompt    model.Content
	Interrupt bool
}

// A Kind says what an Event is, and so which of its fields is set.
type Kind string

// The kinds.
const (
	TurnStarted   Kind = "turn_started"   // Start
	AnswerStarted Kind = "answer_started" // deltas since the last stored answer are void
	TextDelta     Kind = "text_delta"     // Text
	ThinkingDelta Kind = "thinking_delta" // Text
	Stored        Kind = "stored"         // Entry, a message that is in the journal
	Shaped        Kind = "shaped"         // Entry, with a Compaction or a Cut that has a Trim
	CallStarted   Kind = "call_started"   // Call
	CallDenied    Kind = "call_denied"    // Call, and Text for the reason
	Retrying      Kind = "retrying"       // Retry
	Notice        Kind = "notice"         // Text, for the person
	TaskChanged   Kind = "task_changed"   // Task
	TurnEnded     Kind = "turn_ended"     // Result
)

// An Event is something that happened. Seq counts up from 1.
type Event struct {
	Seq  int
	Kind Kind

	Text   string
	Start  *Start
	Entry  *journal.Entry
	Call   *model.Block
	Retry  *retry.Notice
	Task   *shell.Task
	Result *Result
}

// A Start says how a turn is set up.
type Start struct {
	Cwd, Model, Mode string
	KeySource        string
	Tools, Commands  []string
}

// An Ending is why a turn ended.
type Ending string

// The endings.
const (
	Completed   Ending = "completed"
	Halted      Ending = "hook_stopped"
	Deferred    Ending = "tool_deferred"
	Interrupted Ending = "interrupted"
	APIError    Ending = "api_error" // a request failed, or its answer was refused or cut off
	MaxTurns    Ending = "max_turns"
	MaxBudget   Ending = "max_budget"
	NoOutput    Ending = "no_structured_output"
	Crashed     Ending = "error" // goppi itself could not go on
)

// Failed reports whether the turn went wrong. What a hook of the user's decides does not count.
func (e Ending) Failed() bool { return e != Completed && e != Halted && e != Deferred }

// A Result is how a turn went.
type Result struct {
	Ending Ending
	Text   string    // the last answer's text
	Error  string    // for any ending but Completed
	Output codec.Raw // the structured output, if one was asked for
	// Failure is the failed request behind an APIError, if there was one.
	Failure  *model.Error
	Deferred *model.Block // the call that was put off

	Receipt *receipt.Receipt // if the gate was on, and the turn was work

	StopReason        string
	Turns             int // the prompt, and each time that the model was answered
	Duration, APITime time.Duration
	Usage             model.Usage
	Denied            []model.Block
	// Spent covers all turns since the session was opened.
	Spent Spending
}

// ExitCode is what a run that ends with this result exits with.
func (r *Result) ExitCode() int {
	switch outOfBudget := r.Ending == MaxTurns || r.Ending == MaxBudget; {
	case r.Receipt != nil && (outOfBudget || !r.Ending.Failed()):
		return r.Receipt.ExitCode()
	case r.Ending.Failed():
		return 1
	}
	return 0
}

// A Spend is what one model has used.
type Spend struct {
	Info  model.Info
	Usage model.Usage
	Cost  *float64 // nil if the price is unknown
}

// Spending is the Spend of each model, by name.
type Spending map[string]Spend

func (s Spending) add(info model.Info, answer retry.Answer) {
	spend := Spend{Info: info, Usage: s[answer.Model].Usage.Plus(*answer.Usage), Cost: answer.Cost}
	if before := s[answer.Model].Cost; before != nil && answer.Cost != nil {
		spend.Cost = new(*before + *answer.Cost)
	}
	s[answer.Model] = spend
}

// Cost returns the total in US dollars, or nil if a price is unknown.
func (s Spending) Cost() *float64 {
	total := 0.0
	for _, spend := range s {
		if spend.Cost == nil {
			return nil
		}
		total += *spend.Cost
	}
	return &total
}
