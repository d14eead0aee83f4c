package session

import (
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"goppi/internal/base/env"
	"goppi/internal/base/text"
	"goppi/internal/config/settings"
	"goppi/internal/guard"
	"goppi/internal/guard/permission"
	"goppi/internal/model"
	mt "goppi/internal/model/modeltest"
	"goppi/internal/model/provider"
	"goppi/internal/store/receipt"
)

func openAt(t *testing.T, server *mt.Server, gating Gating) *Session {
	t.Helper()
	dir := t.TempDir()
	vars := env.Vars{"ANTHROPIC_BASE_URL": server.URL, "PATH": "/usr/bin:/bin"}
	s, err := Open(t.Context(), Config{
		Setup: guard.Load(guard.Options{Env: vars, Mode: permission.Bypass, Settings: settings.Options{
			Root: t.TempDir(), Folders: settings.Folders{Home: dir, Claude: dir, Config: dir, Data: dir, Managed: dir},
		}}),
		Gating:   gating,
		Resolver: provider.NewResolver(vars, provider.Catalogue{}, "test"),
	})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestCommandsInMidTurn(t *testing.T) {
	var s *Session
	say := func(text string) { s.Send(Command{Prompt: model.Content{model.Text(text)}}) }
	server := mt.Start(func(r *mt.Request) mt.Reply {
		if r.Step() > 0 || strings.Contains(r.Last().Text, "was reset") {
			return mt.Reply{Text: "done"}
		}
		for _, command := range []string{"/reset at 50", "/reset", "/clear"} {
			say(command)
		}
		return mt.Reply{Calls: []mt.Call{{Name: "Bash", Input: `{"command":"true"}`}}}
	})
	defer server.Close()
	s = openAt(t, server, Gating{})
	events := s.Follow(0)
	say("first")
	var story []string
	for e := range events {
		switch e.Kind {
		case Notice:
			story = append(story, e.Text[:16])
		case Shaped:
			story = append(story, e.Entry.Compaction.Kind)
		case TurnEnded:
			if story = append(story, e.Result.Text); e.Result.Turns == 0 && s.Close(t.Context()) != nil {
				t.Error("closing failed")
			}
		}
	}
	if want := []string{"Automatic reset:", "reset", "The context went", "done", "clear", "The context is cleared. The checklists are kept."}; !slices.Equal(story, want) {
		t.Errorf("got %q, want %q", story, want)
	}
}

func TestThePersonsNextMessageCancelsTheJudge(t *testing.T) {
	var s *Session
	say := func(text string) { s.Send(Command{Prompt: model.Content{model.Text(text)}}) }
	server := mt.Start(func(r *mt.Request) mt.Reply {
		switch {
		case len(r.Tools) > 0:
			return mt.Reply{Text: "heard " + text.Tail(r.Last().Text, 4)}
		case !strings.Contains(r.Last().Text, "wait"):
			say("wait")
			<-r.Gone
		}
		return mt.Reply{Text: `{"ok": true}`}
	})
	defer server.Close()
	s = openAt(t, server, Gating{Goal: "chat"})
	events := s.Follow(0)
	say("chat")
	for e := range events {
		if e.Kind != TurnEnded {
			continue
		}
		if r := e.Result; r.Text != "heard wait" || r.Receipt.State != receipt.Unchecked || s.Close(t.Context()) != nil {
			t.Fatalf("%+v", r)
		}
	}
}

func TestTurnsSteeringAndCloseLeaveNothingBehind(t *testing.T) {
	defer goleak.VerifyNone(t)
	var s *Session
	say := func(text string) { s.Send(Command{Prompt: model.Content{model.Text(text)}}) }
	server := mt.Start(func(r *mt.Request) mt.Reply {
		if r.Step() > 0 {
			return mt.Reply{Text: "heard " + r.Last().Text}
		}
		say("meanwhile")
		return mt.Reply{Calls: []mt.Call{{Name: "Bash", Input: `{"command":"sleep 300 & sleep 300","run_in_background":true}`}}}
	})
	defer server.Close()
	s = openAt(t, server, Gating{})
	events := s.Follow(0)
	say("first")
	var answers []string
	for e := range events {
		if e.Kind != TurnEnded {
			continue
		}
		if answers = append(answers, e.Result.Text); len(answers) == 1 {
			say("second")
		} else if err := s.Close(t.Context()); err != nil {
			t.Error(err)
		}
	}
	if got := strings.Join(answers, ", "); got != "heard meanwhile, heard second" {
		t.Errorf("answers: %s", got)
	}
}

func TestFollowersMissNothingAndHoldNobodyUp(t *testing.T) {
	const total = 10 * keptEvents
	seqs := func(events []Event) (first, count int) {
		for i, e := range events {
			if e.Seq != events[0].Seq+i {
				t.Fatalf("a gap before %d", e.Seq)
			}
		}
		return events[0].Seq, len(events)
	}
	var f feed
	stuck, live := f.follow(0), f.follow(0)
	collected := make(chan []Event)
	go func() { collected <- slices.Collect(live) }()
	for range total {
		f.publish(Event{})
	}
	late := f.follow(total - 5)
	f.close()
	for _, events := range [][]Event{<-collected, slices.Collect(stuck)} {
		if first, count := seqs(events); first != 1 || count != total {
			t.Errorf("got %d events from %d", count, first)
		}
	}
	if first, count := seqs(slices.Collect(late)); first != total-4 || count != 5 {
		t.Errorf("a late follower got %d events from %d", count, first)
	}
	for range total {
		f.publish(Event{})
	}
	if len(f.events) >= total {
		t.Errorf("%d events are kept for nobody", len(f.events))
	}
}
