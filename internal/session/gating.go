package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"goppi/internal/agent/window"
	"goppi/internal/gate"
	"goppi/internal/gate/tree"
	"goppi/internal/guard/permission"
	"goppi/internal/store/checklist"
	"goppi/internal/store/journal"
	"goppi/internal/tool"
)

// Gating is the user's say in how work ends.
type Gating struct {
	On              bool // unless the session has switched it
	Goal            string
	Checks, NoWorse []string // from the command line
}

// sameFailures in a row show a model that is going round in a circle.
const sameFailures = 3

func (s *Session) gateIsOn() bool {
	return s.gateIsDemanded() || *cmp.Or(s.log.gateOn, &s.config.Gating.On)
}

// gateIsDemanded reports whether there is a goal or a check for this very work.
func (s *Session) gateIsDemanded() bool {
	checks, noWorse := s.namedChecks()
	return s.newGoal+s.log.goal != "" || len(checks)+len(noWorse) > 0
}

// namedChecks are those of the command line, or else of the run in which the work began.
func (s *Session) namedChecks() (checks, noWorse []string) {
	if c := s.config.Gating; len(c.Checks)+len(c.NoWorse) > 0 {
		return c.Checks, c.NoWorse
	}
	return s.log.checks, s.log.noWorse
}

// offerFinish gives the model Finish just while the gate is on.
func (t *turn) offerFinish() (on bool) {
	_ = t.do(func() error {
		on = t.gateIsOn()
		return nil
	})
	if t.pipeline.Tools = t.tools; on {
		t.pipeline.Tools = append(slices.Clip(t.tools), gate.Finish())
	}
	return on
}

// armGate notes the tree before the work begins. Work that did not end well in
// an earlier turn, or run, keeps the tree that it began with.
func (t *turn) armGate(ctx context.Context) error {
	if !t.offerFinish() {
		t.gate = nil
		return nil
	}
	if t.gate != nil {
		return nil
	}
	g, demanded := &gate.Gate{Host: t.gateHost()}, false
	err := t.do(func() (err error) {
		if demanded = t.gateIsDemanded(); !t.moved() {
			g.Base, g.Began, g.Held = t.log.base, t.log.began, t.log.held
		}
		checks, noWorse := t.namedChecks()
		if t.checks, err = gate.UsersChecks(t.config.Setup, checks, noWorse); t.guard.Setup().Policy.Mode == permission.Plan {
			t.checks = nil // a plan changes nothing, and neither may a check
		}
		if err != nil {
			return err
		}
		return t.log.record(t.identity(t.prompt)...) // a check may run before the prompt is recorded
	})
	if err != nil {
		return err
	}
	if !g.HasBase(ctx) {
		var first []gate.Check // a turn that may be mere talk does not wait for them
		if demanded {
			first = t.checks
		}
		err = g.Begin(ctx, first)
	}
	switch {
	case err == nil:
		t.gate = g
	case demanded || ctx.Err() != nil:
		return cmp.Or(context.Cause(ctx), fmt.Errorf("the gate cannot take stock of this folder: %w", err))
	default:
		t.pipeline.Tools = t.tools
		t.emit(Event{Kind: Notice, Text: fmt.Sprintf("the gate is off, as it cannot take stock of this folder: %v", err)})
	}
	return nil
}

// gateNews returns the entries that record the gate's state, and tell the model its goal and checks.
func (t *turn) gateNews() (entries []*journal.Entry) {
	if t.gate == nil {
		return nil
	}
	change := journal.Gate{}
	if t.gate.Base != t.log.base {
		change.Base = string(t.gate.Base)
	}
	if t.newGoal != "" {
		change.Goal = new(t.newGoal)
	}
	if checks, noWorse := t.namedChecks(); !slices.Equal(checks, t.log.checks) || !slices.Equal(noWorse, t.log.noWorse) {
		change.Checks, change.NoWorse = checks, noWorse
	}
	if change.Base != "" || change.Goal != nil || len(change.Checks)+len(change.NoWorse) > 0 {
		entries = append(entries, &journal.Entry{Type: journal.TypeGate, Gate: &change})
	}
	note := "End your work with Finish."
	if goal := cmp.Or(t.newGoal, t.log.goal); goal != "" {
		note += " The user's goal: " + goal
	}
	for _, c := range t.checks {
		note += "\nThe user's check, which must " + map[bool]string{false: "pass", true: "gain no failure"}[c.NoWorse] + ": " + c.Command
	}
	if t.newGoal = ""; note != t.gateNote {
		t.gateNote, entries = note, append(entries, lastingEntry(note))
	}
	return entries
}

