package session

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"goppi/internal/model"
	"goppi/internal/store/checklist"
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
