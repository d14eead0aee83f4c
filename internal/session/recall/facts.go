// Package recall carries work over into a fresh context. It keeps what the
// journal says of the work so far and makes the resume message of it, with no
// help from a model.
package recall

import (
	"slices"
	"strconv"

	"goppi/internal/agent/window"
	"goppi/internal/base/text"
	"goppi/internal/model"
	"goppi/internal/store/journal"
)

const recentCommands = 10

// Facts is a fold of journal entries. The zero value is empty.
type Facts struct {
	said       []message
	changed    []string
	commands   []string // the latest, each with how it ended
	lastAnswer string   // the latest that ended a turn
	answeredAt int      // its step
	unanswered bool     // no work has followed the person's last message
	summary    string   // the latest

	running map[string]model.Block // the last answer's commands, by call id
	writing map[string][]string
}

type message struct {
	step    int
	content model.Content
}

// Apply takes in the next entry, which belongs to the given step.
func (f *Facts) Apply(e *journal.Entry, step int) {
	switch e.Type {
	case journal.TypeAssistant:
		f.running, f.writing = map[string]model.Block{}, map[string][]string{}
		calls := e.Message.Content.Calls()
		for _, call := range calls {
			if call.Name == "Bash" {
				f.running[call.ID] = call
			}
		}
		if words := e.Message.Content.Text(); calls == nil && words != "" && !e.IsAside {
			f.lastAnswer, f.answeredAt = words, step
		}
		f.unanswered = f.unanswered && e.IsAside
	case journal.TypeSystem:
		if c := e.Compaction; c != nil && c.Kind == journal.BySummary {
			f.summary = c.Summary
		}
	case journal.TypeEnding:
		if e.Receipt != nil && e.Receipt.Summary != "" {
			f.lastAnswer = e.Receipt.Summary
		}
	case journal.TypeCall:
		if f.writing != nil {
			f.writing[e.ToolUseID] = e.Writes
		}
	case journal.TypeUser:
		if e.Message.Content.Text() != "" && !e.IsMeta {
			f.said, f.unanswered = append(f.said, message{step, e.Message.Content}), true
		}
		for _, b := range e.Message.Content {
			f.finished(b, e.ExitCode)
		}
	}
}

func (f *Facts) finished(result model.Block, exitCode *int) {
	for _, path := range f.writing[result.ToolUseID] {
		if !result.IsError {
			f.changed = append(slices.DeleteFunc(f.changed, func(p string) bool { return p == path }), path)
		}
	}
	call, ok := f.running[result.ToolUseID]
	if !ok {
		return
	}
	ending := "no exit code: it was denied, stopped or sent to the background"
	if exitCode != nil {
		ending = "exit code " + strconv.Itoa(*exitCode)
	}
	f.commands = append(f.commands[max(0, len(f.commands)-recentCommands+1):], text.Line(window.Subject(call), 160)+" → "+ending)
}

// Typed returns the person's own words, message by message.
func (f *Facts) Typed() (typed []string) {
	for _, m := range f.said {
		typed = append(typed, m.content.Typed())
	}
	return typed
}