// noteForGate follows the calls for the model's claim, and for a failure that it keeps repeating.
func (t *turn) noteForGate(o tool.Outcome) {
	if t.gate == nil {
		return
	}
	t.usedTools = true
	if claim, ok := o.Data.(gate.Claim); ok && !o.IsError {
		t.claim = &claim
	}
	switch call := o.Call.Name + string(o.Call.Input); {
	case o.IsError && !t.aside:
		if t.failures[call]++; t.failures[call]%sameFailures == 0 {
			t.tell(fmt.Sprintf("%s has now failed %d times, with no edit in between. Find out why, or try another way.", window.Describe(o.Call), t.failures[call]))
		}
	case !o.IsError && slices.Contains([]string{"Edit", "Write", "Bash"}, o.Call.Name):
		clear(t.failures)
	}
}

// passGate reports whether the model must go on. If not, the turn has its receipt.
func (t *turn) passGate(ctx context.Context) (more bool, err error) {
	claim := *cmp.Or(t.claim, &gate.Claim{Summary: t.result.Text})
	t.claim = nil
	if t.gate == nil {
		return false, nil
	}
	if more, err := t.awaitTasks(ctx); more || err != nil {
		return more, err
	}
	var work gate.Work
	_ = t.do(func() error {
		work = t.work()
		return nil
	})
	if !t.usedTools && !work.Demanded && work.Todos == nil && t.gate.SendBacks == nil {
		return false, nil
	}
	sendBack, ending, err := t.gate.Review(ctx, claim, work)
	switch {
	case err != nil:
		return false, cmp.Or(context.Cause(ctx), fmt.Errorf("the gate failed: %w", err))
	case t.isSteered():
		return true, nil
	case ending == nil:
		latest := t.gate.SendBacks[len(t.gate.SendBacks)-1]
		t.emit(Event{Kind: Notice, Text: "the gate sent the work back: " + latest.Reason})
		return true, t.do(func() error { return t.log.record(noteEntry(sendBack)) })
	}
	t.result.Text, t.result.Receipt = claim.Summary, ending
	return false, nil
}

func (t *turn) work() gate.Work {
	const decisionsShown = 8000 // bytes
	said := t.log.facts.Typed()
	work := gate.Work{Goal: strings.Join(said, "\n\nLater: "), Decisions: t.log.board.Pinned(decisionsShown), Checks: t.checks, Demanded: t.gateIsDemanded()}
	if goal := t.log.goal; goal != "" && !slices.Equal(said, []string{goal}) {
		work.Goal = goal + "\n\nThe user's messages: " + work.Goal
	}
	for _, card := range t.log.board.Cards() {
		if card.List == checklist.Todo && card.Status != checklist.Completed && t.guard.Setup().Policy.Mode != permission.Plan {
			work.Todos = append(work.Todos, card.Brief())
		}
	}
	for _, call := range t.result.Denied {
		if line := window.Describe(call); !slices.Contains(work.Denied, line) {
			work.Denied = append(work.Denied, line)
		}
	}
	return work
}

// closeGate records the receipt. A turn that ended in any other way is unfinished.
func (t *turn) closeGate() {
	r := &t.result
	if t.gate == nil || r.Ending == Deferred || r.Receipt == nil && r.Ending == Completed {
		return
	}
	if r.Ending != Completed {
		r.Receipt = t.gate.Abandon(r.Error)
	}
	err := t.do(func() error { return t.log.record(&journal.Entry{Type: journal.TypeEnding, Receipt: r.Receipt}) })
	if err != nil && r.Ending == Completed {
		r.Ending, r.Error = Crashed, err.Error()
	}
}

func (st *state) applyGate(e *journal.Entry) {
	if g := e.Gate; g != nil {
		st.gateOn, st.goal = cmp.Or(g.On, st.gateOn), *cmp.Or(g.Goal, &st.goal)
		if g.Base != "" {
			st.base, st.began = tree.ID(g.Base), e.Timestamp
		}
		if len(g.Checks)+len(g.NoWorse) > 0 || g.Goal != nil && *g.Goal == "" {
			st.checks, st.noWorse = g.Checks, g.NoWorse
		}
	}
	if r := e.Receipt; r != nil {
		if st.held = r.Held; r.Settles() {
			st.settle()
		}
	}
}

func (st *state) settle() { st.goal, st.base, st.checks, st.noWorse, st.held = "", "", nil, nil, nil }
