// Package lists holds the tools through which the model keeps the checklists:
// Checklist, and Claude Code's task tools as views of the list todo.
package lists

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"goppi/internal/base/codec"
	"goppi/internal/guard/permission"
	"goppi/internal/store/checklist"
	"goppi/internal/tool"
)

//go:embed checklist.md
var checklistDescription string

// Access is the way to a session's board.
type Access struct {
	// Change plans, stores and applies changes as the model's: all or none.
	Change func([]checklist.Change) ([]checklist.Edit, error)
	// View lends the board to a function that only reads it.
	View func(func(*checklist.Board))
}

// Tools returns Checklist and, after it, the deferred task tools.
func Tools(a Access) []*tool.Tool {
	return []*tool.Tool{a.checklist(), a.taskCreate(), a.taskGet(), a.taskUpdate(), a.taskList(), a.todoWrite()}
}

// prepare adapts run for Tool.Prepare. No call has effects outside the session,
// and reads says which calls have none at all.
func prepare[In any](run func(In) (tool.Result, error), reads func(In) bool) func(codec.Raw) (tool.Action, error) {
	return tool.Typed(func(in In) (tool.Action, error) {
		return tool.Action{
			Effects: permission.Effects{ReadOnly: reads(in)},
			Run:     func(context.Context) (tool.Result, error) { return run(in) },
		}, nil
	})
}

func always[In any](In) bool { return true }
func never[In any](In) bool  { return false }

func result(text string, data map[string]any) tool.Result {
	r := tool.Textf("%s", strings.TrimSpace(text))
	r.Data = data
	return r
}

func (a Access) checklist() *tool.Tool {
	type input struct {
		Changes []checklist.Change `json:"changes"`
	}
	shows := func(in input) bool { return len(in.Changes) == 0 }
	return &tool.Tool{
		Name:        "Checklist",
		Description: checklistDescription,
		Schema: `{"type":"object","properties":{"changes":{"type":"array","items":{"type":"object","properties":{
			"op":{"type":"string","enum":["add","edit","tick","untick","revoke","reply","remove"]},
			"list":{"type":"string"},"id":{"type":"integer"},"title":{"type":"string"},"body":{"type":"string"},
			"quote":{"type":"string"},"reason":{"type":"string"}
		},"required":["op"],"additionalProperties":false}}},"additionalProperties":false}`,
		Prepare: prepare(func(in input) (r tool.Result, err error) {
			if shows(in) {
				a.View(func(b *checklist.Board) { r = result(b.Listing(), map[string]any{"cards": b.Cards()}) })
				return r, nil
			}
			edits, err := a.Change(in.Changes)
			if err != nil {
				return r, err
			}
			return result(receipt(edits), map[string]any{"edits": edits}), nil
		}, shows),
	}
}

// receipt tells the model only what it cannot know: new numbers, and quotations that failed.
func receipt(edits []checklist.Edit) string {
	var added, unfound []string
	for _, e := range edits {
		number := fmt.Sprintf("#%d", e.ID)
		if e.Op == checklist.OpAdd {
			added = append(added, number)
		}
		if e.Quote != "" && e.Found == "" {
			unfound = append(unfound, number)
		}
	}
	line := "Done."
	if added != nil {
		line = "Done; added " + strings.Join(added, ", ") + "."
	}
	if unfound != nil {
		line += " Counted as yours, as the quote is too short or not the user's exact words: " + strings.Join(unfound, ", ") + "."
	}
	return line
}
