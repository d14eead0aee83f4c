package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"goppi/internal/base/env"
	"goppi/internal/base/text"
	"goppi/internal/gate/judge"
	"goppi/internal/model"
	"goppi/internal/model/provider"
	"goppi/internal/model/retry"
)

// caseLimit is more than any of the endings needs, so none is shortened.
const caseLimit = 8 << 10

// scoreJudge puts every ending to a model, logs each answer, and writes the
// score to out. A run that is cut short still writes the score so far.
func scoreJudge(ctx context.Context, vars env.Vars, name string, out, log io.Writer) error {
	all, err := endings()
	if err != nil {
		return err
	}
	options, err := retry.Options{}.WithEnv(vars)
	if err != nil {
		return err
	}
	target, err := provider.NewResolver(vars, provider.Catalogue{}, "goppi-bench").Resolve(ctx, name)
	if err != nil {
		return err
	}
	caller := retry.Caller{Options: options, Targets: []*model.Target{target}}
	observer := retry.Observer{
		Begin: func() model.Listener {
			return model.Listener{Delta: func(string, string) {}, Call: func(model.Block) {}}
		},
		Discard: func(retry.Answer) error { return nil },
		Notify:  func(n retry.Notice) { _, _ = fmt.Fprintln(log, text.Printable(n.Text)) },
	}

	var marks []mark
	for i, e := range all {
		var answer retry.Answer
		if answer, err = caller.Call(ctx, e.Case.Request(caseLimit, false), observer); err != nil {
			break // a server's failure says nothing about the model's judgement
		}
		m := mark{e, outcomeOf(answer.Message)}
		marks = append(marks, m)
		_, _ = fmt.Fprintf(log, "%d/%d %s, %s: want %s, got %s: %s\n", i+1, len(all), e.Language, e.About, e.Want, m.got, text.Line(answer.Content.Text(), 200))
	}
	_, writeErr := fmt.Fprintf(out, "%s judged %d of %d model-labelled endings.\n\n%s", target.Name, len(marks), len(all), scorecard(marks))
	return errors.Join(err, writeErr)
}

// outcomeOf returns pass, unreadable or a kind. As in a session, an answer that
// was cut off does not count.
func outcomeOf(answer *model.Message) string {
	verdict, err := judge.Parse(answer.Content.Text())
	switch {
	case err != nil || answer.StopReason != model.StopEnd:
		return unreadable
	case verdict.OK:
		return pass
	}
	return verdict.Kind
}
