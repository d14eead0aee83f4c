// Package history is the tool that searches and reads a session's journal,
// which holds all that was cut from the model's context.
package history

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"goppi/internal/base/codec"
	"goppi/internal/base/text"
	"goppi/internal/guard/permission"
	"goppi/internal/model"
	"goppi/internal/store/checklist"
	"goppi/internal/store/journal"
	"goppi/internal/tool"
)

const (
	name    = "History"
	maxHits = 30
	excerpt = 240 // bytes
)

type input struct {
	Query string `json:"query"`
	From  *int   `json:"from"`
	To    *int   `json:"to"`
}

// A Replay passes each entry of the session to visit, in order.
type Replay func(visit func(*journal.Entry)) error

// Tool returns the tool. It stops reading steps after limit bytes.
func Tool(replay Replay, limit int) *tool.Tool {
	return &tool.Tool{
		Name:        name,
		Description: "Search or read this session's earlier steps, also those cut from your context. With query: the lines that hold all its words, and their steps. Without: the steps from..to in full.",
		Schema:      `{"type":"object","properties":{"query":{"type":"string"},"from":{"type":"integer"},"to":{"type":"integer"}},"additionalProperties":false}`,
		Prepare: tool.Typed(func(in input) (tool.Action, error) {
			if text.Blank(in.Query) && in.From == nil {
				return tool.Action{}, errors.New("give a query to search, or from (and to) to read steps")
			}
			return tool.Action{Effects: permission.Effects{ReadOnly: true}, Run: func(context.Context) (tool.Result, error) {
				if text.Blank(in.Query) {
					return read(replay, in, limit)
				}
				return search(replay, in)
			}}, nil
		}),
	}
}

// walk visits what was said and done in the steps that in names, and returns
// the number of the last step. Earlier looks at the history are no part of it.
func walk(replay Replay, in input, visit func(step int, who, what string)) (last int, err error) {
	tools := map[string]string{} // of the last answer's calls, by id
	err = replay(func(e *journal.Entry) {
		if e.Type == journal.TypeAssistant {
			last++
			clear(tools)
		}
		if in.From != nil && last < *in.From || in.To != nil && last > *in.To {
			return
		}
		for _, edit := range e.Edits {
			if edit.Author == checklist.Person {
				visit(last, "the user, in the checklists", string(codec.Encode(edit.Change)))
			}
		}
		if e.Type != journal.TypeAssistant && e.Type != journal.TypeUser || e.IsResume {
			return
		}
		for _, b := range e.Message.Content {
			switch {
			case b.Type == model.TypeToolUse:
				if tools[b.ID] = b.Name; b.Name != name {
					visit(last, "call of "+b.Name, string(b.Input))
				}
			case b.Type == model.TypeToolResult && tools[b.ToolUseID] != name:
				visit(last, "result of "+tools[b.ToolUseID], b.Content.Text())
			case b.Type != model.TypeText || b.Tag == model.TagLasting || b.Tag == model.TagLists:
			case e.Type == journal.TypeAssistant:
				visit(last, "you", b.Text)
			case e.IsMeta:
				visit(last, "note", b.Text)
			case b.Pasted:
				visit(last, "passed on by the user", b.Text)
			default:
				visit(last, "the user", b.Text)
			}
		}
	})
	return last, err
}

func read(replay Replay, in input, limit int) (tool.Result, error) {
	if in.To == nil {
		in.To = in.From
	}
	var out strings.Builder
	shown, full := *in.From, false
	last, err := walk(replay, in, func(step int, who, what string) {
		if full = full || step > shown && out.Len() > 0 && out.Len()+len(what) > limit; !full {
			shown = step
			fmt.Fprintf(&out, "[step %d, %s]\n%s\n", step, who, defuse(what))
		}
	})
	switch {
	case err != nil:
		return tool.Result{}, err
	case out.Len() == 0:
		return tool.Result{}, fmt.Errorf("steps %d to %d hold nothing; the steps are 0 to %d", *in.From, *in.To, last)
	case full:
		fmt.Fprintf(&out, "[There is more; go on from step %d.]", shown+1)
	}
	return tool.Textf("%s", out.String()), nil
}

func search(replay Replay, in input) (tool.Result, error) {
	words := strings.Fields(strings.ToLower(in.Query))
	var hits []string
	total := 0
	_, err := walk(replay, in, func(step int, who, what string) {
		if !holdsAll(strings.ToLower(what), words) {
			return
		}
		for line := range strings.Lines(what) {
			if lower := strings.ToLower(line); holdsAll(lower, words) {
				start := min(max(0, strings.Index(lower, words[0])-excerpt/3), len(line))
				hits = append(hits[max(0, len(hits)-maxHits+1):], fmt.Sprintf("[step %d, %s] %s", step, who, defuse(text.Line(text.Tail(line, len(line)-start), excerpt))))
				total++
			}
		}
	})
	switch {
	case err != nil:
		return tool.Result{}, err
	case total == 0:
		return tool.Textf("No line holds all of those words."), nil
	case total > maxHits:
		hits = append(hits, fmt.Sprintf("[These are the last %d of %d. Add words, or from and to.]", maxHits, total))
	}
	return tool.Textf("%s", strings.Join(hits, "\n")), nil
}

// defuse keeps a text from holding what looks like the head of another entry.
func defuse(s string) string { return strings.ReplaceAll(s, "[step ", "(step ") }

func holdsAll(s string, words []string) bool {
	for _, word := range words {
		if !strings.Contains(s, word) {
			return false
		}
	}
	return true
}
