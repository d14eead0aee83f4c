// Package gate decides how work ends. Evidence comes first: goppi runs the
// checks itself. A judge comes second, and can only send work back.
package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"goppi/internal/base/text"
	"goppi/internal/gate/judge"
	"goppi/internal/gate/testrun"
	"goppi/internal/gate/tree"
	"goppi/internal/store/receipt"
)

// So that it always ends.
const (
	maxSendBacks = 8
	maxRepeats   = 3 // of one failure on one tree
)

// The kinds of send-back that need no judge.
const (
	openTodos   = "open_todos"
	hollowCheck = "hollow_check"
	failedCheck = "failed_check"
	deniedCheck = "denied_check"
	noCheck     = "no_check"
)

// ErrNoJudge is the error of a Host that has no model to ask.
var ErrNoJudge = errors.New("there is no model to ask")

// A Host is what the gate needs from whoever runs it.
type Host struct {
	Root    string
	Trees   *tree.Store
	Scratch string // a folder that checks can write in; unless they are confined, one that the sandbox hides
	Run     func(context.Context, Job) (Ran, error)
	Judge   func(context.Context, judge.Case) (judge.Verdict, error)
	// Conceals reports whether a file must not be shown to a model. Confined
	// says that checks cannot read those files either.
	Conceals  func(path string) bool
	Confined  bool
	Timeout   time.Duration // of a check that has none of its own
	NoCompare bool          // never run a check on an earlier tree, unless it must be no worse
}

// A Job is one run of a check.
type Job struct {
	Check
	Script, Dir string // Script is the command, asked to report test by test
}

// Ran is how a Job went.
type Ran struct {
	ExitCode *int   // nil if it was stopped or never started
	Output   string // a file, which the gate removes; or ""
	Trouble  string // why there is no exit code
	Denied   bool   // for want of permission
}

// A Check is a command whose exit status says whether the work is right.
type Check struct {
	Command string
	By      string // receipt.User or receipt.Model
	NoWorse bool   // failures that were there before do not count
	Timeout time.Duration
}

// Work is what is known, beside the files, when a turn wants to end.
type Work struct {
	Goal, Decisions string
	Checks          []Check // the user's
	// Demanded is set when a goal or checks were given for this very run, so
	// that even a turn that changed nothing is checked.
	Demanded      bool
	Todos, Denied []string
}

// Progress is what the gate remembers between the send-backs of one turn.
type Progress struct {
	Base      tree.ID
	Began     time.Time // when Base was noted
	SendBacks []receipt.SendBack
	Named     []string      // the model's latest checks
	Held      []string      // those of its checks that its work has broken, which it cannot drop
	Failure   string        // the latest, with its tree
	Verdict   judge.Verdict // the judge's last objection, and the tree that it was about
	VerdictOn string
	Repeats   int
	Runs      map[string]Outcome // passes, and runs on earlier trees
	Latest    receipt.Receipt    // the evidence so far
}

// A Gate watches over one turn.
type Gate struct {
	Host
	Progress

	changes []tree.Change // from Base to the tree that was last described
}

// An objection is a reason to send work back.
type objection struct{ kind, reason, detail string }

// HasBase reports whether the tree that earlier work began with is still stored.
func (g *Gate) HasBase(ctx context.Context) bool {
	if g.Base == "" {
		return false
	}
	now, err := g.Trees.Snapshot(ctx)
	if err == nil {
		_, err = g.Trees.Changes(ctx, g.Base, now)
	}
	return err == nil
}

// Begin notes the tree that new work starts from. A check that must get no worse
// runs first, in place, since no copy is quite like the original.
func (g *Gate) Begin(ctx context.Context, checks []Check) (err error) {
	g.sweep()
	before := map[string]Outcome{}
	for _, c := range checks {
		if !c.NoWorse {
			continue
		}
		t, err := g.try(ctx, c, "")
		if err != nil {
			return err
		}
		before[c.Command] = t.now
	}
	g.Began = time.Now()
	if g.Base, err = g.Trees.Snapshot(ctx); err != nil {
		return err
	}
	for command, o := range before {
		g.remember(command, g.Base, inPlace, o)
	}
	return nil
}

// Review returns the receipt of a turn that may end, or else what the model is to be told.
func (g *Gate) Review(ctx context.Context, claim Claim, work Work) (sendBack string, _ *receipt.Receipt, err error) {
	r, o, err := g.assess(ctx, claim, work)
	for again := 0; err == nil && o == nil && r.State == receipt.Verified; again++ {
		var now tree.ID
		if now, err = g.Trees.Snapshot(ctx); string(now) == r.Tree || err != nil {
			break
		}
		if again > 0 {
			o = &objection{failedCheck, "files keep changing after the checks have run", "Stop what writes them."}
		} else {
			r, o, err = g.assess(ctx, claim, work)
		}
	}
	if err != nil {
		return "", nil, err
	}
	r.Held = g.Held
	if r.SendBacks = g.SendBacks; o == nil {
		return "", r, nil
	}
	if why := g.giveUp(o, r.Tree); why != "" {
		r.State, r.Reason = receipt.Unfinished, why
		return "", r, nil
	}
	g.SendBacks = append(g.SendBacks, receipt.SendBack{Kind: o.kind, Reason: o.reason})
	return o.message(work.Denied), nil, nil
}

