package checklist

import (
	"slices"
	"strings"
	"testing"

	"goppi/internal/base/codec"
)

func add(list, title string) Change { return Change{Op: OpAdd, List: list, Title: title} }

func do(t *testing.T, b *Board, by Author, changes ...Change) []Edit {
	t.Helper()
	edits, err := b.Plan(changes, by, []string{"Hello. Never use mocks in the tests. Thanks."})
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range edits {
		b.Apply(e)
	}
	return edits
}

// sample returns a board with a card of every standing.
func sample(t *testing.T) *Board {
	t.Helper()
	b := &Board{}
	do(t, b, Model, Change{Op: OpAdd, List: Decisions, Title: "Use SQLite", Body: "It is small."})
	do(t, b, Person, Change{Op: OpAdd, List: Decisions, Title: "Keep the API", Body: "All of v1.\nAnd its errors."})
	do(t, b, Model,
		Change{Op: OpAdd, List: Decisions, Title: "No mocks", Quote: "use mocks in the tests"}, // 3
		add(Review, "Named it store"),                                         // 4
		add(Decisions, "Use Redis"),                                           // 5
		add(Review, "Dropped Windows"),                                        // 6
		Change{Op: OpAdd, List: Todo, Title: "Migrate", Body: "Both tables."}, // 7
		add(State, "Testing"),                                                 // 8
		Change{Op: OpRevoke, ID: 5, Reason: "too heavy"},
		Change{Op: OpReply, ID: 2, Body: "Kept so far."},
	)
	do(t, b, Person, Change{Op: OpRatify, ID: 4}, add("ideas", "Dark mode"))
	return b
}

func TestWhoMayDoWhat(t *testing.T) {
	const theirs = "the person's decision, which only they"
	for _, test := range []struct {
		by      Author
		change  Change
		refusal string
	}{
		{Model, Change{Op: OpEdit, ID: 1, Title: "x"}, ""},
		{Model, Change{Op: OpEdit, ID: 2, Title: "x"}, theirs},
		{Model, Change{Op: OpEdit, ID: 3, Title: "x"}, theirs},
		{Model, Change{Op: OpEdit, ID: 4, Title: "x"}, theirs},
		{"parent", Change{Op: OpEdit, ID: 2, Title: "x"}, theirs},
		{Model, Change{Op: OpRevoke, ID: 2, Reason: "x"}, theirs},
		{Model, Change{Op: OpRemove, ID: 3}, theirs},
		{Model, Change{Op: OpTick, ID: 2}, ""},
		{Model, Change{Op: OpRatify, ID: 6}, "only the person"},
		{Model, Change{Op: OpRemove, ID: 6}, "revoke it"},
		{Model, Change{Op: OpRevoke, ID: 1, Reason: " "}, "give a reason"},
		{Model, Change{Op: OpEdit, ID: 5, Title: "x"}, "was revoked"},
		{Person, Change{Op: OpRemove, ID: 2}, "revoke it"},
		{Person, Change{Op: OpRevoke, ID: 3, Reason: "x"}, ""},
		{Person, Change{Op: OpRevoke, ID: 7, Reason: "x"}, "tick or remove"},
		{Person, Change{Op: OpRatify, ID: 2}, "already"},
		{Person, Change{Op: OpEdit, ID: 7}, "give a new title"},
		{Person, Change{Op: OpReply, ID: 7}, "needs its text"},
		{Person, Change{Op: OpTick, ID: 99}, "card that exists"},
		{Model, Change{Op: "delete", ID: 7}, "no operation"},
		{Model, add(Todo, " \n"), "needs a title"},
		{Model, add("", "x"), "name its list"},
		{Model, add("a:\n#1", "x"), "name its list"},
		{Model, add(Todo, strings.Repeat("x", maxTitle+1)), "the limit is 300"},
		{Model, Change{Op: OpReply, ID: 7, Body: strings.Repeat("x", maxBody+1)}, "the limit is 4000"},
		{Model, Change{Op: OpEdit, ID: 7, Status: "done"}, "the status must be"},
		{Model, Change{Op: OpEdit, ID: 7, Task: Task{BlockedBy: []int{7}}}, "wait for itself"},
		{Model, Change{Op: OpEdit, ID: 7, Task: Task{BlockedBy: []int{1}}}, "no to-do"},
	} {
		_, err := sample(t).Plan([]Change{test.change}, test.by, nil)
		if (err == nil) != (test.refusal == "") || err != nil && !strings.Contains(err.Error(), test.refusal) {
			t.Errorf("%s, %s #%d: got %v, want %q", test.by, test.change.Op, test.change.ID, err, test.refusal)
		}
	}
}

