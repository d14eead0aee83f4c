package lists

import (
	_ "embed"
	"slices"

	"goppi/internal/store/checklist"
	"goppi/internal/tool"
)

//go:embed taskupdate.md
var taskUpdateDescription string

const deleted = "deleted"

type update struct {
	taskFields
	TaskID       string   `json:"taskId"`
	Status       string   `json:"status"`
	Owner        *string  `json:"owner"`
	AddBlocks    []string `json:"addBlocks"`
	AddBlockedBy []string `json:"addBlockedBy"`
}

func (a Access) taskUpdate() *tool.Tool {
	return &tool.Tool{
		Name: "TaskUpdate", Description: taskUpdateDescription, Deferred: true,
		Schema: `{"type":"object","properties":{"taskId":{"type":"string"},` + taskProperties + `,"owner":{"type":"string"},
			"status":{"type":"string","enum":["pending","in_progress","completed","deleted"]},
			"addBlocks":{"type":"array","items":{"type":"string"}},"addBlockedBy":{"type":"array","items":{"type":"string"}}
		},"required":["taskId"],"additionalProperties":false}`,
		Prepare: prepare(func(u update) (tool.Result, error) {
			data := map[string]any{"success": false, "taskId": u.TaskID, "updatedFields": []string{}}
			before, err := a.update(u)
			if err != nil {
				data["error"] = err.Error()
				failure := result(err.Error(), data)
				failure.IsError = true
				return failure, nil
			}
			data["success"], data["updatedFields"] = true, u.fields()
			if u.Status != "" && u.Status != before.Status {
				data["statusChange"] = map[string]any{"from": before.Status, "to": u.Status}
			}
			return result("Done.", data), nil
		}, never),
	}
}

// update carries out u, and returns the task as it was.
func (a Access) update(u update) (checklist.Card, error) {
	all := a.todos()
	task, err := all.find(u.TaskID)
	if err != nil {
		return task, err
	}
	changes, err := u.changes(task, all)
	if err == nil {
		_, err = a.Change(changes)
	}
	return task, err
}

func (u update) changes(task checklist.Card, all todos) ([]checklist.Change, error) {
	if u.Status == deleted {
		return []checklist.Change{{Op: checklist.OpRemove, ID: task.ID}}, nil
	}
	own := u.change(checklist.OpEdit)
	own.ID, own.Owner = task.ID, u.Owner
	if own.Status = u.Status; u.Status == "" {
		own.Status = task.Status // so that the edit is not empty when only other tasks change
	}
	var others []checklist.Change
	for i, id := range slices.Concat(u.AddBlockedBy, u.AddBlocks) {
		other, err := all.find(id)
		switch {
		case err != nil:
			return nil, err
		case i < len(u.AddBlockedBy):
			own.BlockedBy = append(own.BlockedBy, other.ID)
		default:
			others = append(others, checklist.Change{Op: checklist.OpEdit, ID: other.ID, Task: checklist.Task{BlockedBy: []int{task.ID}}})
		}
	}
	return append(others, own), nil
}

// fields names what u sets.
func (u update) fields() []string {
	if u.Status == deleted {
		return []string{deleted}
	}
	names := []string{}
	for name, set := range map[string]bool{
		"subject": u.Subject != "", "description": u.Description != "", "activeForm": u.ActiveForm != "",
		"metadata": len(u.Metadata) > 0, "status": u.Status != "", "owner": u.Owner != nil,
		"blocks": len(u.AddBlocks) > 0, "blockedBy": len(u.AddBlockedBy) > 0,
	} {
		if set {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
