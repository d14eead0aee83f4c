package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"goppi/internal/model/modeltest"
)

// maxRereads bounds the extra reads before one step, as an agent might keep
// cutting one file to make room for the other.
const maxRereads = 6

// A worker plays the model through a job. It keeps its own place, but knows of
// a file only what the request in hand shows.
type worker struct {
	job

	mu        sync.Mutex // the script runs on the server's goroutines
	played    int        // steps of the job
	detours   int        // extra reads since the last of them
	awaited   step       // the latest call
	handedOff bool       // the card for the state exists
	failure   error
	usage     modeltest.Usage
	requests  int
	rereads   int
	notes     int // summaries and handoffs
}

func (w *worker) script(r *modeltest.Request) modeltest.Reply {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.requests++
	w.usage.Input += r.Usage.Input
	w.usage.CacheWrite += r.Usage.CacheWrite
	w.usage.CacheRead += r.Usage.CacheRead

	last := r.Last()
	// After a reset the result is gone, and cannot be checked.
	i := slices.IndexFunc(last.Results, func(result modeltest.Result) bool { return result.CallID == w.awaited.call.ID })
	if i >= 0 {
		w.fail(w.awaited.check(last.Results[i]))
	}
	switch asked := strings.ToLower(last.Text + strings.Join(last.System, "\n")); {
	case strings.Contains(asked, "context is about to be"), strings.Contains(asked, "create a detailed summary"):
		return w.takeNotes(r, asked)
	case isSideCall(r):
		return sideAnswer()
	case i >= 0 && w.awaited.call.Name == "Checklist":
		w.awaited = step{}
		return modeltest.Reply{Text: "The lists are up to date."}
	case w.failure != nil || w.played == len(w.steps):
		return done()
	}
	return w.work(r)
}

func (w *worker) fail(err error) {
	if err != nil {
		w.failure = cmp.Or(w.failure, fmt.Errorf("at step %d: %w", w.played, err))
	}
}

// work makes the job's next call, or first reads a file that it needs and cannot see.
func (w *worker) work(r *modeltest.Request) modeltest.Reply {
	next := w.steps[w.played]
	missing, found := firstMissing(next.needs, r)
	if !found {
		w.played, w.detours = w.played+1, 0
		return w.issue(next.step)
	}
	w.rereads++
	if w.detours++; w.detours > maxRereads {
		w.fail(fmt.Errorf("%s does not stay in the context", missing.name))
	}
	return w.issue(w.reading(missing))
}

// issue replies with a call and, as real models do, some thought and a remark.
func (w *worker) issue(s step) modeltest.Reply {
	s.call.ID = fmt.Sprintf("toolu_job%06d", w.requests)
	w.awaited = s
	return modeltest.Reply{
		Thinking: strings.Repeat("That result fits the plan, so the next step follows from it. ", 5),
		Text:     "That is as I expected. Next I will use " + s.call.Name + ".",
		Calls:    []modeltest.Call{s.call},
	}
}

// takeNotes answers a request for a summary or a handoff. Both get the same 3.5 KB.
func (w *worker) takeNotes(r *modeltest.Request, asked string) modeltest.Reply {
	w.notes++
	notes := fmt.Sprintf("%d steps are done.\n", w.played) + strings.Repeat("The change to this part is made, and its tests pass; its callers come next.\n", 46)
	offered := slices.ContainsFunc(r.Tools, func(t modeltest.Tool) bool { return t.Name == "Checklist" })
	if !offered || !strings.Contains(asked, "checklist") || strings.Contains(asked, "about to be summar") {
		return modeltest.Reply{Text: "<summary>\n" + notes + "</summary>"}
	}
	change := input{"op": "add", "list": "state", "title": "Where the work stands", "body": notes}
	if w.handedOff {
		change = input{"op": "edit", "id": 1, "body": notes}
	}
	w.handedOff = true
	return w.issue(step{call: call("Checklist", input{"changes": []input{change}})})
}

// firstMissing returns a file of which some line is nowhere in the request. A
// file that was read and then edited is known, as long as the edits are in sight.
func firstMissing(files []version, r *modeltest.Request) (missing version, found bool) {
	if len(files) == 0 {
		return version{}, false
	}
	seen := visibleLines(r)
	for _, file := range files {
		if slices.ContainsFunc(file.lines(), func(line string) bool { return !seen[line] }) {
			return file, true
		}
	}
	return version{}, false
}

func visibleLines(r *modeltest.Request) map[string]bool {
	seen := map[string]bool{}
	see := func(text string) {
		for line := range strings.Lines(text) {
			seen[strings.TrimSpace(strings.TrimLeft(line, " 0123456789→"))] = true // without its number
		}
	}
	for _, turn := range r.Turns {
		see(turn.Text)
		see(strings.Join(turn.System, "\n"))
		for _, result := range turn.Results {
			see(result.Text)
		}
		for _, c := range turn.Calls {
			var edit struct {
				New string `json:"new_string"`
			}
			if json.Unmarshal([]byte(c.Input), &edit) == nil {
				see(edit.New)
			}
		}
	}
	return seen
}
