package session

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"goppi/internal/base/codec"
	"goppi/internal/base/text"
	"goppi/internal/model"
	"goppi/internal/session/prompt"
	"goppi/internal/store/journal"
	"goppi/internal/tool"
	"goppi/internal/tool/shell"
)

// open records the turn's prompt, after whatever must come before it.
func (t *turn) open(ctx context.Context) error {
	var unknownPlace bool
	_ = t.do(func() error {
		unknownPlace = t.log.window.Empty() || t.moved()
		return nil
	})
	var instructed []*journal.Entry
	if unknownPlace {
		instructed = t.instruct(ctx, t.instructions().Files())
	}
	snapshot := ""
	if unknownPlace { // git is slow, and the owner must stay free for an interrupt
		program, _ := shell.Program(t.config.Setup.Vars) // the first command will say that there is none
		snapshot = prompt.Snapshot(ctx, prompt.Place{
			Root: t.config.root(), OtherDirs: t.guard.Setup().Policy.Dirs[1:], Shell: program,
			AvoidGit: !t.guard.Setup().GitIsHarmless(t.config.root()), Env: t.guard.Env().List(), Deferred: tool.Names(tool.Deferred(t.pipeline.Tools)),
		})
	}
	return t.do(func() error {
		if err := t.answerOpenCalls(); err != nil {
			return err
		}
		entries := slices.Concat(t.identity(t.prompt), t.context())
		if snapshot != "" {
			entries = append(entries, noteEntry(snapshot))
		}
		if entries = slices.Concat(entries, instructed, t.dateNews(), t.takeNews()); len(t.prompt) > 0 {
			entries = append(entries, userEntry(t.prompt))
		}
		return t.log.record(entries...)
	})
}

// identity returns what the journal lacks of the session's header, name and model.
func (s *Session) identity(firstPrompt model.Content) []*journal.Entry {
	var entries []*journal.Entry
	if name := cmp.Or(s.config.Name, s.title); s.log.header == nil && s.log.window.Empty() {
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
func (s *Session) context() []*journal.Entry {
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
	next.Root, next.ToolChoice = c.root(), s.toolChoice()

	newPrompt := stored == nil || next.AddedPrompt != stored.AddedPrompt || !slices.Equal(codec.Encode(next.CustomPrompt), codec.Encode(stored.CustomPrompt))
	if newPrompt {
		next.System = prompt.System(next.CustomPrompt, next.AddedPrompt)
	}
	newTools := stored == nil || next.ToolChoice != stored.ToolChoice
	if newTools {
		next.Tools = nil
		for _, t := range s.pipeline.Tools {
			if !t.Deferred {
				next.Tools = append(next.Tools, t.Spec())
			}
		}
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

// toolChoice is a digest of what the user has done to the set of tools.
func (s *Session) toolChoice() string {
	return fmt.Sprintf("%x", sha256.Sum256(codec.Encode([]any{s.leftOut, s.config.OutputSchema.String()})))[:16]
}

func cutEntry(c *journal.Cut) *journal.Entry { return &journal.Entry{Type: journal.TypeCut, Cut: c} }

// dateNews tells the model when the day has changed since it last heard.
func (s *Session) dateNews() []*journal.Entry {
	if last := s.log.lastSpoken; last.IsZero() || last.Local().Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return nil
	}
	return []*journal.Entry{noteEntry(prompt.Today())}
}