func TestWhatThePersonRewordsBecomesTheirs(t *testing.T) {
	b := sample(t)
	do(t, b, Person, Change{Op: OpEdit, ID: 6, Title: "Keep Windows"})
	if _, err := b.Plan([]Change{{Op: OpRevoke, ID: 6, Reason: "x"}}, Model, nil); err == nil {
		t.Error("the model may revoke the person's words")
	}
	do(t, b, Model, Change{Op: OpEdit, ID: 9, Title: "Push to main"})
	wantIn(t, b.Show("ideas"), "person, edited by the model: Push to main")
}

func TestAllOrNone(t *testing.T) {
	var b Board
	edits, err := b.Plan([]Change{add(Todo, "a"), {Op: OpTick, ID: 1}, {Op: OpTick, ID: 2}}, Model, nil)
	if edits != nil || err == nil || !strings.Contains(err.Error(), "change 3 of 3: cannot tick #2") {
		t.Errorf("got %v, %v", edits, err)
	}
}

func TestNumbersAreNeverReused(t *testing.T) {
	var b Board
	do(t, &b, Model, add(Todo, "a"), Change{Op: OpRemove, ID: 1})
	if id := do(t, &b, Model, add(Todo, "b"))[0].ID; id != 2 {
		t.Errorf("after a removal, got #%d", id)
	}
	b.Apply(Edit{Change: Change{Op: OpTick, ID: 7}}) // of a card that was lost
	if id := do(t, &b, Model, add(Todo, "c"))[0].ID; id != 8 {
		t.Errorf("after a loss, got #%d", id)
	}
}

func TestNearMissesFindTheirList(t *testing.T) {
	for name, want := range map[string]string{"Decision": Decisions, "to-dos": Todo, " reviews": Review, "Ideas": "ideas", "메모": "메모"} {
		if got := do(t, &Board{}, Model, add(name, "x"))[0].List; got != want {
			t.Errorf("%q became %q", name, got)
		}
	}
}

func TestTheModelCannotUseUpThePersonsRoom(t *testing.T) {
	var b Board
	for range maxCards / maxChanges {
		do(t, &b, Model, slices.Repeat([]Change{add(Todo, "x")}, maxChanges)...)
	}
	reply := Change{Op: OpReply, ID: 1, Body: "x"}
	do(t, &b, Model, slices.Repeat([]Change{reply}, maxReplies)...)
	for _, change := range []Change{add(Decisions, "x"), reply} {
		if _, err := b.Plan([]Change{change}, Model, nil); err == nil {
			t.Errorf("%s has no limit", change.Op)
		}
		do(t, &b, Person, change)
	}
	if _, err := b.Plan(slices.Repeat([]Change{{Op: OpTick, ID: 1}}, maxChanges+1), Model, nil); err == nil {
		t.Error("changes have no limit")
	}
}

func TestQuotations(t *testing.T) {
	long := strings.Repeat("x", 200)
	for _, test := range []struct{ said, quote, found string }{
		{"Hi. Never use mocks in the tests! Bye.", "use mocks in the tests", "Never use mocks in the tests!"},
		{"Keep the old API alive. Bye.", "Keep the old API alive.", "Keep the old API alive."},
		{"Keep  the\n old API", " Keep the old\tAPI", "Keep the old API"},
		{"Call it cafe\u0301 from now on", "it caf\u00e9 from now", "Call it caf\u00e9 from now on"},
		{"好的。不要修改数据库。谢谢", "修改数据库", "不要修改数据库。"},
		{long + " keep the old API " + long, "keep the old API", "…" + long[:99] + " keep the old API " + long[:99] + "…"},
		{"No mocks", "No mocks", "No mocks"},
		{"No mocks, please", "No mocks", ""},
		{"Keep the old API alive", "Keep the new API alive", ""},
		{"", " ", ""},
	} {
		edits, err := new(Board).Plan([]Change{{Op: OpAdd, List: Decisions, Title: "x", Quote: test.quote}}, Model, []string{test.said})
		if err != nil || edits[0].Found != test.found {
			t.Errorf("%q in %q: got %+v, %v", test.quote, test.said, edits, err)
		}
	}
}

func TestTheStoredFormat(t *testing.T) {
	edits := do(t, &Board{}, Model,
		Change{Op: OpAdd, List: Decisions, Title: "t", Body: "b", Quote: "use mocks in the tests"},
		Change{Op: OpAdd, List: Todo, Title: "t", Status: InProgress, Task: Task{ActiveForm: "a", Owner: new("")}},
		Change{Op: OpTick, ID: 2, Title: "ignored"},
	)
	const want = `[{"op":"add","list":"decisions","id":1,"title":"t","body":"b","quote":"use mocks in the tests","author":"model","found":"Never use mocks in the tests."},` +
		`{"op":"add","list":"todo","id":2,"title":"t","status":"in_progress","activeForm":"a","owner":"","author":"model"},` +
		`{"op":"tick","list":"todo","id":2,"author":"model"}]`
	if got := string(codec.Encode(edits)); got != want {
		t.Errorf("got %s", got)
	}
}
