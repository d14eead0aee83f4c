package session

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"goppi/internal/store/journal"
)

func (t *turn) gateCommand(_ context.Context, arguments string) (report string, err error) {
	if !slices.Contains([]string{"", "on", "off"}, arguments) {
		return "", errors.New("/gate takes on or off")
	}
	err = t.do(func() error {
		change := &journal.Gate{On: new(arguments == "on")}
		if arguments == "off" {
			change.Goal = new("")
		}
		if arguments != "" {
			err = t.log.record(append(t.identity(t.prompt), &journal.Entry{Type: journal.TypeGate, Gate: change})...)
		}
		report = "The gate is " + map[bool]string{false: "off.", true: "on."}[t.gateIsOn()]
		return err
	})
	return report, err
}

// goalCommand makes a new goal the turn's next prompt.
func (t *turn) goalCommand(_ context.Context, goal string) (report string, err error) {
	err = t.do(func() error {
		change := &journal.Gate{Goal: &goal}
		switch {
		case goal == "":
			report = cmp.Or(t.log.goal, "No goal is set.")
			return nil
		case slices.Contains([]string{"clear", "stop", "off", "reset", "none", "cancel"}, goal):
			if change, report = (&journal.Gate{Goal: new("")}), "No goal is set."; !t.log.begun {
				return nil
			}
		default:
			t.goalPrompt, report = goal, "The goal is set."
		}
		return t.log.record(append(t.identity(t.prompt), &journal.Entry{Type: journal.TypeGate, Gate: change})...)
	})
	return report, err
}
