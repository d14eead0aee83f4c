package lists

import (
	_ "embed"
	"slices"

	"goppi/internal/store/checklist"
	"goppi/internal/tool"
)

//go:embed todowrite.md
var todoWriteDescription string

// An item is a to-do as TodoWrite knows it, without a number.
type item struct {
	Content    string `json:"content"`
	Status     string `json:"status"`
	ActiveForm string `json:"activeForm"`
}

func (a Access) todoWrite() *tool.Tool {
	type input struct {
		Todos []item `json:"todos"`
	}
	return &tool.Tool{
		Name: "TodoWrite", Description: todoWriteDescription, Deferred: true,
		Schema: `{"type":"object","properties":{"todos":{"type":"array","items":{"type":"object","properties":{
			"content":{"type":"string"},"status":{"type":"string","enum":["pending","in_progress","completed"]},"activeForm":{"type":"string"}
		},"required":["content","status"]}}},"required":["todos"],"additionalProperties":false}`,
		Prepare: prepare(func(in input) (tool.Result, error) {
			old := a.todos()
			edits, err := a.Change(old.replace(in.Todos))
			if err != nil {
				return tool.Result{}, err
			}
			return result(receipt(edits), map[string]any{"oldTodos": old.items(), "newTodos": a.todos().items()}), nil
		}, never),
	}
}

func (t todos) items() []item {
	items := make([]item, len(t))
	for i, c := range t {
		items[i] = item{c.Title, c.Status, c.ActiveForm}
	}
	return items
}

// replace returns the fewest changes that turn the list into items. It spares
// the cards of others, which the model may not have seen yet.
func (t todos) replace(items []item) []checklist.Change {
	left := slices.Clone(t)
	var changes []checklist.Change
	for _, it := range items {
		change := checklist.Change{Op: checklist.OpAdd, List: checklist.Todo, Title: it.Content, Status: it.Status, Task: checklist.Task{ActiveForm: it.ActiveForm}}
		if i := slices.IndexFunc(left, func(c checklist.Card) bool { return c.Title == checklist.Fold(it.Content) }); i >= 0 {
			c := left[i]
			left = slices.Delete(left, i, i+1)
			if c.Status == it.Status && (it.ActiveForm == "" || it.ActiveForm == c.ActiveForm) {
				continue
			}
			change.Op, change.ID = checklist.OpEdit, c.ID
		}
		changes = append(changes, change)
	}
	for _, c := range left {
		if c.Author == checklist.Model {
			changes = slices.Insert(changes, 0, checklist.Change{Op: checklist.OpRemove, ID: c.ID}) // first, to make room
		}
	}
	return changes
}
