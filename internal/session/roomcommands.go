package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"goppi/internal/guard/hook"
	"goppi/internal/store/journal"
)

func (t *turn) clearCommand(ctx context.Context, _ string) (string, error) {
	if !t.hasBegun() {
		return "There is nothing to clear.", nil
	}
	t.fire(ctx, hook.SessionEnd, "reason", "clear")
	if err := t.endContext(journal.Compaction{Trigger: "manual", Kind: journal.ByClear}); err != nil {
		return "", err
	}
	t.fire(ctx, hook.SessionStart, "source", "clear")
	return "The context is cleared. The checklists are kept.", nil
}

func (t *turn) hasBegun() (begun bool) {
	_ = t.do(func() error {
		begun = t.log.begun
		return nil
	})
	return begun
}

func (t *turn) compactCommand(ctx context.Context, focus string) (string, error) {
	return t.compactNow(ctx, compaction{kind: journal.BySummary, focus: focus})
}

func (t *turn) compactNow(ctx context.Context, c compaction) (string, error) {
	var before, after, worked int
	var empty bool
	_ = t.do(func() error {
		before, worked, empty = t.log.window.Tokens(), t.log.answers, !t.log.oriented
		return nil
	})
	switch {
	case t.config.Room.Forbidden:
		return "", errors.New("DISABLE_COMPACT is set")
	case empty, worked == 0 && c.kind == journal.BySummary:
		return "The context is fresh already.", nil
	}
	c.trigger, c.withHandoff = "manual", worked > 0
	if err := t.compact(ctx, c); err != nil {
		return "", err
	}
	err := t.do(func() error {
		err := t.log.record(t.listNews()...)
		after = t.log.window.Tokens()
		return err
	})
	return fmt.Sprintf("The context went from %d tokens to %d.", before, after), err
}

func (t *turn) resetCommand(ctx context.Context, arguments string) (report string, err error) {
	if arguments == "" {
		return t.compactNow(ctx, compaction{kind: journal.ByReset})
	}
	err = t.do(func() error {
		rule := t.resetRule()
		percent, err := strconv.Atoi(strings.Trim(strings.TrimPrefix(arguments, "at"), " %"))
		switch {
		case arguments == "on" || arguments == "off":
			rule.On = arguments == "on"
		case err != nil || percent < LeastResetPercent || percent > MostResetPercent:
			return fmt.Errorf("/reset takes on, off, or at and a percentage from %d to %d", LeastResetPercent, MostResetPercent)
		default:
			rule = journal.ResetRule{On: true, Percent: percent}
		}
		err = t.log.record(append(t.identity(t.prompt), &journal.Entry{Type: journal.TypeResetRule, ResetRule: &rule})...)
		report = t.describeResetRule()
		return err
	})
	return report, err
}

func (t *turn) describeResetRule() string {
	if rule := t.resetRule(); rule.On {
		return fmt.Sprintf("Automatic reset: at %d%% of the window (%d tokens)", rule.Percent, t.resetPoint())
	}
	return "Automatic reset: off"
}

func (t *turn) contextCommand(ctx context.Context, _ string) (report string, err error) {
	opening := t.orientation(ctx)
	err = t.do(func() error {
		w, l := t.log.window.Clone(), &t.log.ledger
		for _, e := range slices.Concat(t.context(), opening, t.listNews()) { // as the next request would have it
			w.Apply(e)
		}
		report = fmt.Sprintf("%s: %d of %d tokens (%d%%)\n", t.caller.Target().Name, w.Tokens(), t.room(), 100*w.Tokens()/t.room())
		for _, part := range w.Parts() {
			if part.Tokens > 0 {
				report += fmt.Sprintf("%9d  %s\n", part.Tokens, part.Name)
			}
		}
		report += t.describeResetRule() + fmt.Sprintf("\nTokens freed so far: budget %d; snip %d, microcompact %d and collapse %d, at %d cut(s); %d at %d reset(s)",
			l.Withheld, l.Freed.Snip, l.Freed.Microcompact, l.Freed.Collapse, l.Trims, l.ByResets, l.Resets)
		return nil
	})
	return report, err
}
