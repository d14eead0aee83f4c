package session

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"goppi/internal/base/codec"
	"goppi/internal/base/text"
	"goppi/internal/gate"
	"goppi/internal/model"
	"goppi/internal/session/prompt"
	"goppi/internal/store/journal"
	"goppi/internal/tool"
	"goppi/internal/tool/shell"
)

// open records a prompt, if there is one, after whatever must come before it.
func (t *turn) open(ctx context.Context, prompt model.Content) error {
	opening := t.orientation(ctx)
	if opening != nil {
		t.openedContext = true
		var again bool
		_ = t.do(func() error {
			again = t.log.resumeDue != nil
			return nil
		})
		t.announce(ctx, t.instructions().Files(), again)
	}
	return t.do(func() error {
		if err := t.answerOpenCalls(); err != nil {
			return err
		}
		entries := slices.Concat(t.identity(prompt), t.context(), opening, t.resumeNote(), t.gateNews(), t.dateNews())
		for _, news := range t.news { // what hooks add to a session or a prompt lasts as they do
			entries = append(entries, lastingEntry(news))
		}
		if t.news = nil; len(prompt) > 0 {
			if t.log.askedAside {
				entries = append(entries, noteEntry("The handoff or summary is called off, and all tools work."))
			}
			entries = append(entries, t.promptEntry(prompt))
		}
		return t.log.record(entries...)
	})
}

// orientation returns the notes that a context needs first, unless it has them.
// It is not the owner's work: git is slow, and the owner must stay free for an interrupt.
func (t *turn) orientation(ctx context.Context) []*journal.Entry {
	var known bool
	_ = t.do(func() error {
		known = t.log.oriented && !t.moved()
		return nil
	})
	if known {
		return nil
	}
	program, _ := shell.Program(t.config.Setup.Vars) // the first command will say that there is none
	snapshot := prompt.Snapshot(ctx, prompt.Place{
		Root: t.config.root(), OtherDirs: t.guard.Setup().Policy.Dirs[1:], Shell: program,
		AvoidGit: !t.guard.Setup().GitIsHarmless(t.config.root()), Env: t.guard.Env().List(), Deferred: tool.Names(tool.Deferred(t.pipeline.Tools)),
	})
	memory, problems := t.memory.Render()
	for _, p := range problems {
		t.emit(Event{Kind: Notice, Text: p.Path + ": " + p.What})
	}
	return append([]*journal.Entry{lastingEntry(joinBlocks(strings.TrimSpace(snapshot), memory))}, instruct(t.instructions().Files())...)
}

// identity returns what the journal lacks of the session's header, name and model.
func (s *Session) identity(firstPrompt model.Content) []*journal.Entry {
	var entries []*journal.Entry
	if name := cmp.Or(s.config.Name, s.title); !s.log.begun {
		header := &journal.Header{Format: journal.Format, Project: s.config.root(), Name: name, Prompt: text.Line(firstPrompt.Text(), 200)}
		entries = append(entries, &journal.Entry{Type: journal.TypeHeader, Header: header})
	} else if name != "" && name != s.log.name {
		entries = append(entries, &journal.Entry{Type: journal.TypeTitle, Title: name})
	}
	if name := s.caller.Targets[0].Name; name != s.log.model {
		entries = append(entries, &journal.Entry{Type: journal.TypeModel, Model: name})
	}
	return entries
}

// context returns the entries that begin a new context, if one is needed. The
// stored prompt and tools stay unless the user's choices have changed: text
// that differs only because goppi was upgraded is not worth the prompt cache.
func (t *turn) context() []*journal.Entry {
	s := t.Session
	c, stored := s.config, s.log.window.Context
	var next journal.Context
	if stored != nil {
		next = *stored
	}
	if c.SystemPrompt != nil {
		next.CustomPrompt = c.SystemPrompt
	}
	if c.AddedPrompt != nil {
		next.AddedPrompt = *c.AddedPrompt
	}
	next.Root, next.ToolChoice, next.Small = c.root(), s.toolChoice(), t.room() < smallWindow

	newPrompt := stored == nil || next.Small != stored.Small || next.AddedPrompt != stored.AddedPrompt || !slices.Equal(codec.Encode(next.CustomPrompt), codec.Encode(stored.CustomPrompt))
	if newPrompt {
		next.System = prompt.System(next.CustomPrompt, next.AddedPrompt, next.Small)
	}
	newTools := stored == nil || next.Small != stored.Small || next.ToolChoice != stored.ToolChoice
	if newTools {
		next.Tools = s.specs(next.Small)
	}
	entry := &journal.Entry{Type: journal.TypeContext, Context: &next}
	switch changed := newPrompt || newTools; {
	case changed && !s.log.window.Empty():
		return []*journal.Entry{cutEntry(&journal.Cut{Reason: "the system prompt or the tools changed", Unload: newTools}), entry}
	case changed || s.moved():
		return []*journal.Entry{entry}
	}
	return nil
}

// specs returns the tools that every request has. For a small window, each
// says only what it is for.
func (s *Session) specs(small bool) (specs []model.ToolSpec) {
	for _, t := range s.pipeline.Tools {
		spec := t.Spec()
		if small && !slices.Contains(s.listTools, t) && t.Name != gate.FinishName {
			spec.Description, _, _ = strings.Cut(spec.Description, ". ")
		}
		if !t.Deferred {
			specs = append(specs, spec)
		}
	}
	return specs
}

// toolChoice is a digest of what the user has done to the set of tools.
func (s *Session) toolChoice() string {
	return fmt.Sprintf("%x", sha256.Sum256(codec.Encode([]any{s.leftOut, s.config.OutputSchema.String(), len(s.pipeline.Tools) > len(s.tools)})))[:16]
}

func cutEntry(c *journal.Cut) *journal.Entry { return &journal.Entry{Type: journal.TypeCut, Cut: c} }

// dateNews tells the model when the day has changed since it last heard.
func (s *Session) dateNews() []*journal.Entry {
	if last := s.log.lastSpoken; last.IsZero() || last.Local().Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return nil
	}
	return []*journal.Entry{noteEntry(prompt.Today())}
}
