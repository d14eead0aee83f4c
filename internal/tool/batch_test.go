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
	"goppi/internal/base/seeded"
	"goppi/internal/guard/permission"
	"goppi/internal/model"
)

// pipelineOf has the tools "look" and "change", which both call run with their call's id.
func pipelineOf(run func(ctx context.Context, id string)) *Pipeline {
	p := &Pipeline{
		Policy: &permission.Policy{}, Outputs: &Outputs{Limit: DefaultOutputLimit},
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
	seeded.Check(t, func(t *rapid.T) {
		calls := callsTo(rapid.SliceOfN(rapid.SampledFrom([]string{"look", "look", "change"}), 0, 25).Draw(t, "calls")...)
		var mu sync.Mutex
		var log []string
		note := func(event string) {
			mu.Lock()
			defer mu.Unlock()
			log = append(log, event)
		}
		batch := pipelineOf(func(_ context.Context, id string) { note("run " + id) }).NewBatch(t.Context())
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
		batch := pipelineOf(func(_ context.Context, id string) {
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
	batch := pipelineOf(func(context.Context, string) {}).NewBatch(t.Context())
	calls := callsTo("look")
	batch.Offer(calls[0])
	calls[0].Input = codec.Raw(`{"id":"final"}`)
	if got := slices.Collect(batch.Finish(calls))[0].Content.Text(); got != "final" {
		t.Errorf("got %q", got)
	}
}

func TestAPanicCostsOneCall(t *testing.T) {
	batch := pipelineOf(func(context.Context, string) { panic("oops") }).NewBatch(t.Context())
	for outcome := range batch.Finish(callsTo("look", "change")) {
		if got := outcome.Content.Text(); got != "the tool crashed: oops" {
			t.Errorf("got %q", got)
		}
	}
}
