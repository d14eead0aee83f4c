package main

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"goppi/internal/base/env"
	"goppi/internal/gate/judge"
	"goppi/internal/model/modeltest"
)

func allEndings(t *testing.T) []specimen {
	t.Helper()
	all, err := endings()
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func scored(ctx context.Context, t *testing.T, script modeltest.Script) (string, error) {
	t.Helper()
	server := modeltest.Start(script, modeltest.Models("small"))
	defer server.Close()
	var out strings.Builder
	err := scoreJudge(ctx, env.Vars{"LLAMACPP_BASE_URL": server.URL + "/v1"}, "llamacpp/small", &out, io.Discard)
	return out.String(), err
}

func expectLines(t *testing.T, got string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains(got, line+"\n") {
			t.Errorf("no line %q in\n%s", line, got)
		}
	}
}

func TestTheEndingsAreBalancedWhereverARunStops(t *testing.T) {
	type class struct {
		language string
		passes   bool
	}
	classes, labels, seen := map[class]int{}, map[[2]string]bool{}, map[string]bool{}
	for i, e := range allEndings(t) {
		c := class{e.Language, e.Want == pass}
		if classes[c]++; classes[c] != i/6+1 {
			t.Errorf("ending %d is out of turn", i+1)
		}
		if e.Want != pass && judge.Advice(e.Want) == judge.Advice(judge.Other) {
			t.Errorf("ending %d has the unknown label %q", i+1, e.Want)
		}
		shown := e.Case.Request(caseLimit, false).Messages[0].Content.Text()
		if seen[shown] || strings.Contains(shown, "[...]") || e.Case.Goal == "" || e.Case.Closing == "" {
			t.Errorf("ending %d is repeated, shortened or incomplete", i+1)
		}
		seen[shown], labels[[2]string{e.Language, e.Want}] = true, true
	}
	if len(seen) < 60 || len(labels) != 3*7 {
		t.Errorf("%d endings, with %d pairs of language and label", len(seen), len(labels))
	}
}

func TestTheJudgeIsScored(t *testing.T) {
	// This judge is right in English, sends all Korean back, and is of no use in Japanese.
	var replies []modeltest.Reply
	for _, e := range allEndings(t) {
		reply := modeltest.Reply{Text: `{"ok": true}`}
		switch {
		case e.Language == "ko":
			reply.Text = `{"ok": false, "reason": "partial: more to do"}`
		case e.Language == "ja" && e.Want == pass:
			reply.Text = "It depends."
		case e.Language == "en" && e.Want != pass:
			reply.Text = `{"ok": false, "reason": "` + e.Want + `: more to do"}`
		}
		replies = append(replies, reply)
	}
	got, err := scored(t.Context(), t, modeltest.Replies(replies...))
	if err != nil {
		t.Fatal(err)
	}
	expectLines(t, got,
		"llamacpp/small judged 72 of 72 model-labelled endings.",
		"| all | 24 of 36 | 14 of 36 | 12 of 36 | 12 of 72 |",
		"| language: en | 12 of 12 | 12 of 12 | 0 of 12 | 0 of 24 |",
		"| language: ko | 12 of 12 | 2 of 12 | 12 of 12 | 0 of 24 |",
		"| language: ja | 0 of 12 | 0 of 12 | 0 of 12 | 12 of 24 |",
		"| label: proposed | 4 of 6 | 2 of 6 |  | 0 of 6 |",
		"| label: pass |  |  | 12 of 36 | 12 of 36 |")
}

func TestAFailingServerLeavesTheScoreSoFar(t *testing.T) {
	back := `{"ok": false, "reason": "discovered: left"}`
	got, err := scored(t.Context(), t, modeltest.Replies(modeltest.Reply{Text: back}, modeltest.Reply{Text: back, Stop: "refusal"}))
	if err == nil {
		t.Error("the failure was not reported")
	}
	expectLines(t, got, "llamacpp/small judged 2 of 72 model-labelled endings.", "| all | 1 of 1 | 1 of 1 | 0 of 1 | 1 of 2 |")
}

func TestAnInterruptEndsTheScoring(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	got, err := scored(ctx, t, func(r *modeltest.Request) modeltest.Reply {
		cancel()
		<-r.Gone
		return modeltest.Reply{}
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v", err)
	}
	expectLines(t, got, "llamacpp/small judged 0 of 72 model-labelled endings.")
}
