package window

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"goppi/internal/base/codec"
	"goppi/internal/base/text"
	"goppi/internal/model"
	"goppi/internal/store/journal"
)

// collapse folds the old steps, of which left tokens remain after the other
// shapers. A fold ends where the person spoke, so that the order is kept.
func (p *plan) collapse(left, age int) {
	var folds []journal.Fold
	from := 0
	for i, s := range p.steps[:p.old] {
		if i < p.old-1 && len(lasting(s.reply)) == 0 {
			continue
		}
		fold := journal.Fold{From: p.steps[from].number, To: s.number, Text: outline(p.steps[from : i+1])}
		folds, from, left = append(folds, fold), i+1, left-Tokens(model.Note(model.TagLasting, fold.Text))
	}
	if left <= 0 {
		return
	}
	p.Folds, p.Freed.Collapse = folds, left
	p.rent += float64(left*min(age, p.old)) / 2 * cacheRead
	for _, s := range p.steps[:p.old] {
		for _, call := range s.answer.Calls() {
			delete(p.Results, call.ID)
		}
	}
}

// outline is the short view of some steps.
func outline(steps []step) string {
	var said, changed, read, ran []string
	for _, s := range steps {
		exchanges := s.exchanges()
		if words := s.answer.Text(); words != "" && exchanges == nil {
			said = append(said, text.Line(words, 600)) // it ended a turn, and the person may refer to it
		} else if words != "" {
			said = append(said, text.Line(words, 160))
		}
		for _, x := range exchanges {
			switch name, subject := x.call.Name, text.Line(Subject(x.call), 100); {
			case name == "Bash" && x.result.IsError:
				ran = append(ran, subject+" (failed)")
			case name == "Bash":
				ran = append(ran, subject)
			case x.result.IsError:
			case name == "Edit" || name == "Write":
				changed = append(changed, subject)
			case name == "Read":
				read = append(read, subject)
			}
		}
	}
	return fmt.Sprintf("Steps %d to %d are folded; History unfolds them.", steps[0].number, steps[len(steps)-1].number) +
		Latest("Changed", changed, 12) + Latest("Read", read, 8) + Latest("Ran", ran, 4) + Latest("You said", said, 4)
}

// Latest returns a line with the last n different items, or "" if there are none.
func Latest(label string, items []string, n int) string {
	var kept []string
	seen := map[string]bool{}
	for _, item := range slices.Backward(items) {
		if !seen[item] && len(kept) < n {
			kept = append(kept, item)
		}
		seen[item] = true
	}
	if len(kept) == 0 {
		return ""
	}
	if len(seen) > n {
		label += fmt.Sprintf(" (the last %d of %d)", n, len(seen))
	}
	slices.Reverse(kept)
	return "\n" + label + ": " + strings.Join(kept, " | ")
}

// Describe returns a call as one short line that is safe to print.
func Describe(call model.Block) string { return call.Name + "(" + text.Line(Subject(call), 120) + ")" }

// Subject returns what a call is about: its command, pattern or file, or else its input.
func Subject(call model.Block) string {
	var input struct {
		Command string `json:"command"`
		Pattern string `json:"pattern"`
		Path    string `json:"file_path"`
	}
	_ = codec.Decode(call.Input, &input) // any other input is shown whole
	if subject := cmp.Or(input.Command, input.Pattern, input.Path); subject != "" {
		return subject
	}
	return string(call.Input)
}
