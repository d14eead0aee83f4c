package main

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"

	"goppi/internal/model/modeltest"
)

func TestTheJobIsAlwaysTheSame(t *testing.T) {
	first := newJob("root")
	if !reflect.DeepEqual(first, newJob("root")) {
		t.Error("two jobs differ")
	}
	kinds := map[string]int{}
	for _, s := range first.steps {
		kinds[s.call.Name]++
	}
	if want := map[string]int{"Read": 97, "Edit": 137, "Bash": 166}; !maps.Equal(kinds, want) {
		t.Errorf("steps = %v", kinds)
	}
}

func TestTheModelReadsAgainOnlyWhatItCannotSee(t *testing.T) {
	edit := jobStep{step{call: call("Edit", nil)}, []version{{"a.go", "one\n\ttwo\n"}}}
	read := modeltest.Turn{Results: []modeltest.Result{{Text: "     1\tone\n     2\t\ttwo\n"}}}
	stale := modeltest.Turn{Results: []modeltest.Result{{Text: "1\tone\n2\t\tten\n"}}}
	edited := modeltest.Turn{Calls: []modeltest.Call{call("Edit", input{"new_string": "\ttwo\n"})}}
	for _, test := range []struct {
		name  string
		turns []modeltest.Turn
		want  string // the tool, or "" for text
	}{
		{"in sight", []modeltest.Turn{read}, "Edit"},
		{"read, then edited", []modeltest.Turn{stale, edited}, "Edit"},
		{"edit cut", []modeltest.Turn{stale}, "Read"},
		{"read cut", []modeltest.Turn{edited}, "Read"},
		{"handoff", []modeltest.Turn{read, {Text: "Your context is about to be reset. Update the checklists."}}, "Checklist"},
		{"summary", []modeltest.Turn{read, {Text: "Your context is about to be summarised. The checklists stay."}}, ""},
	} {
		w := &worker{job: job{steps: []jobStep{edit}}}
		got := ""
		for _, c := range w.script(&modeltest.Request{Tools: []modeltest.Tool{{Name: "Checklist"}}, Turns: test.turns}).Calls {
			got += c.Name
		}
		if got != test.want || (w.played == 1) != (got == "Edit") {
			t.Errorf("%s: called %q, with %d steps played", test.name, got, w.played)
		}
	}
}

func TestSideCallsAreBilled(t *testing.T) {
	w := &worker{}
	for range 2 {
		w.script(&modeltest.Request{Usage: modeltest.Usage{Input: 1e6, CacheWrite: 2e6, CacheRead: 10e6, Output: 1e6}})
	}
	if got := fmt.Sprintf("%.2f", price(w.usage)); got != "16.00" {
		t.Errorf("got $%s", got)
	}
}

func TestOnlyAFinishedJobCounts(t *testing.T) {
	root := t.TempDir()
	if err := writeFiles(root, map[string]string{"a.go": "old"}, ""); err != nil {
		t.Fatal(err)
	}
	for want, w := range map[string]*worker{
		"<nil>":           {job: job{root: root, after: map[string]string{"a.go": "old"}}},
		"a.go is not as":  {job: job{root: root, after: map[string]string{"a.go": "new"}}},
		"stopped after 0": {job: job{steps: make([]jobStep, 1)}},
		"Edit failed":     {failure: errors.New("Edit failed")},
	} {
		if got := fmt.Sprint(w.verify()); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
