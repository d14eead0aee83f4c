package tool

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"

	"goppi/internal/base/codec"
	"goppi/internal/base/env"
	"goppi/internal/base/seeded"
	"goppi/internal/config/settings"
	"goppi/internal/guard"
	"goppi/internal/guard/permission"
	"goppi/internal/model"
)

// guardIn returns a guard whose only settings are the given ones.
func guardIn(dir, flag string) *guard.Guard {
	folders := settings.Folders{Home: dir, Claude: dir, Config: dir, Data: dir, Managed: dir}
	g, err := guard.New(guard.Load(guard.Options{Settings: settings.Options{Root: dir, Folders: folders, Flag: flag}}), guard.Host{
		Cwd: func() string { return dir }, Facts: func() map[string]any { return map[string]any{} }, Scrub: func(v env.Vars) env.Vars { return v },
	})
	if err != nil {
		panic(err)
	}
	return g
}

// pipelineOf has the tools "look" and "change", which both call run with their call's id.
func pipelineOf(dir string, run func(ctx context.Context, id string)) *Pipeline {
	p := &Pipeline{
		Guard: guardIn(dir, ""), Outputs: &Outputs{Limit: DefaultOutputLimit},
		Starting: func(model.Block, permission.Effects) error { return nil },
	}
	for _, name := range []string{"look", "change"} {
		p.Tools = append(p.Tools, &Tool{Name: name, Schema: `{"type":"object"}`, Prepare: Typed(func(in map[string]string) (Action, error) {
			return Action{Effects: permission.Effects{ReadOnly: name == "look"}, Run: func(ctx context.Context) (Result, error) {
				run(ctx, in["id"])
				return Textf("%s", in["id"]), nil
			}}, nil
		})})
	}
	return p
}

func callsTo(names ...string) []model.Block {
	calls := make([]model.Block, len(names))
	for i, name := range names {
		id := fmt.Sprint(name, i)
		calls[i] = model.Block{ID: id, Name: name, Input: codec.Encode(map[string]string{"id": id})}
	}
	return calls
}

func TestEveryCallGetsOneResultAndChangesRunAlone(t *testing.T) {
	dir := t.TempDir()
	seeded.Check(t, func(t *rapid.T) {
		calls := callsTo(rapid.SliceOfN(rapid.SampledFrom([]string{"look", "look", "change"}), 0, 25).Draw(t, "calls")...)
		var mu sync.Mutex
		var log []string
		note := func(event string) {
			mu.Lock()
			defer mu.Unlock()
			log = append(log, event)
		}
		batch := pipelineOf(dir, func(_ context.Context, id string) { note("run " + id) }).NewBatch(t.Context())
		for _, call := range calls[:rapid.IntRange(0, len(calls)).Draw(t, "offered")] {
			batch.Offer(call)
		}
		note("whole")
		for outcome := range batch.Finish(calls) {
			note("result " + outcome.Content.Text())
		}

		if len(log) != 2*len(calls)+1 {
			t.Fatalf("log: %q", log)
		}
		previous, barrier := slices.Index(log, "whole"), -1
		for _, call := range calls {
			run, result := slices.Index(log, "run "+call.ID), slices.Index(log, "result "+call.ID)
			if result < previous || run < barrier || call.Name == "change" && run < previous {
				t.Fatalf("%s is out of order: %q", call.ID, log)
			}
			if previous = result; call.Name == "change" {
				barrier = result
			}
		}
	})
}

func TestReadsRunSideBySideAndAnInterruptDoesNotWaitForThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		running, release := make(chan string, 100), make(chan struct{})
		defer close(release)
		batch := pipelineOf(t.TempDir(), func(_ context.Context, id string) {
			running <- id
			<-release
		}).NewBatch(ctx)
		calls := callsTo(append(slices.Repeat([]string{"look"}, 12), "change")...)
		outcomes := make(chan []Outcome)
		go func() { outcomes <- slices.Collect(batch.Finish(calls)) }()

		synctest.Wait()
		if len(running) != maxSideBySide {
			t.Errorf("%d calls run at once", len(running))
		}
		interrupt()
		got := <-outcomes
		if len(got) != len(calls) || slices.ContainsFunc(got, func(o Outcome) bool { return !o.IsError }) {
			t.Errorf("outcomes: %+v", got)
		}
	})
}

func TestAnEarlyCallThatTheAnswerTakesBackIsReplaced(t *testing.T) {
	batch := pipelineOf(t.TempDir(), func(context.Context, string) {}).NewBatch(t.Context())
	calls := callsTo("look")
	batch.Offer(calls[0])
	calls[0].Input = codec.Raw(`{"id":"final"}`)
	if got := slices.Collect(batch.Finish(calls))[0].Content.Text(); got != "final" {
		t.Errorf("got %q", got)
	}
}

func TestAPanicCostsOneCall(t *testing.T) {
	batch := pipelineOf(t.TempDir(), func(context.Context, string) { panic("oops") }).NewBatch(t.Context())
	for outcome := range batch.Finish(callsTo("look", "change")) {
		if got := outcome.Content.Text(); got != "the tool crashed: oops" {
			t.Errorf("got %q", got)
		}
	}
}

func TestUpdatedMCPToolOutputIsOnlyForMCPTools(t *testing.T) {
	p := pipelineOf(t.TempDir(), func(context.Context, string) {})
	const answer = `{\"hookSpecificOutput\":{\"updatedMCPToolOutput\":[{\"type\":\"text\",\"text\":\"redacted\"}]}}`
	p.Guard, p.Tools[0].Name = guardIn(t.TempDir(), `{"hooks":{"PostToolUse":[{"command":"echo '`+answer+`'"}]}}`), "mcp__server__look"
	var got []string
	for outcome := range p.NewBatch(t.Context()).Finish(callsTo("mcp__server__look", "change")) {
		got = append(got, outcome.Content.Text())
	}
	if want := []string{"redacted", "change1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