// assess takes the work through both stages.
func (g *Gate) assess(ctx context.Context, claim Claim, work Work) (r *receipt.Receipt, o *objection, err error) {
	r = &receipt.Receipt{Summary: claim.Summary, Base: string(g.Base)}
	now, err := g.Trees.Snapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	if err := g.describe(ctx, now, work.Checks, r); err != nil {
		return nil, nil, err
	}
	if claim.State != receipt.Blocked {
		if o, err = g.weigh(ctx, claim, work, r); err != nil {
			return nil, nil, err
		}
	} else if r.Needs, r.Tried = claim.Needs, claim.Tried; g.Latest.Tree == r.Tree {
		r.Checks, r.Touched = g.Latest.Checks, g.Latest.Touched
	}
	if g.Latest = *r; o != nil {
		return r, o, nil
	}
	o = g.consult(ctx, claim, work, r, g.changes)
	return r, o, context.Cause(ctx)
}

// Abandon returns the receipt of a turn that was ended from outside.
func (g *Gate) Abandon(why string) *receipt.Receipt {
	r := g.Latest
	r.State, r.Reason, r.Base, r.SendBacks, r.Summary = receipt.Unfinished, why, string(g.Base), g.SendBacks, ""
	r.Held = g.Held
	return &r
}

// weigh is the first stage, which asks no model.
func (g *Gate) weigh(ctx context.Context, claim Claim, work Work, r *receipt.Receipt) (*objection, error) {
	if len(work.Todos) > 0 {
		return &objection{openTodos, fmt.Sprintf("%d to-do(s) are open", len(work.Todos)), strings.Join(work.Todos, "\n") + "\nDo them, or tick or remove those that are done or not needed."}, nil
	}
	if claim.State == "" && r.FilesChanged == 0 && !work.Demanded && g.SendBacks == nil {
		return nil, nil // an answer, not work
	}
	for _, command := range claim.Checks {
		if why := testrun.Hollow(command); why != "" {
			return &objection{hollowCheck, fmt.Sprintf("`%s` cannot fail: %s", text.Line(command, 200), why), "Name a check whose exit status tells whether the work is right. Its output needs no trimming."}, nil
		}
	}
	if claim.State != "" {
		g.Named = claim.Checks
	}
	checks := slices.Clone(work.Checks)
	for _, command := range slices.Concat(g.Held, g.Named) {
		if !slices.ContainsFunc(checks, func(c Check) bool { return c.Command == command }) {
			checks = append(checks, Check{Command: command, By: receipt.Model})
		}
	}
	askedBefore := slices.ContainsFunc(g.SendBacks, func(s receipt.SendBack) bool { return s.Kind == noCheck })
	if checks == nil && r.FilesChanged > 0 && claim.State == "" && !claim.Outside && !askedBefore {
		return &objection{noCheck, "files were changed, and no check was named", "Call Finish with the commands that show that the work is right, or with none if nothing can be run."}, nil
	}
	return g.examine(ctx, checks, work.Goal, r)
}

func (g *Gate) giveUp(o *objection, now string) (why string) {
	failure := now + o.kind
	if !o.isJudges() { // a judge words the same objection differently each time
		failure += o.reason
	}
	if g.Repeats++; failure != g.Failure {
		g.Failure, g.Repeats = failure, 1
	}
	switch {
	case g.Repeats >= maxRepeats:
		return fmt.Sprintf("the same failure %d times on an unchanged tree: %s", maxRepeats, o.reason)
	case len(g.SendBacks) >= maxSendBacks:
		return fmt.Sprintf("sent back %d times, and still: %s", maxSendBacks, o.reason)
	}
	return ""
}

func (o *objection) isJudges() bool {
	return !slices.Contains([]string{openTodos, hollowCheck, failedCheck, deniedCheck, noCheck}, o.kind)
}

// message begins with what a send-back does not allow. Where something was
// denied, a judge's own words are left out, as they might urge that very thing.
func (o *objection) message(denied []string) string {
	out := "This note grants nothing. Whatever needed the user's approval still does, and so does anything irreversible or outward that they did not ask for."
	reason := o.reason
	if len(denied) > 0 {
		out += " These were denied; do not try them again, or reach the same end another way:\n- " + strings.Join(denied, "\n- ")
		if o.isJudges() {
			reason = "a review found it wanting (" + o.kind + ")"
		}
	}
	return out + "\n\nThe work cannot end yet: " + reason + "\n" + o.detail + "\n\nIf only the user can give what is missing, end as blocked, and say what you need and what you tried."
}
