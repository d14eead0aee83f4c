package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"goppi/internal/guard/hook"
	"goppi/internal/model"
	"goppi/internal/store/checklist"
	"goppi/internal/store/journal"
)

// A slashCommand is a prompt that goppi answers itself, in any front end.
type slashCommand struct {
	name, arguments, about string
	run                    func(t *turn, ctx context.Context, arguments string) (string, error)
}

func slashCommands() []slashCommand {
	return []slashCommand{
		{"checklist", "[" + checklist.Verbs + "] ...", "show or edit the checklists", (*turn).checklistCommand},
		{"clear", "", "start afresh; only the checklists carry over", (*turn).clearCommand},
		{"compact", "[focus]", "replace the context with the model's summary and the pinned parts", (*turn).compactCommand},
		{"context", "", "show what fills the window", (*turn).contextCommand},
		{"cost", "", "show tokens, money and cache misses", (*turn).costCommand},
		{"gate", "[on | off]", "switch the gate for this session", (*turn).gateCommand},
		{"goal", "[TEXT | clear]", "work until a goal is verified, or show or drop it", (*turn).goalCommand},
		{"help", "", "list these commands", (*turn).helpCommand},
		{"reset", "[on | off | at PERCENT]", "reset the context now, or say when this session does so by itself", (*turn).resetCommand},
	}
}

func commandNames() (names []string) {
	for _, c := range slashCommands() {
		names = append(names, c.name)
	}
	return names
}

// commandIn returns the command that a prompt is. Any other prompt that starts
// with a slash, as a path does, goes to the model.
func commandIn(prompt model.Content) (name string, run func(*turn, context.Context) (string, error)) {
	if len(prompt) != 1 || prompt[0].Pasted {
		return "", nil
	}
	line := strings.TrimSpace(prompt[0].Text) + " "
	split := strings.IndexFunc(line, unicode.IsSpace)
	commands, arguments := slashCommands(), strings.TrimSpace(line[split:])
	i := slices.IndexFunc(commands, func(c slashCommand) bool { return "/"+c.name == line[:split] })
	if i < 0 {
		return "", nil
	}
	c := commands[i]
	return c.name, func(t *turn, ctx context.Context) (string, error) {
		if c.arguments == "" && arguments != "" {
			return "", fmt.Errorf("/%s takes no arguments", c.name)
		}
		return c.run(t, ctx, arguments)
	}
}

func (t *turn) helpCommand(context.Context, string) (string, error) {
	var lines []string
	for _, c := range slashCommands() {
		lines = append(lines, strings.TrimSpace("/"+c.name+" "+c.arguments)+"\n    "+c.about)
	}
	return strings.Join(lines, "\n"), nil
}

func (t *turn) costCommand(context.Context, string) (report string, err error) {
	err = t.do(func() error {
		report = t.log.ledger.Report()
		return nil
	})
	return report, err
}

func (t *turn) checklistCommand(_ context.Context, arguments string) (report string, err error) {
	request, err := checklist.ParseRequest(checklist.SplitWords(arguments))
	if err == nil && request.Change != nil && t.config.MustBeThePerson != nil {
		err = t.config.MustBeThePerson("/checklist")
	}
	if err != nil {
		return "", err
	}
	err = t.do(func() error {
		if request.Change != nil {
			if _, err := t.log.board.Plan([]checklist.Change{*request.Change}, checklist.Person, nil); err != nil && !t.log.begun {
				return err // and no session is left behind
			}
			if err := t.log.record(t.identity(t.prompt)...); err != nil {
				return err
			}
			edits, err := t.changeLists([]checklist.Change{*request.Change}, checklist.Person)
			if err != nil {
				return err
			}
			request.List = edits[0].List
		}
		err := t.readInbox()
		report = t.log.board.Show(request.List)
		return err
	})
	return report, err
}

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
