package lists

import (
	_ "embed"
	"fmt"
	"strings"

	"goppi/internal/base/codec"
	"goppi/internal/store/checklist"
	"goppi/internal/tool"
)

var (
	//go:embed taskcreate.md
	taskCreateDescription string
	//go:embed taskget.md
	taskGetDescription string
	//go:embed tasklist.md
	taskListDescription string
)

// taskFields are the inputs that TaskCreate and TaskUpdate share.
type taskFields struct {
	Subject     string               `json:"subject"`
	Description string               `json:"description"`
	ActiveForm  string               `json:"activeForm"`
	Metadata    map[string]codec.Raw `json:"metadata"`
}

const taskProperties = `"subject":{"type":"string"},"description":{"type":"string"},"activeForm":{"type":"string"},"metadata":{"type":"object"}`

func (f taskFields) change(op string) checklist.Change {
	return checklist.Change{
		Op: op, List: checklist.Todo, Title: f.Subject, Body: f.Description,
		Task: checklist.Task{ActiveForm: f.ActiveForm, Metadata: f.Metadata},
	}
}

func (a Access) taskCreate() *tool.Tool {
	return &tool.Tool{
		Name: "TaskCreate", Description: taskCreateDescription, Deferred: true,
		Schema: `{"type":"object","properties":{` + taskProperties + `},"required":["subject","description"],"additionalProperties":false}`,
		Prepare: prepare(func(in taskFields) (tool.Result, error) {
			edits, err := a.Change([]checklist.Change{in.change(checklist.OpAdd)})
			if err != nil {
				return tool.Result{}, err
			}
			return result(receipt(edits), map[string]any{"task": map[string]any{"id": taskID(edits[0].ID), "subject": edits[0].Title}}), nil
		}, never),
	}
}

func (a Access) taskGet() *tool.Tool {
	type input struct {
		TaskID string `json:"taskId"`
	}
	return &tool.Tool{
		Name: "TaskGet", Description: taskGetDescription, Deferred: true,
		Schema: `{"type":"object","properties":{"taskId":{"type":"string"}},"required":["taskId"],"additionalProperties":false}`,
		Prepare: prepare(func(in input) (tool.Result, error) {
			all := a.todos()
			c, err := all.find(in.TaskID)
			if err != nil {
				return result(err.Error(), map[string]any{"task": nil}), nil
			}
			return result(c.Whole(), map[string]any{"task": map[string]any{
				"id": taskID(c.ID), "subject": c.Title, "description": c.Body, "status": c.Status,
				"blocks":    all.ids(func(other checklist.Card) bool { return blocks(c, other) }),
				"blockedBy": all.ids(func(other checklist.Card) bool { return blocks(other, c) }),
			}}), nil
		}, always),
	}
}

func (a Access) taskList() *tool.Tool {
	return &tool.Tool{
		Name: "TaskList", Description: taskListDescription, Deferred: true,
		Schema: `{"type":"object","properties":{},"additionalProperties":false}`,
		Prepare: prepare(func(struct{}) (tool.Result, error) {
			all := a.todos()
			tasks := []map[string]any{}
			var lines strings.Builder
			for _, c := range all {
				blockers := all.ids(func(other checklist.Card) bool { return other.Status != checklist.Completed && blocks(other, c) })
				task := map[string]any{"id": taskID(c.ID), "subject": c.Title, "status": c.Status, "blockedBy": blockers}
				if c.Owner != nil && *c.Owner != "" {
					task["owner"] = *c.Owner
				}
				tasks = append(tasks, task)
				lines.WriteString(c.Brief())
				if len(blockers) > 0 {
					fmt.Fprintf(&lines, "    blocked by #%s\n", strings.Join(blockers, ", #"))
				}
			}
			if len(all) == 0 {
				lines.WriteString("No tasks.")
			}
			return result(lines.String(), map[string]any{"tasks": tasks}), nil
		}, always),
	}
}
