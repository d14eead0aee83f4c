package lists

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goppi/internal/base/codec"
	"goppi/internal/store/checklist"
	"goppi/internal/tool"
)

type fixture struct {
	*testing.T
	board checklist.Board
}

func (f *fixture) change(by checklist.Author, changes ...checklist.Change) ([]checklist.Edit, error) {
	edits, err := f.board.Plan(changes, by, []string{"Keep the old API alive."})
	for _, e := range edits {
		f.board.Apply(e)
	}
	return edits, err
}

// call returns what the model reads, and checks the result's data unless that is "".
func (f *fixture) call(name, input, data string) string {
	f.Helper()
	action := f.prepare(name, input)
	result, err := action.Run(f.Context())
	if err != nil {
		return "error: " + err.Error()
	}
	if data != "" {
		var got, want any
		if codec.Decode(codec.Encode(result.Data), &got) != nil || codec.Decode([]byte(data), &want) != nil || !cmp.Equal(want, got) {
			f.Errorf("%s %s (-want +got):\n%s", name, input, cmp.Diff(want, got))
		}
	}
	if result.IsError {
		return "error: " + result.Content[0].Text
	}
	return result.Content[0].Text
}

func (f *fixture) prepare(name, input string) tool.Action {
	f.Helper()
	for _, t := range Tools(Access{
		Change: func(changes []checklist.Change) ([]checklist.Edit, error) {
			return f.change(checklist.Model, changes...)
		},
		View: func(look func(*checklist.Board)) { look(&f.board) },
	}) {
		if t.Name == name {
			action, err := t.Prepare(codec.Raw(input))
			if err != nil {
				f.Fatal(err)
			}
			return action
		}
	}
	f.Fatalf("no tool %s", name)
	return tool.Action{}
}

func (f *fixture) want(got, part string) {
	f.Helper()
	if !strings.Contains(got, part) {
		f.Errorf("no %q in %q", part, got)
	}
}

func TestOnlyASmallChecklistIsAlwaysSent(t *testing.T) {
	for i, each := range Tools(Access{}) {
		if err := each.Compile(); err != nil || each.Deferred != (i > 0) {
			t.Errorf("%s: deferred %v, schema %v", each.Name, each.Deferred, err)
		}
	}
	spec := Tools(Access{})[0].Spec()
	if size := len(spec.Description) + len(spec.Schema); spec.Name != "Checklist" || size > 1300 {
		t.Errorf("%s takes %d bytes", spec.Name, size)
	}
}

func TestOnlyReadsAreReadOnly(t *testing.T) {
	f := &fixture{T: t}
	for name, want := range map[string]bool{"Checklist": true, "TaskGet": true, "TaskList": true, "TaskCreate": false, "TaskUpdate": false, "TodoWrite": false} {
		if f.prepare(name, `{}`).Effects.ReadOnly != want {
			t.Errorf("%s: want read-only %v", name, want)
		}
	}
	if f.prepare("Checklist", `{"changes":[{"op":"tick","id":1}]}`).Effects.ReadOnly {
		t.Error("a change is read-only")
	}
}

func TestChecklist(t *testing.T) {
	f := &fixture{T: t}
	f.want(f.call("Checklist", `{}`, `{"cards":[]}`), "No cards.")
	f.want(f.call("Checklist", `{"changes":[
		{"op":"add","list":"decisions","title":"Keep v1","quote":"Keep the old API alive"},
		{"op":"add","list":"decisions","title":"Drop v2","quote":"Drop the new API at once"}]}`, ""),
		"Done; added #1, #2. Counted as yours, as the quote is too short or not the user's exact words: #2.")
	f.want(f.call("Checklist", `{"changes":[{"op":"revoke","id":1,"reason":"x"}]}`, ""), "error: cannot revoke #1")
	f.want(f.call("Checklist", `{"changes":[]}`, ""), `#2 [ ] model, not ratified: "Drop v2"`)
}

func TestTasks(t *testing.T) {
	f := &fixture{T: t}
	f.call("TaskCreate", `{"subject":"Build","description":"All of it","metadata":{"a":1,"b":2}}`, `{"task":{"id":"1","subject":"Build"}}`)
	f.call("TaskCreate", `{"subject":"Ship","description":""}`, `{"task":{"id":"2","subject":"Ship"}}`)
	f.call("Checklist", `{"changes":[{"op":"add","list":"state","title":"No task"}]}`, "")
	f.call("TaskUpdate", `{"taskId":"1","status":"in_progress","owner":"me","addBlocks":["2"],"metadata":{"a":null}}`,
		`{"success":true,"taskId":"1","updatedFields":["blocks","metadata","owner","status"],"statusChange":{"from":"pending","to":"in_progress"}}`)
	f.want(string(codec.Encode(f.board.Cards()[0])), `"metadata":{"b":2}`)
	f.call("TaskGet", `{"taskId":"1"}`, `{"task":{"id":"1","subject":"Build","description":"All of it","status":"in_progress","blocks":["2"],"blockedBy":[]}}`)
	f.want(f.call("TaskList", `{}`, `{"tasks":[{"id":"1","subject":"Build","status":"in_progress","owner":"me","blockedBy":[]},
		{"id":"2","subject":"Ship","status":"pending","blockedBy":["1"]}]}`), "blocked by #1")

	f.want(f.call("TaskUpdate", `{"taskId":"1","addBlockedBy":["2"]}`, ""), "error: cannot edit #1: by waiting for #2")
	f.want(f.call("TaskUpdate", `{"taskId":"3","status":"deleted"}`, ""), `error: there is no task "3"`)
	f.call("TaskGet", `{"taskId":"3"}`, `{"task":null}`)

	f.call("TaskUpdate", `{"taskId":"1","status":"completed","owner":""}`, "")
	f.call("TaskList", `{}`, `{"tasks":[{"id":"1","subject":"Build","status":"completed","blockedBy":[]},{"id":"2","subject":"Ship","status":"pending","blockedBy":[]}]}`)
	f.call("TaskUpdate", `{"taskId":"1","status":"deleted"}`, "")
	f.call("TaskGet", `{"taskId":"2"}`, `{"task":{"id":"2","subject":"Ship","description":"","status":"pending","blocks":[],"blockedBy":[]}}`)
}

func TestTodoWriteKeepsNumbersAndThePersonsCards(t *testing.T) {
	f := &fixture{T: t}
	if _, err := f.change(checklist.Person, checklist.Change{Op: checklist.OpAdd, List: checklist.Todo, Title: "Theirs"}); err != nil {
		t.Fatal(err)
	}
	const theirs = `{"content":"Theirs","status":"pending","activeForm":""}`
	const a = `{"content":"A","status":"in_progress","activeForm":"Doing A"}`
	f.call("TodoWrite", `{"todos":[`+a+`,{"content":"B  b","status":"pending"}]}`,
		`{"oldTodos":[`+theirs+`],"newTodos":[`+theirs+`,`+a+`,{"content":"B b","status":"pending","activeForm":""}]}`)
	f.call("TodoWrite", `{"todos":[{"content":"B  b","status":"completed"},{"content":"C","status":"pending"}]}`, "")
	if got, want := f.board.Show(""), "todo:\n#1 [ ] person: Theirs\n#3 [x] model: B b\n#4 [ ] model: C"; got != want {
		t.Errorf("got:\n%s", got)
	}
}
