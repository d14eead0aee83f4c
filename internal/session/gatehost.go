package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"goppi/internal/agent/window"
	"goppi/internal/base/codec"
	"goppi/internal/base/text"
	"goppi/internal/gate"
	"goppi/internal/gate/judge"
	"goppi/internal/guard/permission"
	"goppi/internal/model"
	"goppi/internal/store/receipt"
	"goppi/internal/tool"
	"goppi/internal/tool/file"
	"goppi/internal/tool/search"
	"goppi/internal/tool/shell"
)

// judgeLooks is how many answers a judge that can read may take.
const judgeLooks = 8

var errSuperseded = errors.New("the person has spoken")

func (t *turn) gateHost() gate.Host {
	host := gate.NewHost(t.config.Setup, t.guard.Env().List())
	host.Run, host.Judge, host.Conceals = t.runCheck, t.judge, t.guard.Conceals
	if host.Confined = t.guard.Inspect("true", t.config.root(), false).Sandboxed; host.Confined {
		host.Scratch = t.config.Setup.CacheDir()
	}
	return host
}

// runCheck takes a check of the model's through the pipeline, as a call of Bash.
// The user's need no permission. Both are confined like any command.
func (t *turn) runCheck(ctx context.Context, job gate.Job) (ran gate.Ran, err error) {
	effects := t.guard.Inspect(job.Command, t.config.root(), false)
	effects.ReadOnly = false
	run := func(ctx context.Context) (tool.Result, error) {
		var checked shell.Checked
		checked, err = t.shell.RunCheck(ctx, shell.Check{Script: job.Script, Dir: job.Dir, Sandboxed: effects.Sandboxed, Limit: job.Timeout})
		ran = gate.Ran{ExitCode: checked.ExitCode, Output: checked.Output, Trouble: checked.Stopped}
		if ran.ExitCode == nil || *ran.ExitCode != 0 {
			return tool.Result{}, errors.New("the check failed")
		}
		return tool.Textf("The check passed."), nil
	}
	call := model.Block{Type: model.TypeToolUse, ID: "check_" + uuid.NewString(), Name: "Bash", Input: codec.Encode(map[string]string{"command": job.Command})}
	if job.By == receipt.User {
		t.emit(Event{Kind: CallStarted, Call: &call})
		_, _ = run(ctx) // it is all in ran and err
		return ran, err
	}
	pipeline := *t.pipeline
	pipeline.Tools = []*tool.Tool{{Name: call.Name, Schema: `{"type":"object"}`, Prepare: func(input codec.Raw) (tool.Action, error) {
		if command := window.Subject(model.Block{Input: input}); command != job.Command { // a hook's version
			job.Script, effects = command, t.guard.Inspect(command, t.config.root(), false)
			effects.ReadOnly = false
		}
		return tool.Action{Effects: effects, Run: run}, nil
	}}}
	batch := pipeline.NewBatch(ctx)
	defer batch.Discard()
	for o := range batch.Finish([]model.Block{call}) {
		if ran.Output == "" && err == nil {
			ran.Denied, ran.Trouble = true, text.Line(cmp.Or(o.Content.Text(), "Not run: a hook put it off."), 300)
			t.result.Denied = append(t.result.Denied, call)
			t.emit(Event{Kind: CallDenied, Call: &call, Text: ran.Trouble})
		}
	}
	return ran, err
}

// judge asks the small model, until the person's next message cancels that.
func (t *turn) judge(ctx context.Context, c judge.Case) (judge.Verdict, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for ctx.Err() == nil {
			if t.isSteered() {
				cancel(errSuperseded)
			}
			select {
			case <-t.wake:
			case <-ctx.Done():
			}
		}
	}()
	settings := t.config.Setup.Goppi
	request := c.Request(min(t.room()/2, gate.JudgeTokens)*window.BytesPerToken, settings.JudgeCanRead)
	workspace := tool.NewWorkspace(t.config.root(), t.config.folders().Home) // what the judge reads, the model has not
	pipeline := *t.pipeline
	pipeline.Starting = func(model.Block, permission.Effects) error { return nil }
	if pipeline.Tools = nil; settings.JudgeCanRead {
		pipeline.Tools = []*tool.Tool{search.Grep(workspace, t.guard.Conceals), file.Read(workspace, file.Limits{MaxTokens: t.room() / 4 / judgeLooks})}
	}
	for _, offered := range pipeline.Tools {
		request.Tools = append(request.Tools, offered.Spec())
	}
	for range judgeLooks {
		answer, err := t.sideAnswer(ctx, settings.JudgeModel, request)
		if err != nil {
			return judge.Verdict{}, err
		}
		calls := answer.Content.Calls()
		if calls == nil || request.Tools == nil {
			return judge.Parse(answer.Content.Text())
		}
		batch, results := pipeline.NewBatch(ctx), &model.Message{Role: model.User}
		for o := range batch.Finish(calls) {
			results.Content = append(results.Content, o.Block())
		}
		batch.Discard()
		request.Messages = append(request.Messages, &model.Message{Role: model.Assistant, Content: answer.Content, Origin: answer.Origin}, results)
	}
	return judge.Verdict{}, fmt.Errorf("it gave no verdict in %d answers", judgeLooks)
}
